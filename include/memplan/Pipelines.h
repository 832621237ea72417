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

/// The chip that kernels are compiled for where none is named.
inline constexpr char kDefaultChip[] = "sm_90";

/// Adds `memplan-to-nvvm`: a `gpu.binary`, and host code in the LLVM dialect
/// that launches it through the runtime. The target `cpu` means the default
/// chip here.
void buildNVVMPipeline(mlir::OpPassManager &pm, const PlanOptions &options);

} // namespace memplan

#endif // MEMPLAN_PIPELINES_H
