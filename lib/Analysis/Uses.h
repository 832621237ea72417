//===- Uses.h - What one op does with an address ----------------*- C++ -*-===//

#ifndef MEMPLAN_ANALYSIS_USES_H
#define MEMPLAN_ANALYSIS_USES_H

#include "mlir/IR/Operation.h"

namespace memplan {

class Calls;

/// What may happen to the address in one operand.
struct UseEffects {
  /// The values that may hold it afterwards.
  llvm::SmallVector<mlir::Value, 2> targets;
  bool accesses = false;
  bool frees = false;
  /// The function returns it.
  bool returns = false;
  /// Why it leaves our sight, if it does. Completes "it ...".
  llvm::StringRef escape;
};

UseEffects classifyUse(mlir::OpOperand &use, const Calls &calls);

/// The block arguments and results that control flow forwards an operand to.
llvm::SmallVector<mlir::Value> findSuccessorInputs(mlir::OpOperand &use);

/// Whether `value` only ever holds an address that an operand gave it, and
/// `classifyUse` lists it among that operand's targets.
bool isOnlyForwarded(mlir::Value value);

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_USES_H
