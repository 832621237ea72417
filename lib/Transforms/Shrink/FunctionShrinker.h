//===- FunctionShrinker.h - Tries techniques on a function ------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_SHRINK_FUNCTIONSHRINKER_H
#define MEMPLAN_TRANSFORMS_SHRINK_FUNCTIONSHRINKER_H

#include "Transforms/Shrink/Techniques.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace memplan::shrink {

struct Technique {
  llvm::StringLiteral name;
  bool (*apply)(BlockSteps &, const Tradeoff &);
  /// Whether it adds work, and so is worth having only for a lower peak. The
  /// others also leave fewer ops, or open the way for one that follows.
  bool costsWork = false;
  /// Whether it hides ops in loops and groups, where their work is not counted.
  /// It adds none.
  bool hidesWork = false;
  bool isForCPU = false;
  /// Whether it may hold more at a sum that registers or tiles will keep small.
  bool awaitsRegisters = false;
};

/// Applies techniques to one function, and measures it after each with the
/// planner's own lifetimes.
class FunctionShrinker {
public:
  /// Whether a function has intervals, all of them free to change.
  static bool canShrink(mlir::func::FuncOp function);

  FunctionShrinker(mlir::func::FuncOp function, const Calls &calls,
                   mlir::SymbolTableCollection &symbols, bool allowsOverlays);

  /// Undoes a technique that does harm, and then fails: `calls` must be made
  /// anew, and given to `restart`, before anything else is tried.
  mlir::LogicalResult attempt(const Technique &technique,
                              const Tradeoff &tradeoff);
  void restart(const Calls &newCalls);

  /// Writes on the function what each technique saved.
  void record();

private:
  /// The peak without overlays and with them, and the arithmetic.
  struct Measure {
    int64_t apart = 0, overlaid = 0;
    Work work;
  };
  struct Saving {
    llvm::StringRef technique;
    int64_t bytes;
    Work extra;
  };

  BlockSteps &getSteps(mlir::Block *block);
  Measure measure();
  void accept(const Technique &technique, const Measure &after);

  mlir::func::FuncOp function;
  const Calls *calls;
  mlir::SymbolTableCollection &symbols;
  bool allowsOverlays;
  /// These two last for as long as the function does not change.
  llvm::DenseMap<mlir::Block *, std::unique_ptr<BlockSteps>> stepsByBlock;
  mlir::OwningOpRef<mlir::func::FuncOp> backup;
  Measure original, current;
  /// The lowest peak so far without overlays, from which savings count.
  int64_t lowest = 0;
  llvm::SmallVector<Saving> savings;
};

} // namespace memplan::shrink

#endif // MEMPLAN_TRANSFORMS_SHRINK_FUNCTIONSHRINKER_H
