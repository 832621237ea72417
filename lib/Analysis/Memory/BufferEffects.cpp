//===- BufferEffects.cpp - What memory an op touches ----------------------===//

#include "Analysis/Memory/BufferEffects.h"

#include "Analysis/Calls.h"
#include "Analysis/Memory/Views.h"
#include "Dialect/Layout.h"
#include "Dialect/Pools.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace memplan;

bool Buffer::isWrittenIn(int first, int last) const {
  auto next = writes.lower_bound(first);
  return next != writes.end() && *next <= last;
}

IntervalOp Buffer::getPlainInterval() const {
  auto interval = root ? root.getDefiningOp<IntervalOp>() : nullptr;
  if (!interval || interval.getSlots() || interval.getNoReuse() ||
      !interval.getType().getLayout().isIdentity())
    return nullptr;
  return interval;
}

BufferEffect &BufferEffects::operator[](Buffer *buffer) {
  for (BufferEffect &effect : *this)
    if (effect.buffer == buffer)
      return effect;
  return emplace_back(BufferEffect{buffer});
}

const BufferEffect *BufferEffects::find(const Buffer *buffer) const {
  for (const BufferEffect &effect : *this)
    if (effect.buffer == buffer)
      return &effect;
  return nullptr;
}

//===----------------------------------------------------------------------===//
// Telling buffers apart
//===----------------------------------------------------------------------===//

/// Whether `op` has no effect but to read and write its operands, at once.
static bool onlyAccessesOperands(Operation *op) {
  return isa<linalg::LinalgOp, memref::CopyOp, memref::LoadOp, memref::StoreOp,
             affine::AffineReadOpInterface, affine::AffineWriteOpInterface,
             vector::LoadOp, vector::StoreOp, vector::MaskedLoadOp,
             vector::MaskedStoreOp, VectorTransferOpInterface, TransferOp>(
             op) &&
         !op->hasAttr("library_call");
}

/// Whether `op` only runs its regions, and has finished when the next starts.
static bool onlyRunsRegions(Operation *op) {
  return op->getNumRegions() &&
         (isa<GroupOp>(op) ||
          isa_and_present<scf::SCFDialect, affine::AffineDialect>(
              op->getDialect()));
}

bool BlockBuffers::isPlainAccess(OpOperand &use, Value root) const {
  Operation *user = use.getOwner();
  for (Operation *op = user; op->getParentRegion() != root.getParentRegion();) {
    op = op->getParentOp();
    if (!onlyRunsRegions(op) && !isa<linalg::LinalgOp>(op))
      return false;
  }
  if (isa<func::CallOp>(user)) {
    FunctionOpInterface callee = calls.getCallee(user);
    if (!callee)
      return false;
    Calls::ArgumentFate fate = calls.getFate(callee, use.getOperandNumber());
    return fate.escape.empty() &&
           (!fate.isReturned ||
            llvm::all_of(user->getResultTypes(),
                         llvm::IsaPred<FloatType, IntegerType>));
  }
  // With a memref of memrefs among its operands, an op may store the address.
  auto holdsAddresses = [](Type type) {
    auto memref = dyn_cast<BaseMemRefType>(type);
    return memref && isa<BaseMemRefType>(memref.getElementType());
  };
  return isa<memref::DeallocOp>(user) ||
         (onlyAccessesOperands(user) &&
          llvm::none_of(user->getOperandTypes(), holdsAddresses));
}

static bool isDonated(Value root) {
  auto argument = dyn_cast<BlockArgument>(root);
  if (!argument || !argument.getOwner()->isEntryBlock())
    return false;
  auto function = dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp());
  return function && kDonatedAttr.isSet(function, argument.getArgNumber());
}

static memref::GlobalOp getConstantGlobal(Value root,
                                          SymbolTableCollection &symbols) {
  auto get = root.getDefiningOp<memref::GetGlobalOp>();
  if (!get)
    return nullptr;
  auto global =
      symbols.lookupNearestSymbolFrom<memref::GlobalOp>(get, get.getNameAttr());
  return global && global.getConstant() ? global : nullptr;
}

static bool isExclusiveGlobal(Value root, SymbolTableCollection &symbols) {
  auto get = root.getDefiningOp<memref::GetGlobalOp>();
  Operation *global =
      get ? symbols.lookupNearestSymbolFrom(get, get.getNameAttr()) : nullptr;
  return global && kExclusiveAttr.isSet(global);
}

