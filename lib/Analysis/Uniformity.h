//===- Uniformity.h - Where the threads of a block are together -*- C++ -*-===//
//
// The planner's own account, which shares nothing with the verifier's. Each
// sweep marks what follows from what is marked, until one marks nothing.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_ANALYSIS_UNIFORMITY_H
#define MEMPLAN_ANALYSIS_UNIFORMITY_H

#include "Dialect/Kernels.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

namespace memplan {

class Uniformity {
public:
  explicit Uniformity(mlir::Operation *kernel) : Uniformity(kernel, true) {}

  /// Null if all threads of a block reach `op` together. Otherwise the op at
  /// which they last were together: an op around it, or a branch before it.
  mlir::Operation *getSplit(mlir::Operation *op) const;

private:
  Uniformity(mlir::Operation *kernel, bool loadsDiffer);
  bool makesValuesDiffer(mlir::Operation *op) const;
  void visit(mlir::Operation *op);
  void visitRegions(mlir::Operation *op);
  void visitBranch(mlir::Operation *op);

  mlir::Operation *kernel;
  /// Whether threads that load the same element may get different values.
  bool loadsDiffer;
  mutable mlir::DominanceInfo dominance;
  mlir::PostDominanceInfo postDominance;
  llvm::DenseSet<mlir::Value> differing;
  /// Threads may be apart inside these.
  llvm::DenseSet<mlir::Operation *> splitOps;
  llvm::DenseSet<mlir::Block *> splitBlocks;
  /// The program has a barrier in these, and so says that they are together.
  llvm::DenseSet<mlir::Block *> synchronized;
};

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_UNIFORMITY_H
