//===- GroupOps.cpp - Groups and their schedules --------------------------===//

#include "memplan/Dialect/MemPlan.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace memplan;

LogicalResult
LoopScheduleAttr::verify(function_ref<InFlightDiagnostic()> emitError, unsigned,
                         int64_t tile, bool) {
  if (tile < 1)
    return emitError() << "expected a tile of at least 1, but got " << tile;
  return success();
}

void GroupOp::build(OpBuilder &builder, OperationState &state, int64_t id,
                    Attribute schedule) {
  auto &properties = state.getOrAddProperties<Properties>();
  properties.id = builder.getI64IntegerAttr(id);
  properties.schedule = schedule;
  ensureTerminator(*state.addRegion(), builder, state.location);
}

void GroupOp::getSuccessorRegions(RegionBranchPoint point,
                                  SmallVectorImpl<RegionSuccessor> &regions) {
  if (point.isParent())
    regions.emplace_back(&getBodyRegion());
  else
    regions.emplace_back(getOperation(), getOperation()->getResults());
}

int64_t GroupOp::getFreeId(Operation *root) {
  int64_t free = 0;
  root->walk([&](Operation *op) {
    int64_t id = -1;
    if (auto group = dyn_cast<GroupOp>(op))
      id = group.getId();
    else if (StreamAttr stream = kStreamAttr.get(op))
      id = stream.getGroup();
    free = std::max(free, (CheckedInt(id) + 1).valueOr(0));
  });
  return free;
}

void GroupOp::dissolve() {
  getBody()->getTerminator()->erase();
  (*this)->getBlock()->getOperations().splice((*this)->getIterator(),
                                              getBody()->getOperations());
  erase();
}

LogicalResult
BlockScheduleAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                          unsigned rows, unsigned vectors) {
  constexpr unsigned kMostRows = 32, kMostVectors = 8;
  if (rows <= kMostRows && vectors <= kMostVectors &&
      llvm::popcount(vectors) <= 1)
    return success();
  return emitError() << "a block has at most " << kMostRows
                     << " rows, and 1, 2, 4 or " << kMostVectors << " vectors";
}
