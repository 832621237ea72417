//===- Pipelines.h - What an embedding compiler calls -----------*- C++ -*-===//

#ifndef MEMPLAN_PIPELINES_H
#define MEMPLAN_PIPELINES_H

#include "memplan/Options.h"

namespace mlir {
class DialectRegistry;
class OpPassManager;
} // namespace mlir

namespace memplan {

/// Adds the memplan dialect, and the upstream dialects and interface models
/// that the pipelines need.
void registerDialects(mlir::DialectRegistry &registry);

/// Makes every pass and pipeline known by name, for `--pass-pipeline`.
void registerPasses();

/// Adds the stages from tensors or buffers to placed, verified memplan IR.
/// `pm` runs on a `builtin.module`, here and below.
void buildPlacePipeline(mlir::OpPassManager &pm, const PlanOptions &options);

/// Adds `memplan-plan`: the same program on one arena per pool, in upstream
/// dialects only.
void buildPlanPipeline(mlir::OpPassManager &pm, const PlanOptions &options);

} // namespace memplan

#endif // MEMPLAN_PIPELINES_H
