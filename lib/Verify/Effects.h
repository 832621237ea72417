//===- Effects.h - What an op does with the addresses it takes --*- C++ -*-===//

#ifndef MEMPLAN_VERIFY_EFFECTS_H
#define MEMPLAN_VERIFY_EFFECTS_H

#include "Verify/Program.h"

namespace memplan {

/// The results of `use`'s op that may hold the address in `use`, leaving out
/// those that control flow binds.
llvm::SmallVector<mlir::Value, 1> getAliasingResults(mlir::OpOperand &use,
                                                     ModuleFacts &module);

/// Whether an op itself, without its regions, may read or write each operand's
/// bytes. An op that does not say may do both.
class OperandEffects {
public:
  struct Effect {
    bool reads = false, writes = false;
  };

  OperandEffects(mlir::Operation *op, ModuleFacts &module);

  Effect get(mlir::OpOperand &use) const;

private:
  mlir::FunctionOpInterface callee;
  bool isDeclared = false;
  llvm::SmallVector<mlir::MemoryEffects::EffectInstance, 4> declared;
};

/// Whether `use`'s op writes all of it without reading it first.
bool overwritesAll(mlir::OpOperand &use);

/// Whether `use` is an operand of a linalg op whose body uses its elements.
/// Upstream says that of no output of a `linalg.map`.
bool isReadByBody(mlir::OpOperand &use);

} // namespace memplan

#endif // MEMPLAN_VERIFY_EFFECTS_H
