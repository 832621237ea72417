//===- ControlFlow.cpp - What may run just before an op -------------------===//

#include "Analysis/ControlFlow.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;
using namespace memplan;

bool memplan::runsRegionsInAnyOrder(Operation *op) {
  return !isa<RegionBranchOpInterface>(op) ||
         op->hasTrait<OpTrait::HasParallelRegion>() ||
         isa<affine::AffineParallelOp>(op);
}

bool memplan::hasStepsInside(Operation *op) {
  return op->getNumRegions() > 0 && !isa<linalg::LinalgOp>(op) &&
         !op->hasTrait<OpTrait::IsIsolatedFromAbove>();
}

/// The ops that hand control to a region of `op`, or without one, past `op`.
static SmallVector<Operation *, 2> getSources(Operation *op, Region *target) {
  SmallVector<Operation *, 2> sources;
  if (runsRegionsInAnyOrder(op)) {
    sources.push_back(op);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        if (!block.empty() && block.hasNoSuccessors())
          sources.push_back(&block.back());
    return sources;
  }
  auto branch = cast<RegionBranchOpInterface>(op);
  for (RegionBranchPoint point : branch.getAllRegionBranchPoints()) {
    SmallVector<RegionSuccessor> successors;
    branch.getSuccessorRegions(point, successors);
    if (llvm::any_of(successors, [&](RegionSuccessor successor) {
          return successor.getSuccessor() == target;
        }))
      sources.push_back(
          point.isParent() ? op : point.getTerminatorPredecessorOrNull());
  }
  return sources;
}

SmallVector<Operation *, 2> memplan::getOpsBefore(Operation *op) {
  if (Operation *previous = op->getPrevNode())
    return hasStepsInside(previous) ? getSources(previous, nullptr)
                                    : SmallVector<Operation *, 2>{previous};
  if (op->getBlock()->isEntryBlock())
    return getSources(op->getParentOp(), op->getParentRegion());
  return llvm::map_to_vector<2>(op->getBlock()->getPredecessors(),
                                [](Block *block) { return &block->back(); });
}
