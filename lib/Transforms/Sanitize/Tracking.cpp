//===- Tracking.cpp - What the sanitizer follows, and where ---------------===//

#include "Transforms/Sanitize/Tracking.h"

#include "Analysis/Completion.h"
#include "Analysis/Timeline.h"
#include "Dialect/Diagnostics.h"
#include "Dialect/Pools.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace memplan;

bool memplan::hasOpaqueRegions(Operation *op) {
  return op->getNumRegions() &&
         (isAsynchronous(op) ||
          llvm::any_of(op->getRegions(), mayRunInParallel));
}

std::string memplan::describePlace(Operation *op) {
  auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
  if (!place)
    return "";
  return llvm::formatv(" at {0}:{1}:{2}",
                       llvm::sys::path::filename(place.getFilename()),
                       place.getLine(), place.getColumn());
}

Value TrackedBuffer::getDonor() const {
  auto interval = dyn_cast<IntervalOp>(op);
  return interval ? interval.getOver() : Value();
}

std::string TrackedBuffer::describe() const {
  return describeBuffer(op) + describePlace(op);
}

Tracking::Tracking(FunctionOpInterface function, const Calls &calls)
    : function(function), flow(function, calls) {
  findBuffers();
  findCheckpoints();
  findSuspects();

  Timeline timeline(function);
  for (Value value : llvm::make_first_range(flow.getNodes())) {
    Operation *parent = value.getParentRegion()->getParentOp();
    if (candidates.contains(value) &&
        (parent == function ||
         (getOutermostOpaque(parent) == parent && !hasOpaqueRegions(parent))))
      values.push_back(value);
  }
  llvm::stable_sort(values, [&](Value lhs, Value rhs) {
    return timeline.getDefinition(lhs) < timeline.getDefinition(rhs);
  });
}

ArrayRef<TrackedBuffer *> Tracking::getCandidates(Value value) const {
  auto found = candidates.find(value);
  return found == candidates.end() ? ArrayRef<TrackedBuffer *>()
                                   : found->second;
}

Operation *Tracking::getOutermostOpaque(Operation *op) const {
  Operation *outermost = op;
  while ((op = op->getParentOp()) != function)
    if (hasOpaqueRegions(op))
      outermost = op;
  return outermost;
}

void Tracking::findBuffers() {
  SymbolTableCollection symbols;
  DenseMap<Operation *, int64_t> pools;
  function.walk([&](PlaceableOpInterface op) {
    PoolOp pool = getPool(op, &symbols);
    int64_t bytes = op.getRequest().size.valueOr(0);
    // Each block of a kernel has shared memory of its own.
    if (bytes <= 0 || isSharedSpace(pool.getSpaceAttr()) ||
        (!isa<FrameOp>(*op) && !flow.isAccessed(op->getResult(0))))
      return;
    TrackedBuffer &buffer = buffers.emplace_back(TrackedBuffer{
        .op = op,
        .poolOp = pool,
        .pool = pools.try_emplace(pool, pools.size()).first->second,
        .offset = *op.getOffset(),
        .firstRow = rowCount,
        .slotBytes = bytes});
    bool isScratch = isa<FrameOp>(*op) || getOutermostOpaque(op) != op;
    auto interval = dyn_cast<IntervalOp>(*op);
    if (!isScratch && interval && interval.getSlots().value_or(1) > 1) {
      buffer.slots = *interval.getSlots();
      buffer.slotBytes = interval.getSlotStride().valueOr(0);
    }
    rowCount += buffer.slots;
    if (!isScratch)
      for (Value alias : flow.getAliases(op->getResult(0)))
        candidates[alias].push_back(&buffer);
  });

  for (TrackedBuffer &buffer : buffers)
    for (TrackedBuffer *donor : getCandidates(buffer.getDonor()))
      buffer.isTied = donor->isTied = true;
  function.walk([&](Operation *op) {
    if (isa<DescriptorOp, TensorMapOp, TextureOp>(op))
      descriptors.insert_range(flow.getAliases(op->getResult(0)));
  });
}

/// Adds `value`, or if it is defined inside the op, what it comes from.
void Tracking::addOperand(Checkpoint &checkpoint, Value value) {
  llvm::SmallSetVector<Value, 4> pending;
  pending.insert(value);
  for (size_t next = 0; next < pending.size(); ++next) {
    value = pending[next];
    if (!candidates.contains(value))
      continue;
    if (checkpoint.op->isAncestor(value.getParentRegion()->getParentOp()))
      pending.insert_range(flow.getNode(value).sources);
    else
      checkpoint.operands.insert(value);
  }
}

void Tracking::findCheckpoints() {
  DenseSet<OpOperand *> accesses;
  for (const BufferFlow::Node &node : llvm::make_second_range(flow.getNodes()))
    accesses.insert_range(node.accesses);
  DenseMap<Operation *, TrackedBuffer *> scratch;
  for (TrackedBuffer &buffer : buffers)
    if (isa<FrameOp>(*buffer.op) || getOutermostOpaque(buffer.op) != buffer.op)
      scratch[buffer.op] = &buffer;

  auto getCheckpoint = [&](Operation *op) -> Checkpoint & {
    op = getOutermostOpaque(op);
    if (checkpoints.empty() || checkpoints.back().op != op)
      checkpoints.push_back({op});
    return checkpoints.back();
  };
  auto noteUse = [&](TrackedBuffer &buffer) {
    buffer.lastUse = checkpoints.size() - 1;
    buffer.firstUse = std::min(buffer.firstUse, buffer.lastUse);
    buffer.isUsedAsynchronously |= isAsynchronous(checkpoints.back().op);
  };
  function.getFunctionBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (TrackedBuffer *buffer = scratch.lookup(op)) {
      getCheckpoint(op).scratch.push_back(buffer);
      noteUse(*buffer);
    }
    for (OpOperand &use : op->getOpOperands()) {
      if (!accesses.contains(&use) || !candidates.contains(use.get()))
        continue;
      Checkpoint &checkpoint = getCheckpoint(op);
      checkpoint.isOpaque |= checkpoint.op != op;
      addOperand(checkpoint, use.get());
      for (TrackedBuffer *buffer : getCandidates(use.get()))
        noteUse(*buffer);
    }
  });
}

void Tracking::findSuspects() {
  constexpr size_t kMostSuspects = 4;
  auto sorted = llvm::to_vector(llvm::make_pointer_range(buffers));
  llvm::stable_sort(sorted, [](TrackedBuffer *lhs, TrackedBuffer *rhs) {
    return lhs->firstUse < rhs->firstUse;
  });
  auto suspect = [](TrackedBuffer *victim, TrackedBuffer *other) {
    if (victim->suspects.size() < kMostSuspects)
      victim->suspects.push_back(other);
  };
  for (auto [index, early] : llvm::enumerate(sorted)) {
    for (TrackedBuffer *late : llvm::drop_begin(sorted, index + 1)) {
      if (late->firstUse > early->lastUse)
        break;
      if (late->pool == early->pool && late->offset < early->getEnd() &&
          early->offset < late->getEnd()) {
        suspect(early, late);
        suspect(late, early);
      }
    }
  }
}
