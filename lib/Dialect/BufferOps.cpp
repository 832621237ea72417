//===- BufferOps.cpp - Buffers that a function owns -----------------------===//

#include "Dialect/Diagnostics.h"
#include "Dialect/Layout.h"
#include "Dialect/OpChecks.h"
#include "Dialect/Pools.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace memplan;

//===----------------------------------------------------------------------===//
// IntervalOp
//===----------------------------------------------------------------------===//

void IntervalOp::build(OpBuilder &, OperationState &state, MemRefType type,
                       FlatSymbolRefAttr pool, ValueRange dynamicSizes) {
  Properties &interval = state.getOrAddProperties<Properties>();
  interval.pool = pool;
  interval.operandSegmentSizes = {static_cast<int32_t>(dynamicSizes.size())};
  state.addOperands(dynamicSizes);
  state.addTypes(type);
}

Request IntervalOp::getSlotRequest() {
  MemRefType type = getType();
  if (Type index = type.getElementType(); index.isIndex())
    type = MemRefType::Builder(type).setElementType(IntegerType::get(
        getContext(), DataLayout::closest(*this).getTypeSizeInBits(index)));
  return *memplan::getRequest(type, getAlignment(),
                              getBounds().value_or(ArrayRef<int64_t>()));
}

CheckedInt IntervalOp::getSlotStride() {
  Request slot = getSlotRequest();
  PoolRules rules = memplan::getPool(*this).getRules();
  CheckedInt step = slot.alignment;
  for (int64_t unit : {rules.granule, rules.format.unit})
    if (std::optional<int64_t> value = step.get())
      step = commonAlignment(*value, unit);
  return step.overflowed() ? step : slot.size.roundedUpTo(*step.get());
}

Request IntervalOp::getRequest() {
  Request request = getSlotRequest();
  if (int64_t slots = getSlots().value_or(1); slots > 1)
    request.size += getSlotStride() * (slots - 1);
  return request;
}

static LogicalResult verifyIntervalShape(IntervalOp op) {
  MemRefType type = op.getType();
  if (op.getDynamicSizes().size() != type.getNumDynamicDims())
    return op.emitOpError("expects one size for each dynamic dimension");
  ArrayRef<int64_t> bounds = op.getBounds().value_or(ArrayRef<int64_t>());
  if (op.getBounds() && std::ssize(bounds) != type.getRank())
    return op.emitOpError("expects one bound for each dimension");
  for (auto [bound, extent] : llvm::zip(bounds, type.getShape()))
    if (bound < std::max<int64_t>(extent, 0))
      return emitKind(op.getLoc(), Kind::InvalidSize)
             << "a dimension of " << describeBuffer(op) << " has a bound of "
             << bound;
  if (std::optional<AffineMap> extents = op.getExtents()) {
    ScalingAttr scaling =
        kScalingAttr.get(op->getParentOfType<FunctionOpInterface>());
    if (!scaling || extents->getNumDims() != 0 ||
        extents->getNumSymbols() != scaling.getSizes().size() ||
        extents->getNumResults() != type.getNumDynamicDims() ||
        !type.getLayout().isIdentity() || op.getSlots())
      return op.emitOpError(
          "can have extents only if it is dense and has no slots, with a "
          "symbol for each size in its function's 'memplan.scaling', and a "
          "result for each dynamic dimension");
  }
  return verifySizeIsKnown(op, type, op.getAlignment(), bounds);
}

static LogicalResult verifyIntervalSlots(IntervalOp op) {
  int64_t slots = op.getSlots().value_or(1);
  if (slots < 1)
    return emitKind(op.getLoc(), Kind::InvalidSize)
           << describeBuffer(op) << " has " << slots << " slots";
  if (op.getSlot() && !op.getAvoiding().empty())
    return op.emitOpError("cannot both be given a slot and choose one");
  if (slots <= std::ssize(op.getAvoiding()))
    return op.emitOpError("needs more slots than the buffers that it avoids");
  return success();
}

