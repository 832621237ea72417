//===- ArenaViews.cpp - Placed buffers as views of arenas -----------------===//

#include "Backend/MemRef/ArenaViews.h"

#include "Analysis/BufferFlow.h"
#include "Analysis/Calls.h"
#include "Dialect/Diagnostics.h"
#include "Dialect/Layout.h"
#include "Dialect/Pools.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace memplan;

Operation *memplan::getArenaOwner(Operation *op, PoolOp pool) {
  if (auto launch = op->getParentOfType<gpu::LaunchOp>();
      launch && isSharedSpace(pool.getSpaceAttr()))
    return launch;
  return op->getParentOfType<FunctionOpInterface>();
}

namespace {
class ArenaLowering {
public:
  ArenaLowering(ArenaProvider provider, const ScaledOffsets &scaled)
      : provider(provider), scaled(scaled) {}

  LogicalResult findDescribedPools(Operation *root);
  void lower(Operation *op);

private:
  PlaceableOpInterface getRangeOf(Operation *op);
  PoolOp findPoolOf(Value buffer, const BufferFlow &flow);
  Value getArena(Operation *user, PoolOp pool);
  Value buildOffsetIn(ImplicitLocOpBuilder &builder, Value arena, Value buffer);
  Value buildSlotShift(ImplicitLocOpBuilder &builder, IntervalOp op,
                       Value arena, Value first);
  Value lowerRange(ImplicitLocOpBuilder &builder, Operation *op);
  Value lowerContains(ImplicitLocOpBuilder &builder, ContainsOp op);
  Value lowerDescriptor(ImplicitLocOpBuilder &builder, DescriptorOp op);

  ArenaProvider provider;
  const ScaledOffsets &scaled;
  SymbolTableCollection tables;
  DenseMap<std::pair<Operation *, PoolOp>, Value> arenas;
  DenseMap<Operation *, PoolOp> describedPools;
};
} // namespace

static Value buildIndexConstant(ImplicitLocOpBuilder &builder, int64_t value) {
  return arith::ConstantIndexOp::create(builder, value);
}

PlaceableOpInterface ArenaLowering::getRangeOf(Operation *op) {
  if (auto address = dyn_cast_if_present<AddressOfOp>(op))
    op = lookupOutward(op, address.getStorageAttr(), &tables);
  return dyn_cast_if_present<PlaceableOpInterface>(op);
}

/// The one pool that all of a value's origins lie in, if there is one.
PoolOp ArenaLowering::findPoolOf(Value buffer, const BufferFlow &flow) {
  PoolOp common;
  for (Value origin : flow.getOrigins(buffer)) {
    PlaceableOpInterface range = getRangeOf(origin.getDefiningOp());
    PoolOp pool = range ? getPool(range, &tables) : nullptr;
    if (!pool || (common && pool != common))
      return {};
    common = pool;
  }
  return common;
}

LogicalResult ArenaLowering::findDescribedPools(Operation *root) {
  llvm::MapVector<FunctionOpInterface, SmallVector<DescriptorOp>> descriptors;
  root->walk([&](DescriptorOp op) {
    descriptors[op->getParentOfType<FunctionOpInterface>()].push_back(op);
  });
  if (descriptors.empty())
    return success();

  Calls calls(root);
  for (auto &[function, ops] : descriptors) {
    std::optional<BufferFlow> flow;
    if (function)
      flow.emplace(function, calls);
    for (DescriptorOp op : ops) {
      PoolOp pool = flow ? findPoolOf(op.getBuffer(), *flow) : nullptr;
      MemRefType type = op.getBuffer().getType();
      if (!pool || !type.isStrided() ||
          !getElementRequest(type.getElementType()))
        return emitRefusal(op.getLoc(), Kind::Unsupported)
               << "a descriptor needs an address in a pool, and " << type
               << " is not known to be a strided view of one pool's buffers";
      describedPools[op] = pool;
    }
  }
  return success();
}

