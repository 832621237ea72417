//===- Calls.h - Who calls whom, and with what effect -----------*- C++ -*-===//

#ifndef MEMPLAN_ANALYSIS_CALLS_H
#define MEMPLAN_ANALYSIS_CALLS_H

#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace memplan {

/// Whether `op` may run at the same time as itself or as the ops around it.
bool isConcurrent(mlir::Operation *op);

/// The direct calls among the functions under a module, nested modules too.
class Calls {
public:
  /// What a function may do with an argument, beyond reading and writing it.
  struct ArgumentFate {
    bool isReturned = true;
    /// Why the caller loses sight of it. Empty if it does not.
    llvm::StringRef escape;
  };

  explicit Calls(mlir::Operation *module);

  /// The functions that have a body, each after those that it calls.
  llvm::ArrayRef<mlir::FunctionOpInterface> getCalleesFirst() const {
    return order;
  }
  /// Null for an indirect call.
  mlir::FunctionOpInterface getCallee(mlir::Operation *call) const;
  llvm::ArrayRef<mlir::CallOpInterface>
  getCallsTo(mlir::Operation *function) const;
  llvm::ArrayRef<mlir::CallOpInterface>
  getCallsFrom(mlir::Operation *function) const;

  bool isRecursive(mlir::Operation *function) const;
  /// Whether anything but a call or a kernel launch names the function.
  bool isAddressTaken(mlir::Operation *function) const;

  /// Why the function cannot keep buffers in an arena, as in "is in a recursive
  /// function". Empty if it can: it has no callers, or each can lend it one.
  llvm::StringRef getArenaObstacle(mlir::Operation *function) const;

  ArgumentFate getFate(mlir::FunctionOpInterface callee,
                       unsigned argument) const;

private:
  struct Function {
    llvm::SmallVector<mlir::CallOpInterface> incoming, outgoing;
    llvm::SmallVector<ArgumentFate> fates;
    llvm::StringRef arenaObstacle;
    bool isRecursive = false;
    bool isAddressTaken = false;
  };

  const Function &get(mlir::Operation *function) const;
  void findUses(mlir::Operation *module);
  void sortCalleesFirst(mlir::Operation *module);
  llvm::StringRef findArenaObstacle(mlir::Operation *function) const;
  void findFates(mlir::FunctionOpInterface function);

  llvm::DenseMap<mlir::Operation *, Function> functions;
  llvm::DenseMap<mlir::Operation *, mlir::FunctionOpInterface> callees;
  llvm::SmallVector<mlir::FunctionOpInterface> order;
};

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_CALLS_H