LogicalResult IntervalOp::verify() {
  if (!(*this)->getParentOfType<FunctionOpInterface>())
    return emitOpError("must be inside a function");
  if (failed(verifyIntervalShape(*this)) || failed(verifyIntervalSlots(*this)))
    return failure();
  if (!getOver())
    return success();
  auto other = getOver().getDefiningOp<IntervalOp>();
  if (!other || other.getPoolAttr() != getPoolAttr())
    return emitOpError("can only lie over an interval of the same pool");
  if (getSlots() || other.getSlots())
    return emitOpError("cannot lie over an interval if either has slots");
  return success();
}

LogicalResult IntervalOp::verifySymbolUses(SymbolTableCollection &tables) {
  return success(verifyPoolUse(*this, getPoolAttr(), tables, getType()));
}

//===----------------------------------------------------------------------===//
// FrameOp and ContainsOp
//===----------------------------------------------------------------------===//

LogicalResult FrameOp::verifySymbolUses(SymbolTableCollection &tables) {
  if (!tables.lookupNearestSymbolFrom<FunctionOpInterface>(*this,
                                                           getCalleeAttr()))
    return emitOpError() << "names " << getCalleeAttr()
                         << ", which is not a function";
  return success(verifyPoolUse(*this, getPoolAttr(), tables));
}

LogicalResult ContainsOp::verifySymbolUses(SymbolTableCollection &tables) {
  return success(verifyPoolUse(*this, getPoolAttr(), tables));
}

//===----------------------------------------------------------------------===//
// ScopeOp and LocalOp
//===----------------------------------------------------------------------===//

void ScopeOp::build(OpBuilder &builder, OperationState &state,
                    TypeRange results) {
  state.addTypes(results);
  Region *body = state.addRegion();
  body->emplaceBlock();
  if (results.empty())
    ensureTerminator(*body, builder, state.location);
}

void ScopeOp::getSuccessorRegions(RegionBranchPoint point,
                                  SmallVectorImpl<RegionSuccessor> &regions) {
  if (point.isParent())
    regions.emplace_back(&getBodyRegion());
  else
    regions.emplace_back(getOperation(), getOperation()->getResults());
}

LogicalResult ScopeOp::verify() {
  if (llvm::any_of(getResultTypes(), llvm::IsaPred<BaseMemRefType>))
    return emitOpError("cannot yield a memref, which might outlive the scope");
  return success();
}

void LocalOp::build(OpBuilder &, OperationState &state, MemRefType type,
                    FlatSymbolRefAttr pool) {
  state.getOrAddProperties<Properties>().pool = pool;
  state.addTypes(type);
}

Request LocalOp::getRequest() {
  return *memplan::getRequest(getType(), getAlignment());
}

LogicalResult LocalOp::verify() {
  if (!(*this)->getParentOfType<ScopeOp>() ||
      !(*this)->getParentOfType<FunctionOpInterface>())
    return emitOpError("must be inside a 'memplan.scope' in a function");
  return verifySizeIsKnown(*this, getType(), getAlignment());
}

LogicalResult LocalOp::verifySymbolUses(SymbolTableCollection &tables) {
  PoolOp pool = verifyPoolUse(*this, getPoolAttr(), tables, getType());
  if (pool && !pool.isLocal())
    return emitOpError() << "needs a pool with a capacity, and "
                         << getPoolAttr() << " has none";
  return success(pool);
}

LogicalResult TransferOp::verify() {
  auto isCopy = [](Value source, Value target) {
    return succeeded(
               verifyCompatibleShape(source.getType(), target.getType())) &&
           getElementTypeOrSelf(source) == getElementTypeOrSelf(target);
  };
  if (llvm::all_of_zip(getSources(), getTargets(), isCopy))
    return success();
  return emitOpError("needs a target of each source's shape and elements");
}