Value ArenaLowering::getArena(Operation *user, PoolOp pool) {
  Operation *owner = getArenaOwner(user, pool);
  Value &arena = arenas[{owner, pool}];
  if (!arena) {
    auto builder = OpBuilder::atBlockBegin(&owner->getRegion(0).front());
    if (Value bytes = scaled.getBytes(owner, pool))
      builder.setInsertionPointAfterValue(bytes);
    arena = provider(builder, owner, pool);
  }
  return arena;
}

/// Wraps around for a buffer below the arena, so compare it as unsigned.
Value ArenaLowering::buildOffsetIn(ImplicitLocOpBuilder &builder, Value arena,
                                   Value buffer) {
  Value start = memref::ExtractAlignedPointerAsIndexOp::create(builder, arena);
  Value address =
      memref::ExtractAlignedPointerAsIndexOp::create(builder, buffer);
  return arith::SubIOp::create(builder, address, start);
}

/// The distance from the interval's first slot to the one that it takes.
Value ArenaLowering::buildSlotShift(ImplicitLocOpBuilder &builder,
                                    IntervalOp op, Value arena, Value first) {
  int64_t stride = op.getSlotStride().valueOr(0);
  Value width = buildIndexConstant(builder, stride);
  if (op.getSlot())
    return arith::MulIOp::create(builder, op.getSlot(), width);

  SmallVector<Value> avoided;
  for (Value buffer : op.getAvoiding())
    avoided.push_back(buildOffsetIn(builder, arena, buffer));
  // If all the slots before it are taken, the last one is free.
  int64_t last = std::ssize(avoided);
  Value shift = buildIndexConstant(builder, last * stride);
  for (int64_t slot = last - 1; slot >= 0; --slot) {
    Value start = builder.createOrFold<arith::AddIOp>(
        first, buildIndexConstant(builder, slot * stride));
    Value isFree;
    for (Value offset : avoided) {
      Value isOutside = arith::CmpIOp::create(
          builder, arith::CmpIPredicate::uge,
          arith::SubIOp::create(builder, offset, start), width);
      isFree = isFree ? arith::AndIOp::create(builder, isFree, isOutside)
                      : isOutside;
    }
    shift = arith::SelectOp::create(
        builder, isFree, buildIndexConstant(builder, slot * stride), shift);
  }
  return shift;
}

/// `memref.view` gives only the identity layout, in its source's memory space.
static Value buildView(ImplicitLocOpBuilder &builder, Value arena, Value shift,
                       MemRefType type, ValueRange sizes, int64_t span) {
  Attribute space = cast<MemRefType>(arena.getType()).getMemorySpace();
  MemRefType inArena = MemRefType::Builder(type).setMemorySpace(space);
  Value view;
  if (type.getLayout().isIdentity()) {
    view = memref::ViewOp::create(builder, inArena, arena, shift, sizes);
  } else {
    auto flat = MemRefType::get({span}, type.getElementType(),
                                MemRefLayoutAttrInterface(), space);
    auto [strides, offset] = type.getStridesAndOffset();
    view = memref::ReinterpretCastOp::create(
        builder, inArena,
        memref::ViewOp::create(builder, flat, arena, shift, ValueRange()),
        builder.getIndexAttr(offset),
        getMixedValues(type.getShape(), sizes, builder),
        getAsIndexOpFoldResult(builder.getContext(), strides));
  }
  if (inArena == type)
    return view;
  return memref::MemorySpaceCastOp::create(builder, type, view);
}

Value ArenaLowering::lowerRange(ImplicitLocOpBuilder &builder, Operation *op) {
  PlaceableOpInterface range = getRangeOf(op);
  Value arena = getArena(op, getPool(range, &tables));
  auto type = cast<MemRefType>(op->getResultTypes()[0]);
  // An empty buffer at the arena's very end would not be inside it.
  bool isEmpty = range.getRequest().size.valueOr(1) == 0;
  Value shift = scaled.getOffset(op);
  if (!shift)
    shift = buildIndexConstant(builder, isEmpty ? 0 : *range.getOffset());

  ValueRange sizes;
  ArrayRef<int64_t> bounds;
  if (auto interval = dyn_cast<IntervalOp>(op)) {
    sizes = interval.getDynamicSizes();
    bounds = interval.getBounds().value_or(bounds);
    if (!isEmpty && (interval.getSlot() || !interval.getAvoiding().empty()))
      shift = arith::AddIOp::create(
          builder, shift, buildSlotShift(builder, interval, arena, shift));
  }
  return buildView(builder, arena, shift, type, sizes,
                   getSpan(type, bounds)->valueOr(0));
}

