//===- ArgumentAccess.h - What a function does with an argument -*- C++ -*-===//

#ifndef MEMPLAN_ANALYSIS_ARGUMENTACCESS_H
#define MEMPLAN_ANALYSIS_ARGUMENTACCESS_H

#include "Analysis/Calls.h"
#include "mlir/IR/SymbolTable.h"

namespace memplan {

struct ArgumentAccess {
  bool reads = false;
  bool writes = false;
  /// Ops that are sure to do so if they run. They reach the argument through
  /// views alone, where the flags above cover every path.
  mlir::Operation *reader = nullptr;
  mlir::Operation *writer = nullptr;
};

/// What `memplan.access` states, if the argument has it.
std::optional<ArgumentAccess>
getDeclaredAccess(mlir::FunctionOpInterface function, unsigned argument);

/// Follows arguments through their aliases, calls and kernel launches.
class ArgumentAccessAnalysis {
public:
  explicit ArgumentAccessAnalysis(mlir::Operation *module) : calls(module) {}

  /// The declared access, or else the inferred one.
  ArgumentAccess get(mlir::FunctionOpInterface function, unsigned argument);
  /// What the body does, whatever is declared.
  ArgumentAccess infer(mlir::BlockArgument argument);

private:
  ArgumentAccess classify(mlir::OpOperand &use);

  Calls calls;
  mlir::SymbolTableCollection symbols;
  llvm::DenseMap<mlir::Value, ArgumentAccess> inferred;
};

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_ARGUMENTACCESS_H
