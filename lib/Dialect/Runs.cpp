//===- Runs.cpp - How often a block runs ----------------------------------===//

#include "Dialect/Runs.h"

#include "memplan/Dialect/MemPlan.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace memplan;

/// The share of a stream's trips that one of its branches takes. They test
/// `trip - first <= last - first`.
static std::optional<double> getShareOfTrips(Operation *op) {
  auto branch = dyn_cast<scf::IfOp>(op);
  StreamAttr stream = kStreamAttr.get(op->getParentOp());
  auto test =
      branch ? branch.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  if (!stream || !test || !getConstantIntValue(test.getRhs()))
    return std::nullopt;
  return (*getConstantIntValue(test.getRhs()) + 1.0) / stream.getTrips();
}

Runs memplan::countRuns(Block *block) {
  Runs runs;
  for (Operation *op = block->getParentOp();
       op && !isa<FunctionOpInterface>(op); op = op->getParentOp()) {
    auto loop = dyn_cast<LoopLikeOpInterface>(op);
    std::optional<APInt> trips =
        loop ? loop.getStaticTripCount() : std::nullopt;
    StreamAttr stream = kStreamAttr.get(op);
    if (trips)
      runs.count *= trips->getLimitedValue();
    else if (std::optional<double> share = getShareOfTrips(op))
      runs.count *= *share;
    else if (stream)
      runs = {runs.count * stream.getTrips(), false};
    else
      runs.isExact &= isa<GroupOp, ScopeOp>(op);
  }
  return runs;
}
