//===- Bounds.cpp - Views, accesses and slots stay in their bytes ---------===//
//
// Only what is certain is reported: a view at a constant position, and an
// access that is sure to be made at an index that is sure to be reached. The
// sanitizer and the simulator find the rest at run time.
//
//===----------------------------------------------------------------------===//

#include "Verify/Checks.h"

#include "Verify/Views.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace memplan;

/// Nothing, if it grows with sizes that have no bound.
static std::optional<int64_t> getSlotBytes(PlaceableOpInterface placed) {
  auto interval = dyn_cast<IntervalOp>(*placed);
  if (interval && interval.getExtents())
    if (ScalingAttr scaling =
            kScalingAttr.get(interval->getParentOfType<FunctionOpInterface>());
        scaling && scaling.getOpen())
      return std::nullopt;
  return (interval ? interval.getSlotRequest() : placed.getRequest())
      .size.get();
}

static LogicalResult checkView(Operation *op, Views &views,
                               ModuleFacts &facts) {
  auto type = dyn_cast<MemRefType>(op->getResult(0).getType());
  Views::Position position = views.get(op->getResult(0));
  PlaceableOpInterface placed = getPlaced(position.root, facts);
  std::optional<CheckedInt> reach = type ? getReachInBytes(type) : std::nullopt;
  if (!placed || !position.first || !reach || reach->get() == 0)
    return success();
  Extent view{*position.first, (*reach + *position.first).valueOr(kMaxBytes)};
  int64_t size = getSlotBytes(placed).value_or(kMaxBytes);
  if (view.begin >= 0 && view.end <= size)
    return success();
  return emitRefusal(op->getLoc(), Kind::OutOfBounds)
         << "this view spans bytes " << view << " of " << describeBuffer(placed)
         << ", which has " << size;
}

static std::optional<int64_t> countTrips(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  std::optional<APInt> trips = loop ? loop.getStaticTripCount() : std::nullopt;
  return trips ? trips->trySExtValue() : std::nullopt;
}

/// Whether `op` runs whenever `buffer` is made.
static bool alwaysFollows(Operation *op, Value buffer) {
  for (; op->getBlock() != buffer.getParentBlock(); op = op->getParentOp())
    if (op->getParentRegion() == buffer.getParentRegion() ||
        (!isa<ScopeOp>(op->getParentOp()) &&
         countTrips(op->getParentOp()).value_or(0) <= 0))
      return false;
  return true;
}

/// The first and last values of a constant, or of a constant loop's counter.
static SmallVector<int64_t, 2> getReachedValues(Value index) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return {*constant};
  scf::ForOp loop = scf::getForInductionVarOwner(index);
  if (!loop || countTrips(loop).value_or(0) <= 0)
    return {};
  std::optional<int64_t> first = getConstantIntValue(loop.getLowerBound());
  std::optional<int64_t> step = getConstantIntValue(loop.getStep());
  if (!first || !step)
    return {};
  return {*first,
          (CheckedInt(*countTrips(loop) - 1) * *step + *first).valueOr(*first)};
}

static LogicalResult checkIndices(Operation *op, Value view, ValueRange indices,
                                  Views &views, ModuleFacts &facts) {
  Value root = views.get(view).root;
  PlaceableOpInterface placed = getPlaced(root, facts);
  if (!placed)
    return success();
  for (auto [dimension, index, extent] :
       llvm::enumerate(indices, cast<MemRefType>(view.getType()).getShape()))
    for (int64_t value : getReachedValues(index))
      if ((value < 0 || (ShapedType::isStatic(extent) && value >= extent)) &&
          alwaysFollows(op, root))
        return emitRefusal(op->getLoc(), Kind::OutOfBounds)
               << "this access to " << describeBuffer(placed) << " has index "
               << value << " in dimension " << dimension << " of "
               << view.getType();
  return success();
}

static LogicalResult checkSlotNumber(IntervalOp op) {
  int64_t slots = op.getSlots().value_or(1);
  if (op.getSlot())
    for (int64_t slot : getReachedValues(op.getSlot()))
      if (slot < 0 || slot >= slots)
        return emitRefusal(op.getLoc(), Kind::OutOfBounds)
               << describeBuffer(op) << " takes slot " << slot << " of "
               << slots;
  return success();
}

LogicalResult memplan::checkBounds(const Program &program, ModuleFacts &facts) {
  Views views;
  Verdict verdict;
  program.getFunction()->walk([&](Operation *op) {
    if (auto load = dyn_cast<memref::LoadOp>(op))
      verdict &=
          checkIndices(op, load.getMemRef(), load.getIndices(), views, facts);
    else if (auto store = dyn_cast<memref::StoreOp>(op))
      verdict &=
          checkIndices(op, store.getMemRef(), store.getIndices(), views, facts);
    else if (auto interval = dyn_cast<IntervalOp>(op))
      verdict &= checkSlotNumber(interval);
    else if (isa<memref::ReinterpretCastOp, memref::SubViewOp, memref::ViewOp>(
                 op))
      verdict &= checkView(op, views, facts);
  });
  return verdict;
}
