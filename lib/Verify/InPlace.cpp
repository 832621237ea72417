//===- InPlace.cpp - When one op may overwrite what it reads --------------===//

#include "Verify/InPlace.h"

#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace memplan;

/// The stride of `use`'s operand along each loop that has more than one trip,
/// and zero along the others. Nothing, if one is not constant.
static std::optional<SmallVector<int64_t>> getLoopStrides(linalg::LinalgOp op,
                                                          OpOperand &use) {
  auto type = cast<MemRefType>(use.get().getType());
  SmallVector<int64_t> strides, result(op.getNumLoops());
  int64_t offset = 0;
  if (failed(type.getStridesAndOffset(strides, offset)))
    return std::nullopt;
  for (auto [index, extent, stride] :
       llvm::zip_equal(op.getMatchingIndexingMap(&use).getResults(),
                       type.getShape(), strides)) {
    if (extent == 1)
      continue;
    auto loop = dyn_cast<AffineDimExpr>(index);
    if (!loop || ShapedType::isDynamic(stride) || result[loop.getPosition()])
      return std::nullopt;
    result[loop.getPosition()] = stride;
  }
  return result;
}

/// Whether every iteration of `op` finds an element of its own at one address
/// in both operands, given that they start together.
static bool visitsInStep(linalg::LinalgOp op, OpOperand &written,
                         OpOperand &read) {
  AffineMap map = op.getMatchingIndexingMap(&written);
  for (auto [loop, trips] : llvm::enumerate(op.getStaticLoopRanges()))
    if (trips != 1 &&
        !map.getResultPosition(getAffineDimExpr(loop, op.getContext())))
      return false;
  auto isContiguous = [](OpOperand &use) {
    return cast<MemRefType>(use.get().getType()).getLayout().isIdentity();
  };
  if (map == op.getMatchingIndexingMap(&read) && isContiguous(written) &&
      isContiguous(read) && map.isProjectedPermutation(true))
    return true;
  std::optional<SmallVector<int64_t>> strides = getLoopStrides(op, written);
  return strides && strides == getLoopStrides(op, read);
}

bool memplan::replacesInPlace(OpOperand &written, OpOperand &read,
                              Views &views) {
  Type newType = written.get().getType(), oldType = read.get().getType();
  if (written.getOwner() != read.getOwner() || !isa<MemRefType>(newType) ||
      !isa<MemRefType>(oldType))
    return false;
  Views::Position target = views.get(written.get());
  auto interval = target.root.getDefiningOp<IntervalOp>();
  if (!interval || !interval.getOver())
    return false;
  Views::Position source = views.get(read.get());
  if (source.root != interval.getOver() ||
      source.root.getDefiningOp<IntervalOp>().getOffset() !=
          interval.getOffset())
    return false;
  if (isa<gpu::LaunchFuncOp>(written.getOwner()))
    return true;
  auto op = dyn_cast<linalg::LinalgOp>(written.getOwner());
  return op && target.first && target.first == source.first &&
         getElementBytes(newType) == getElementBytes(oldType) &&
         !op.payloadUsesValueFromOperand(&written) &&
         visitsInStep(op, written, read);
}
