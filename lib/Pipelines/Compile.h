//===- Compile.h - From a model to its host and device code -----*- C++ -*-===//

#ifndef MEMPLAN_PIPELINES_COMPILE_H
#define MEMPLAN_PIPELINES_COMPILE_H

#include "Backend/Host/HostProgram.h"
#include "Backend/Host/Processor.h"
#include "memplan/Dialect/MemPlan.h"
#include "memplan/Options.h"

namespace memplan {

struct CompiledModel {
  /// The plan, as it stood before it was lowered. Its kernels carry what ptxas
  /// said of them.
  mlir::OwningOpRef<mlir::ModuleOp> placed;
  HostProgram program;
};

/// Adds a pass that plans and lowers a model for `options.target`. It leaves
/// host code in the LLVM dialect and, for a GPU, a `gpu.binary`. What else a
/// run needs goes to `result`, if that is given.
void addCompilePass(mlir::OpPassManager &pm, const PlanOptions &options,
                    CompiledModel *result = nullptr);

/// Records, for the report, the traffic of the artifact's kernel `index`.
void setKernelTraffic(CompiledModel &model, size_t index, TrafficAttr traffic);

/// Writes the report again, if one was asked for, with those figures.
llvm::Error updateReport(mlir::ModuleOp placed, const PlanOptions &options);

/// Says why, at `loc`, if the options name no processor.
mlir::FailureOr<Processor>
findProcessor(mlir::Location loc, llvm::StringRef triple, llvm::StringRef name);

/// Moves the weights and the state from `module` into the artifact, and
/// compiles the rest to an object for `processor`.
mlir::FailureOr<std::string> finishModel(mlir::ModuleOp module,
                                         HostProgram &program,
                                         llvm::StringRef processor);

} // namespace memplan

#endif // MEMPLAN_PIPELINES_COMPILE_H