Buffer BlockBuffers::classify(Value root) {
  if (getConstantGlobal(root, symbols))
    return {Buffer::Kind::Constant, root};
  if (!isa_and_present<IntervalOp, memref::AllocOp, memref::AllocaOp>(
          root.getDefiningOp()) &&
      !isDonated(root) && !isExclusiveGlobal(root, symbols))
    return {};

  // Each of many blocks would look at all the others' uses.
  constexpr unsigned kMostOuterUses = 128;
  if (root.getParentBlock() != &block && root.hasNUsesOrMore(kMostOuterUses))
    return {};
  Buffer buffer{Buffer::Kind::Distinct, root, 0, /*isConfined=*/true};
  for (SmallVector<std::pair<Value, int>> views = {{root, 0}};
       !views.empty();) {
    auto [view, depth] = views.pop_back_val();
    if (depth > kMaxViewDepth)
      return {};
    for (OpOperand &use : view.getUses()) {
      Operation *user = use.getOwner();
      if (isPlainView(user))
        views.emplace_back(user->getResult(0), depth + 1);
      else if (isa<func::ReturnOp>(user))
        buffer.isConfined = false;
      else if (isPlainAccess(use, root))
        buffer.isConfined &= block.findAncestorOpInBlock(*user) != nullptr;
      else if (!isa<memref::DimOp>(user))
        return {};
    }
  }
  IntervalOp interval = buffer.getPlainInterval();
  if (interval && buffer.isConfined && interval->getBlock() == &block) {
    buffer.kind = Buffer::Kind::Temporary;
    buffer.bytes = interval.getRequest().size.valueOr(0);
  }
  return buffer;
}

Buffer &BlockBuffers::get(Value view) {
  Value root = getRoot(view);
  auto [entry, isNew] = byRoot.try_emplace(root, &buffers.front());
  if (isNew)
    if (Buffer buffer = classify(root); buffer.root)
      entry->second = &buffers.emplace_back(std::move(buffer));
  return *entry->second;
}

bool BlockBuffers::areInOnePool(Value lhs, Value rhs) {
  Attribute space = cast<MemRefType>(lhs.getType()).getMemorySpace();
  if (space != cast<MemRefType>(rhs.getType()).getMemorySpace())
    return false;
  auto [usual, isNew] = defaultPools.try_emplace(space);
  if (isNew)
    usual->second = findPool(block.getParentOp(), space);
  auto getPoolName = [pool = usual->second](Value view) mutable {
    if (auto interval = getRoot(view).getDefiningOp<IntervalOp>())
      return interval.getPool();
    return pool ? pool.getSymName() : StringRef();
  };
  return getPoolName(lhs) == getPoolName(rhs);
}

memref::GlobalOp BlockBuffers::getGlobal(const Buffer &buffer) {
  return buffer.root ? getConstantGlobal(buffer.root, symbols) : nullptr;
}

DenseElementsAttr BlockBuffers::getContents(const Buffer &buffer) {
  memref::GlobalOp global = getGlobal(buffer);
  return dyn_cast_if_present<DenseElementsAttr>(
      global ? global.getInitialValueAttr() : nullptr);
}

//===----------------------------------------------------------------------===//
// Describing ops
//===----------------------------------------------------------------------===//

