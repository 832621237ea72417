//===- Fusion.h - Nests that run as one -------------------------*- C++ -*-===//
//
// A reduction, the op that starts its sums and the maps that take its results
// can all work on one element at a time, which then stays in a register:
//
//   for i, j:   sum = bias[j]                        init
//               for k: sum += a[i, k] * b[k, j]      anchor
//               y[i, j] = rescale(sum)               epilogue
//
// The members are put on the anchor's loops, through any reshapes between them.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_ANALYSIS_LINALG_FUSION_H
#define MEMPLAN_ANALYSIS_LINALG_FUSION_H

#include "Analysis/Memory/BlockSteps.h"

namespace memplan {

class Fusion {
public:
  /// Nothing, unless `anchor` is plain arithmetic on numbers that registers
  /// hold, and its parallel loops are independent.
  static std::optional<Fusion> of(Nest anchor);

  /// These leave the fusion as it is if they fail.
  mlir::LogicalResult prepend(Nest init);
  mlir::LogicalResult append(Nest epilogue);

  llvm::ArrayRef<Nest> getMembers() const { return members; }
  const Nest &getAnchor() const { return members[anchor]; }

  /// Whether two operands of members name the same element in every iteration.
  bool areSame(const NestOperand &lhs, const NestOperand &rhs) const;

private:
  mlir::LogicalResult add(Nest nest, bool isInit);
  mlir::LogicalResult align(Nest &nest, unsigned operand, unsigned member,
                            unsigned output);
  bool isFreeOfHazards() const;

  llvm::SmallVector<Nest, 0> members;
  unsigned anchor = 0;
};

/// The step that starts the sums of the one at `position`, if it can wait.
std::optional<int> findInit(BlockSteps &blockSteps, int position);

/// Steps of a block that can be a fusion, once the init stands by the others.
struct FusedSteps {
  llvm::SmallVector<int> positions;
  /// The temporaries that only they use, which then need no memory.
  llvm::SmallVector<Buffer *> registers;
};

/// Each has a reduction and at least one more step.
llvm::SmallVector<FusedSteps> findFusedSteps(BlockSteps &blockSteps);

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_LINALG_FUSION_H
