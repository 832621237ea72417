//===- Model.h - The program that a subcommand works on ---------*- C++ -*-===//

#ifndef MEMPLAN_TOOLS_MODEL_H
#define MEMPLAN_TOOLS_MODEL_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/SourceMgr.h"

namespace memplan::tool {

/// A module, and a context whose diagnostics go to standard error.
class Model {
public:
  /// Reads MLIR text or bytecode, from standard input for `-`, and finds the
  /// entry: `entry` is set to its name. Says why if it returns null.
  static std::unique_ptr<Model> load(llvm::StringRef path, std::string &entry);

  mlir::ModuleOp getModule() { return *module; }

  /// Runs the passes that `build` adds, and shows their progress.
  mlir::LogicalResult
  run(llvm::function_ref<void(mlir::OpPassManager &)> build);

private:
  Model();
  mlir::LogicalResult parse();
  void explainParseError(mlir::Diagnostic &error);
  llvm::MemoryBufferRef getSource();

  /// Shared with the context, whose weights may point into the file.
  std::shared_ptr<llvm::SourceMgr> sources;
  mlir::MLIRContext context;
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

} // namespace memplan::tool

#endif // MEMPLAN_TOOLS_MODEL_H
