//===- Model.h - The program that a subcommand works on ---------*- C++ -*-===//

#ifndef MEMPLAN_TOOLS_MODEL_H
#define MEMPLAN_TOOLS_MODEL_H

#include "memplan/Compiler.h"

namespace memplan::tool {

/// A module, and a context whose diagnostics go to standard error.
class Model {
public:
  Model();

  /// Reads MLIR text or bytecode, from standard input for `-`.
  llvm::Error read(llvm::StringRef path);

  mlir::ModuleOp getModule() { return *module; }

private:
  std::shared_ptr<llvm::SourceMgr> sources;
  mlir::MLIRContext context;
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

} // namespace memplan::tool

#endif // MEMPLAN_TOOLS_MODEL_H
