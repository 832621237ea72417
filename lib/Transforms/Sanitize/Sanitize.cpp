//===- Sanitize.cpp - Checks a plan while the program runs ----------------===//
//
// Two buffers at one address cannot be told apart by it, so each memref value
// that may be a planned buffer gets a second value beside it, its tag. A view
// has the tag of its source; across control flow, a tag passes through a cell.
// Each access then checks its tag against the shadow state.
//
//===----------------------------------------------------------------------===//

#include "memplan/Passes/Sanitize.h"

#include "Analysis/Calls.h"
#include "Analysis/ElementAccess.h"
#include "Conversion/ToMemRef/ArenaViews.h"
#include "Dialect/Diagnostics.h"
#include "Dialect/Pools.h"
#include "Transforms/Sanitize/Shadow.h"
#include "Verify/Attributes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

namespace memplan {
#define GEN_PASS_DEF_SANITIZEPASS
#include "memplan/Passes/Sanitize.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;

/// The shadow state is on the stack, at 56 bytes a row.
static constexpr int64_t kMostRows = 1 << 16;
static constexpr int8_t kPoison = -1, kRedZonePattern = -6;

static std::string describePlace(Operation *op) {
  auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
  if (!place)
    return "";
  return llvm::formatv(" at {0}:{1}:{2}",
                       llvm::sys::path::filename(place.getFilename()),
                       place.getLine(), place.getColumn());
}

static std::string describeUser(Operation *op) {
  return llvm::formatv("'{0}'{1}", op->getName(), describePlace(op));
}

static std::string describeTracked(const TrackedBuffer &buffer) {
  return describeBuffer(buffer.op) + describePlace(buffer.op);
}

namespace {
class Sanitizer {
public:
  Sanitizer(FunctionOpInterface function, const Tracking &tracking,
            int64_t redZone);
  void run();

private:
  void defineTags();
  Value tagAllocation(const TrackedBuffer &buffer);
  Value deriveTag(Value value);
  Value getTag(Value value);
  /// Builds `body` for each buffer that `value` may be, to run when it is.
  void forCandidates(Value value,
                     function_ref<void(const TrackedBuffer &, Value)> body);

  void instrument(const Checkpoint &checkpoint);
  void claimIfFresh(Value value, Operation *user);
  void checkLifetime(Value value, Operation *user);
  void checkBounds(Value value, Operation *user);
  void checkRedZone(Value value, Operation *user);
  void finishInPlace(const TrackedBuffer &buffer);

  Value getBytes(const TrackedBuffer &buffer, int64_t count);
  bool isHostAccessible(const TrackedBuffer &buffer);
  bool hasRedZone(const TrackedBuffer &buffer);
  void poison(const TrackedBuffer &buffer, Value tag);

