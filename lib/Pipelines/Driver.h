//===- Driver.h - Try choices, and keep the best outcome --------*- C++ -*-===//

#ifndef MEMPLAN_PIPELINES_DRIVER_H
#define MEMPLAN_PIPELINES_DRIVER_H

#include "Pipelines/Compile.h"
#include "Pipelines/Stages.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace memplan {

/// A kernel of the plan that ptxas could not keep in registers.
struct RegisterSpill {
  mlir::gpu::GPUFuncOp kernel;
  int64_t bytes;
};

/// Lowers a placed module where it stands, and keeps the plan in the model.
using Lowering =
    llvm::function_ref<mlir::FailureOr<llvm::SmallVector<RegisterSpill>>(
        mlir::ModuleOp, CompiledModel &)>;

/// Plans `module` as often as it takes to fit the capacity, and to do no worse
/// than without shrinking. Shows the diagnostics of the best plan alone, and
/// writes its report. With `lower`, that plan is also lowered, into `model`.
mlir::LogicalResult drive(mlir::ModuleOp module, const PlanOptions &options,
                          StageRunner run, Lowering lower = nullptr,
                          CompiledModel *model = nullptr);

} // namespace memplan

#endif // MEMPLAN_PIPELINES_DRIVER_H
