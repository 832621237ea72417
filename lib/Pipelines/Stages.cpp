//===- Stages.cpp - The passes of the pipelines, in order -----------------===//

#include "Pipelines/Stages.h"

#include "memplan/Passes/Plan.h"

using namespace mlir;
using namespace memplan;

bool memplan::targetsGPU(const PlanOptions &options) {
  return StringRef(options.target).starts_with("sm_");
}

/// From tensors or buffers to intervals, as few and as short as they can be.
static void addIntervalStages(OpPassManager &pm, const PlanOptions &options) {}

/// From linalg ops on intervals to kernels.
static void addKernelStages(OpPassManager &pm, const PlanOptions &options) {}

/// From intervals and local buffers to verified offsets.
static void addOffsetStages(OpPassManager &pm, const PlanOptions &options) {}

void memplan::addPlaceStages(OpPassManager &pm, const PlanOptions &options) {
  addIntervalStages(pm, options);
  if (targetsGPU(options))
    addKernelStages(pm, options);
  addOffsetStages(pm, options);
}

LogicalResult memplan::placeBuffers(ModuleOp module, const PlanOptions &options,
                                    StageRunner run) {
  OpPassManager pm(ModuleOp::getOperationName());
  addPlaceStages(pm, options);
  return run(pm, module);
}
