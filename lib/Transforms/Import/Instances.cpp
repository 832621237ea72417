//===- Instances.cpp - One slot for each parallel iteration ---------------===//

#include "Transforms/Import/Instances.h"

#include "Analysis/Timeline.h"
#include "memplan/Range/CheckedInt.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace memplan;

Instances::Instances(Operation *op) {
  if (op->getParentOfType<gpu::LaunchOp>() ||
      op->getParentOfType<gpu::GPUModuleOp>()) {
    obstacle = "is allocated by each thread of a kernel";
    return;
  }
  for (Region *region = op->getParentRegion();
       !isa<FunctionOpInterface>(region->getParentOp()) && obstacle.empty();
       region = region->getParentRegion()) {
    if (!mayRunInParallel(*region))
      continue;
    Operation *loop = region->getParentOp();
    if (!isa<LoopLikeOpInterface>(loop))
      obstacle = "is in a region that may run several times at once";
    else if (!addAxes(loop))
      obstacle = "is in a parallel loop whose bounds are not constant";
    else if (count > kMaxCount)
      obstacle = "is in a parallel loop with over 1024 iterations";
  }
}

void Instances::addAxis(Value variable, int64_t lower, int64_t upper,
                        int64_t step) {
  int64_t extent = (CheckedInt(lower) * -1 + upper).valueOr(kMaxBytes);
  int64_t trips = extent > 0 && step > 0 ? (extent - 1) / step + 1 : 1;
  axes.push_back({variable, lower, step, trips});
  count = (CheckedInt(count) * trips).valueOr(kMaxBytes);
}

bool Instances::addAxes(Operation *loop) {
  if (auto parallel = dyn_cast<affine::AffineParallelOp>(loop)) {
    for (auto [axis, variable] : llvm::enumerate(parallel.getIVs())) {
      AffineMap lower = parallel.getLowerBoundMap(axis);
      AffineMap upper = parallel.getUpperBoundMap(axis);
      if (!lower.isSingleConstant() || !upper.isSingleConstant())
        return false;
      addAxis(variable, lower.getSingleConstantResult(),
              upper.getSingleConstantResult(), parallel.getSteps()[axis]);
    }
    return true;
  }

  auto getConstants = [](std::optional<SmallVector<OpFoldResult>> values) {
    return values ? getConstantIntValues(*values) : std::nullopt;
  };
  auto like = cast<LoopLikeOpInterface>(loop);
  auto variables = like.getLoopInductionVars();
  auto lowers = getConstants(like.getLoopLowerBounds());
  auto uppers = getConstants(like.getLoopUpperBounds());
  auto steps = getConstants(like.getLoopSteps());
  if (!variables || !lowers || !uppers || !steps)
    return false;
  for (auto [variable, lower, upper, step] :
       llvm::zip_equal(*variables, *lowers, *uppers, *steps)) {
    if (!variable.getType().isIndex())
      return false;
    addAxis(variable, lower, upper, step);
  }
  return true;
}

Value Instances::buildIndex(OpBuilder &builder, Location loc) const {
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, loc, value);
  };
  Value index;
  for (const Axis &axis : axes) {
    Value trip = axis.variable;
    if (axis.lower != 0)
      trip = arith::SubIOp::create(builder, loc, trip, constant(axis.lower));
    if (axis.step != 1)
      trip = arith::DivUIOp::create(builder, loc, trip, constant(axis.step));
    if (index)
      trip = arith::AddIOp::create(
          builder, loc, trip,
          arith::MulIOp::create(builder, loc, index, constant(axis.trips)));
    index = trip;
  }
  return index;
}
