//===- Steps.h - What planning, compiling and running share -----*- C++ -*-===//

#ifndef MEMPLAN_COMPILER_STEPS_H
#define MEMPLAN_COMPILER_STEPS_H

#include "Compiler/Runner/LoadedObject.h"
#include "Pipelines/Compile.h"
#include "memplan/Compiler.h"

namespace memplan {

/// A `DiagnosedError`, if `result` is a failure.
llvm::Error diagnosed(mlir::LogicalResult result = mlir::failure());

/// Runs the passes that `build` adds, and announces each.
llvm::Error runPasses(mlir::ModuleOp module, const CompilerOptions &options,
                      llvm::function_ref<void(mlir::OpPassManager &)> build);

/// Finds the entries, and sets `options.entry` to their names.
llvm::Error resolveEntry(mlir::ModuleOp module, CompilerOptions &options);

/// Resolves the entry, drops the functions that it does not call, and makes up
/// the weights that the options ask for.
llvm::Error prepareModel(mlir::ModuleOp module, CompilerOptions &options,
                         bool needsWeights);

/// Whether the program has kernels of its own, and so needs a GPU target.
bool hasKernels(mlir::ModuleOp module);

/// Loads what `finishModel` gave into this process. Says why if it cannot.
std::optional<LoadedObject>
loadHostCode(mlir::Location loc, const mlir::FailureOr<std::string> &object);

} // namespace memplan

#endif // MEMPLAN_COMPILER_STEPS_H
