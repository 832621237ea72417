//===- Stages.h - The passes of the pipelines, in order ---------*- C++ -*-===//

#ifndef MEMPLAN_PIPELINES_STAGES_H
#define MEMPLAN_PIPELINES_STAGES_H

#include "memplan/Options.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace memplan {

/// Runs passes on the module being planned, or on a copy that is nested in it.
/// Inside a pass this is `Pass::runPipeline`.
using StageRunner = llvm::function_ref<mlir::LogicalResult(
    mlir::OpPassManager &, mlir::ModuleOp)>;

/// Whether the target's linalg ops become CUDA kernels.
bool targetsGPU(const PlanOptions &options);

/// Whether they touch only some pools, which DMA fills.
bool targetsScratchpad(const PlanOptions &options);

/// In percent: how much of the fast pools is planned for; the most of that
/// which one buffer is expected to take; and what is kept for each op's tiles.
struct PoolShares {
  unsigned pool = 100, resident = 0, tiles = 12;
};

/// How far shrinking goes.
struct ShrinkAim {
  /// If not zero, any time is traded until this few bytes are live, and no
  /// more.
  int64_t goal = 0;
  /// The most arithmetic that may be added, in percent.
  unsigned extraWork = 20;
  /// What a dynamic dimension that has no bound is planned for.
  int64_t typicalSize = 4096;
  PoolShares shares = {};

  /// Whether no byte may be spent on speed.
  bool isSmallest() const { return goal == 1; }
};

/// Adds the stages from tensors or buffers to placed, verified IR.
void addPlaceStages(mlir::OpPassManager &pm, const PlanOptions &options,
                    ShrinkAim aim = {});

/// Adds the sanitizer, if it is asked for. It comes after the report, since it
/// adds intervals that are no part of the plan.
void addSanitizeStage(mlir::OpPassManager &pm, const PlanOptions &options);

} // namespace memplan

#endif // MEMPLAN_PIPELINES_STAGES_H
