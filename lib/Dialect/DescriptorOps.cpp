//===- DescriptorOps.cpp - Records that hold addresses --------------------===//

#include "memplan/Dialect/MemPlan.h"

using namespace mlir;
using namespace memplan;

LogicalResult TensorMapOp::verify() {
  if (std::ssize(getBox()) != getBuffer().getType().getRank())
    return emitOpError("expects one box size for each dimension");
  if (getMap().getType().getDimSize(0) != kBytes)
    return emitOpError() << "expects a result of " << kBytes << " bytes";
  return success();
}

LogicalResult SharedAddressOp::verify() {
  auto local = getBuffer().getDefiningOp<LocalOp>();
  if (!local || !local.getPinned())
    return emitOpError("needs a pinned 'memplan.local'");
  return success();
}