  FunctionOpInterface function;
  const Tracking &tracking;
  int64_t redZone;
  bool isOnGPU;
  CheckBuilder builder;
  Shadow shadow;
  SymbolTableCollection symbols;
  DenseMap<Value, Value> tags;
  /// The last op before which each tag was claimed.
  DenseMap<Value, Operation *> claims;
};
} // namespace

Sanitizer::Sanitizer(FunctionOpInterface function, const Tracking &tracking,
                     int64_t redZone)
    : function(function), tracking(tracking), redZone(redZone),
      isOnGPU(getChip(function)),
      builder(function.getLoc(), &function.front(), function.front().begin()),
      shadow(builder, tracking.getRowCount()) {}

/// The first `count` bytes of a buffer's range, whatever its type.
Value Sanitizer::getBytes(const TrackedBuffer &buffer, int64_t count) {
  PlaceableOpInterface op = buffer.op;
  auto type = MemRefType::get({count}, builder.getI8Type(), AffineMap(),
                              getPool(op, &symbols).getSpaceAttr());
  auto bytes = IntervalOp::create(builder, type, op.getPoolAttr());
  bytes.setOffset(buffer.offset);
  return bytes;
}

Value Sanitizer::tagAllocation(const TrackedBuffer &buffer) {
  Value memref = buffer.op->getResult(0);
  builder.startAfter(buffer.op);
  Value slot = builder.index(0);
  if (buffer.slots > 1) {
    Value first = memref::ExtractAlignedPointerAsIndexOp::create(
        builder, getBytes(buffer, 1));
    Value own = memref::ExtractAlignedPointerAsIndexOp::create(builder, memref);
    slot = arith::DivUIOp::create(builder, builder.subtract(own, first),
                                  builder.index(buffer.slotBytes));
    builder.require(builder.less(slot, builder.index(buffer.slots)),
                    "[out-of-bounds] " + describeTracked(buffer) +
                        " is given a slot that it does not have");
  }
  Value tag = shadow.createTag(buffer, slot);
  Value base = memref::ExtractAlignedPointerAsIndexOp::create(builder, memref);
  std::optional<AddressRange> range = buildTouchedRange(builder, memref);
  shadow.setAddresses(
      tag, {base, range ? range->end
                        : builder.add(base, builder.index(buffer.slotBytes))});
  return tag;
}

Value Sanitizer::getTag(Value value) {
  Value tag = tags.lookup(value);
  return tag ? tag : builder.index(0);
}

/// The tag of a result of an op without regions. Null if it cannot be told.
Value Sanitizer::deriveTag(Value value) {
  Operation *op = value.getDefiningOp();
  for (const TrackedBuffer *buffer : tracking.getCandidates(value))
    if (buffer->op == op)
      return tagAllocation(*buffer);
  builder.startBefore(op);
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return arith::SelectOp::create(builder, select.getCondition(),
                                   getTag(select.getTrueValue()),
                                   getTag(select.getFalseValue()));
  const BufferFlow::Node &node = tracking.getFlow().getNode(value);
  bool isForwarded =
      !node.isOrigin || isa<DescriptorOp, TensorMapOp, TextureOp>(op);
  return isForwarded && node.sources.size() == 1
             ? tags.lookup(node.sources.front())
             : Value();
}

void Sanitizer::defineTags() {
  const BufferFlow &flow = tracking.getFlow();
  Value cells = builder.allocateCells(tracking.getValues().size());
  DenseMap<Value, int64_t> cellOf;
  for (auto [cell, value] : llvm::enumerate(tracking.getValues())) {
    Operation *op = value.getDefiningOp();
    if (op && !op->getNumRegions()) {
      if (Value tag = deriveTag(value))
        tags[value] = tag;
    } else if (!flow.getNode(value).isOrigin && !(op && hasOpaqueRegions(op))) {
      builder.setInsertionPointAfterValue(value);
      tags[value] = memref::LoadOp::create(builder, cells, builder.index(cell));
      cellOf[value] = cell;
    }
  }
  for (const auto &[source, node] : flow.getNodes()) {
    for (auto [use, target] : node.edges) {
      if (!cellOf.contains(target))
        continue;
      builder.startBefore(use->getOwner());
      memref::StoreOp::create(builder, getTag(source), cells,
                              builder.index(cellOf[target]));
    }
  }
}

void Sanitizer::forCandidates(
    Value value, function_ref<void(const TrackedBuffer &, Value)> body) {
  Value tag = tags.lookup(value);
  if (!tag)
    return;
  for (const TrackedBuffer *buffer : tracking.getCandidates(value)) {
    if (tag == tags.lookup(buffer->op->getResult(0)))
      body(*buffer, tag);
    else
      builder.buildIf(shadow.isTagOf(tag, *buffer),
                      [&] { body(*buffer, tag); });
  }
}

bool Sanitizer::isHostAccessible(const TrackedBuffer &buffer) {
  PoolOp pool = getPool(buffer.op, &symbols);
  return !isOnGPU && !buffer.isUsedAsynchronously && !pool.getSpaceAttr() &&
         !pool->hasAttr(kAllocatorAttr);
}

/// Tied buffers may differ in size, and only the last slot has a red zone.
bool Sanitizer::hasRedZone(const TrackedBuffer &buffer) {
  return redZone > 0 && isa<IntervalOp>(buffer.op) && !buffer.isTied &&
         buffer.slots == 1 && isHostAccessible(buffer);
}

void Sanitizer::poison(const TrackedBuffer &buffer, Value tag) {
  if (buffer.donor || (!isOnGPU && !isHostAccessible(buffer)))
    return;
  PlaceableOpInterface op = buffer.op;
  int64_t size = op.getRequest().size.valueOr(0);
  Value bytes = getBytes(buffer, size + (hasRedZone(buffer) ? redZone : 0));
  // The last slot has no padding, so none is filled.
  int64_t count = size - (buffer.slots - 1) * buffer.slotBytes;
  auto fill = [&](Value first, int64_t length, int8_t pattern) {
    Value byte = arith::ConstantIntOp::create(builder, pattern, 8);
    if (!isOnGPU)
      return builder.buildLoop(
          first, builder.add(first, builder.index(length)),
          [&](Value at) { memref::StoreOp::create(builder, byte, bytes, at); });
    MemRefType type = cast<MemRefType>(bytes.getType()).clone({length});
    Value part =
        memref::ViewOp::create(builder, type, bytes, first, ValueRange());
    gpu::MemsetOp::create(builder, Type(), ValueRange(), part, byte);
  };
  fill(builder.multiply(shadow.getSlot(tag, buffer),
                        builder.index(buffer.slotBytes)),
       count, kPoison);
  if (hasRedZone(buffer))
    fill(builder.index(size), redZone, kRedZonePattern);
}

void Sanitizer::claimIfFresh(Value value, Operation *user) {
  Operation *&earlier = claims[tags.lookup(value)];
  if (earlier && earlier->getBlock()->findAncestorOpInBlock(*user))
    return;
  earlier = user;
  forCandidates(value, [&](const TrackedBuffer &buffer, Value tag) {
    builder.buildIf(shadow.isFresh(tag), [&] {
      shadow.claim(buffer, tag);
      poison(buffer, tag);
    });
  });
}

void Sanitizer::checkLifetime(Value value, Operation *user) {
  forCandidates(value, [&](const TrackedBuffer &buffer, Value tag) {
    std::string fault = "[live-overlap] " + describeUser(user) + " uses " +
                        describeTracked(buffer) +
                        " outside its planned lifetime: ";
    if (tag != tags.lookup(buffer.op->getResult(0)))
      builder.require(shadow.isLatest(tag),
                      fault +
                          "a later run of its allocation has taken its bytes");
    for (const TrackedBuffer *suspect : buffer.suspects)
      builder.require(shadow.isNotTakenBy(tag, *suspect),
                      fault + describeTracked(*suspect) +
                          " has taken its bytes");
    builder.require(shadow.isIntact(tag),
                    fault + "another buffer has taken its bytes");
  });
}

void Sanitizer::checkBounds(Value value, Operation *user) {
  if (tracking.mayBeDescriptor(value))
    return;
  forCandidates(value, [&](const TrackedBuffer &buffer, Value tag) {
    if (value == buffer.op->getResult(0) && !ElementAccess::get(user))
      return;
    if (std::optional<AddressRange> range =
            buildTouchedRange(builder, value, user))
      builder.require(shadow.contains(tag, *range),
                      "[out-of-bounds] " + describeUser(user) +
                          " reaches outside " + describeTracked(buffer));
  });
}

void Sanitizer::checkRedZone(Value value, Operation *user) {
  forCandidates(value, [&](const TrackedBuffer &buffer, Value) {
    if (!hasRedZone(buffer))
      return;
    int64_t end = buffer.slotBytes + redZone;
    Value bytes = getBytes(buffer, end);
    builder.buildLoop(
        builder.index(buffer.slotBytes), builder.index(end), [&](Value at) {
          Value pattern =
              arith::ConstantIntOp::create(builder, kRedZonePattern, 8);
          builder.require(
              builder.equal(memref::LoadOp::create(builder, bytes, at),
                            pattern),
              "[out-of-bounds] " + describeUser(user) +
                  " writes to the red zone after " + describeTracked(buffer));
        });
  });
}

void Sanitizer::instrument(const Checkpoint &checkpoint) {
  Operation *op = checkpoint.op;
  builder.startBefore(op);
  for (const TrackedBuffer *scratch : checkpoint.scratch)
    shadow.claim(*scratch, shadow.createTag(*scratch, builder.index(0)));
  // One op's operands are all live together. Those of a region need not be.
  if (!checkpoint.isOpaque)
    for (Value operand : checkpoint.operands)
      claimIfFresh(operand, op);
  for (Value operand : checkpoint.operands) {
    if (checkpoint.isOpaque)
      claimIfFresh(operand, op);
    else
      checkBounds(operand, op);
    checkLifetime(operand, op);
  }
  // A single load or store has been checked exactly.
  if (ElementAccess::get(op) || op->hasTrait<OpTrait::IsTerminator>())
    return;
  builder.startAfter(op);
  for (Value operand : checkpoint.operands)
    checkRedZone(operand, op);
}

/// The op, or the loop nest, that first uses `buffer` is its donor's last user.
void Sanitizer::finishInPlace(const TrackedBuffer &buffer) {
  Operation *user = buffer.op->getBlock()->findAncestorOpInBlock(
      *tracking.getCheckpoints()[buffer.firstUse].op);
  Value tag = tags.lookup(buffer.op->getResult(0));
  if (!user || !tag || user->hasTrait<OpTrait::IsTerminator>())
    return;
  builder.startAfter(user);
  shadow.finishInPlace(buffer, tag);
}

void Sanitizer::run() {
  defineTags();
  for (const Checkpoint &checkpoint : tracking.getCheckpoints())
    instrument(checkpoint);
  for (const TrackedBuffer &buffer : tracking.getBuffers())
    if (buffer.donor && buffer.firstUse <= buffer.lastUse)
      finishInPlace(buffer);
}

namespace {
struct SanitizePass : memplan::impl::SanitizePassBase<SanitizePass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(checkIsPlaced(getOperation())))
      return signalPassFailure();
    Calls calls(getOperation());
    for (FunctionOpInterface function : calls.getCalleesFirst()) {
      if (function->getParentOfType<gpu::GPUModuleOp>())
        continue;
      Tracking tracking(function, calls);
      if (tracking.getRowCount() > kMostRows) {
        emitKind(function.getLoc(), Kind::Unsupported)
            << "the sanitizer follows at most " << kMostRows
            << " buffers in a function, and @" << function.getName() << " has "
            << tracking.getRowCount();
        return signalPassFailure();
      }
      if (tracking.getRowCount() > 0)
        Sanitizer(function, tracking, redZone).run();
    }
  }
};
} // namespace