Value ArenaLowering::lowerContains(ImplicitLocOpBuilder &builder,
                                   ContainsOp op) {
  auto pool = cast<PoolOp>(lookupOutward(op, op.getPoolAttr(), &tables));
  Value arena = getArena(op, pool);
  Value size = builder.createOrFold<arith::MaxUIOp>(
      builder.createOrFold<memref::DimOp>(arena, 0),
      buildIndexConstant(builder, 1));
  return arith::CmpIOp::create(builder, arith::CmpIPredicate::ult,
                               buildOffsetIn(builder, arena, op.getBuffer()),
                               size);
}

Value ArenaLowering::lowerDescriptor(ImplicitLocOpBuilder &builder,
                                     DescriptorOp op) {
  PoolOp pool = describedPools.lookup(op);
  Value buffer = op.getBuffer();
  Type element = op.getBuffer().getType().getElementType();
  Value elements =
      memref::ExtractStridedMetadataOp::create(builder, buffer).getOffset();
  Value bytes = arith::MulIOp::create(
      builder, elements,
      buildIndexConstant(builder, getElementRequest(element)->size.valueOr(0)));
  Value offset = arith::AddIOp::create(
      builder, buildOffsetIn(builder, getArena(op, pool), buffer), bytes);

  AddressFormatAttr format = op.getFormat();
  Value address = arith::AddIOp::create(
      builder, offset,
      buildIndexConstant(builder, pool.getRules().base - format.getOrigin()));
  Value field = builder.createOrFold<arith::DivSIOp>(
      address, buildIndexConstant(builder, format.getUnit()));
  return arith::IndexCastOp::create(builder, op.getType(), field);
}

static void inlineScope(ScopeOp scope) {
  Block *body = scope.getBody();
  scope.replaceAllUsesWith(body->getTerminator()->getOperands());
  body->getTerminator()->erase();
  scope->getBlock()->getOperations().splice(scope->getIterator(),
                                            body->getOperations());
}

void ArenaLowering::lower(Operation *op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value replacement =
      TypeSwitch<Operation *, Value>(op)
          .Case<IntervalOp, LocalOp, AddressOfOp>(
              [&](Operation *range) { return lowerRange(builder, range); })
          .Case([&](ContainsOp test) { return lowerContains(builder, test); })
          .Case([&](DescriptorOp record) {
            return record.use_empty() ? Value()
                                      : lowerDescriptor(builder, record);
          })
          .Default(Value());
  if (replacement)
    op->getResult(0).replaceAllUsesWith(replacement);
  else if (auto scope = dyn_cast<ScopeOp>(op))
    inlineScope(scope);
  op->erase();
}

LogicalResult memplan::lowerToArenas(Operation *root, ArenaProvider getArena,
                                     const ScaledOffsets &scaled) {
  ArenaLowering lowering(getArena, scaled);
  if (failed(checkIsPlaced(root)) || failed(lowering.findDescribedPools(root)))
    return failure();
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (isa<IntervalOp, LocalOp, AddressOfOp, ContainsOp, DescriptorOp, FrameOp,
            ScopeOp>(op))
      ops.push_back(op);
  });
  for (Operation *op : ops)
    lowering.lower(op);
  return success();
}

void memplan::expandTransfers(Operation *root) {
  root->walk([](TransferOp transfer) {
    OpBuilder builder(transfer);
    for (auto [source, target] :
         llvm::zip(transfer.getSources(), transfer.getTargets()))
      memref::CopyOp::create(builder, transfer.getLoc(), source, target);
    transfer.erase();
  });
}