/// Whether `step` is a nest of loops that stores to every element of `root`.
static bool storesEverywhere(Operation *step, Value root) {
  auto type = cast<MemRefType>(root.getType());
  auto isFullLoop = [&](Value index, int64_t extent) {
    auto loop =
        dyn_cast<LoopLikeOpInterface>(index.getParentRegion()->getParentOp());
    return isa_and_present<scf::ForOp, affine::AffineForOp>(loop) &&
           step->isAncestor(loop) && loop.getSingleInductionVar() == index &&
           loop.getSingleLowerBound() && loop.getSingleUpperBound() &&
           getConstantIntValue(*loop.getSingleLowerBound()) == 0 &&
           getConstantIntValue(*loop.getSingleStep()) == 1 &&
           getConstantIntValue(*loop.getSingleUpperBound()) == extent;
  };
  auto isFullStore = [&](Operation *op) {
    auto store = dyn_cast<affine::AffineStoreOp>(op);
    if (!isa<memref::StoreOp>(op) && !(store && store.getMap().isIdentity()))
      return false;
    if (op->getOperand(1) != root)
      return false;
    // Each loop around the store walks a dimension of its own.
    int depth = 0;
    for (Operation *around = op; around != step; ++depth)
      around = around->getParentOp();
    ValueRange indices = op->getOperands().drop_front(2);
    return depth == type.getRank() &&
           llvm::SetVector<Value>(indices.begin(), indices.end()).size() ==
               indices.size() &&
           llvm::all_of_zip(indices, type.getShape(), isFullLoop);
  };
  return step
      ->walk([&](Operation *op) {
        return isFullStore(op) ? WalkResult::interrupt()
                               : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Adds what `op` itself does, leaving out its regions.
void BlockBuffers::addEffects(Operation *op, BufferEffects &effects) {
  if (onlyRunsRegions(op) || isPlainView(op) ||
      isa<IntervalOp, memref::AllocOp, memref::AllocaOp>(op) ||
      (!op->getNumRegions() && isMemoryEffectFree(op)))
    return;
  if (auto transfer = dyn_cast<TransferOp>(op)) {
    effects.isBarrier = true;
    for (auto [source, target] :
         llvm::zip(transfer.getSources(), transfer.getTargets())) {
      BufferEffect &read = effects[&get(source)];
      read.reads = read.isIndirect = true;
      BufferEffect &written = effects[&get(target)];
      written.writes = written.isIndirect = true;
    }
    return;
  }
  bool isKnown = onlyAccessesOperands(op);
  bool onlyReads = isKnown && !hasEffect<MemoryEffects::Write>(op);
  bool onlyWrites = isKnown && !hasEffect<MemoryEffects::Read>(op) &&
                    !isa<linalg::LinalgOp>(op);
  auto touch = [&](Buffer &buffer, bool writes) {
    BufferEffect &effect = effects[&buffer];
    effect.reads |= !onlyWrites;
    effect.writes |= writes && buffer.kind != Buffer::Kind::Constant;
    effect.isIndirect = true;
  };
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  for (OpOperand &use : op->getOpOperands()) {
    if (!isa<BaseMemRefType>(use.get().getType()))
      continue;
    bool isSource = (isKnown && structured && structured.isDpsInput(&use)) ||
                    (isa<memref::CopyOp>(op) && use.getOperandNumber() == 0);
    touch(get(use.get()), !onlyReads && !isSource);
  }
  if (isKnown || isa<memref::DeallocOp>(op))
    return;
  effects.isBarrier = true;
  if (!isa<cf::AssertOp>(op))
    touch(buffers.front(), /*writes=*/true);
}

/// What only a fused group's last op touches, it touches as if it were alone.
void BlockBuffers::describeLastOfFusion(GroupOp group, BufferEffects &effects) {
  auto members = llvm::to_vector(group.getOps<linalg::LinalgOp>());
  std::optional<Nest> last =
      members.empty() ? std::nullopt : Nest::of(members.pop_back_val());
  if (!last)
    return;
  BufferEffects earlier;
  for (Operation *member : members)
    member->walk([&](Operation *nested) { addEffects(nested, earlier); });
  for (const BufferEffect &effect : describe(*last))
    if (!earlier.find(effect.buffer))
      effects[effect.buffer] = effect;
}

BufferEffects BlockBuffers::describe(Operation *op) {
  BufferEffects effects;
  op->walk([&](Operation *nested) { addEffects(nested, effects); });
  for (BufferEffect &effect : effects)
    effect.overwrites = effect.writes && !effect.reads &&
                        effect.buffer->getPlainInterval() &&
                        storesEverywhere(op, effect.buffer->root);
  if (auto group = dyn_cast<GroupOp>(op); group && group.isFused())
    describeLastOfFusion(group, effects);
  return effects;
}

static int64_t getElementBytes(const NestOperand &operand) {
  std::optional<Request> element =
      getElementRequest(operand.getType().getElementType());
  return element ? element->size.valueOr(0) : 0;
}

BufferEffects BlockBuffers::describe(const Nest &nest) {
  BufferEffects effects;
  if (Block *body = nest.payload.body)
    body->walk([&](Operation *nested) { addEffects(nested, effects); });

  const NestOperand &result = nest.outputs.front();
  bool isElementwise = nest.isElementwise();
  for (const NestOperand &input : nest.inputs) {
    if (!input.getType())
      continue;
    BufferEffect &effect = effects[&get(input.value)];
    bool isFirst = !effect.reads && !effect.writes;
    effect.isInStep = (isFirst || effect.isInStep) && isElementwise &&
                      effect.buffer->root &&
                      getElementBytes(input) == getElementBytes(result) &&
                      nest.areInStep(input, result);
    effect.reads = true;
  }
  for (const NestOperand &output : nest.outputs) {
    BufferEffect &effect = effects[&get(output.value)];
    effect.writes = true;
    effect.reads |= output.isRead;
    effect.overwrites = !effect.reads && effect.buffer->root &&
                        (effect.overwrites || nest.covers(output));
  }
  return effects;
}
