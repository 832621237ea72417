//===- GroupOps.cpp - Groups and their schedules --------------------------===//

#include "memplan/Dialect/MemPlan.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace memplan;

LogicalResult
LoopScheduleAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                         ArrayRef<int64_t> along, int64_t tile, bool) {
  if (tile < 1)
    return emitError() << "expected a tile of at least 1, but got " << tile;
  llvm::SmallSetVector<int64_t, 4> loops(along.begin(), along.end());
  if (along.empty() || *llvm::min_element(along) < 0 ||
      loops.size() != along.size())
    return emitError() << "expected 'along' to number distinct loops, from 0";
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
  root->walk([&](GroupOp group) {
    free = std::max(free, (CheckedInt(group.getId()) + 1).valueOr(0));
  });
  return free;
}

void GroupOp::dissolve() {
  getBody()->getTerminator()->erase();
  (*this)->getBlock()->getOperations().splice((*this)->getIterator(),
                                              getBody()->getOperations());
  erase();
}
