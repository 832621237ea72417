//===- Divergence.h - Where the threads of a block part ways ----*- C++ -*-===//

#ifndef MEMPLAN_VERIFY_DIVERGENCE_H
#define MEMPLAN_VERIFY_DIVERGENCE_H

#include "Dialect/Kernels.h"
#include "Verify/FlowGraph.h"
#include "mlir/IR/Dominance.h"

namespace memplan {

/// A value is taken to differ between threads unless it is computed from
/// constants, the kernel's arguments and the block's position alone.
class Divergence {
public:
  explicit Divergence(mlir::Operation *kernel) : Divergence(kernel, false) {}

  /// Null if all threads of a block reach `op` together. Otherwise the op at
  /// which they last were together: an op around it, or a branch before it.
  mlir::Operation *getSplit(mlir::Operation *op) const;

private:
  /// With `trustsLoads`, threads that load one element get one value.
  Divergence(mlir::Operation *kernel, bool trustsLoads);

  void taint(mlir::ValueRange values);
  void follow(mlir::OpOperand &use, const FlowGraph &graph);
  void splitRegions(mlir::Operation *op);
  void splitBlocks(mlir::Operation *branch);

  mlir::Operation *kernel;
  mutable mlir::DominanceInfo dominance;
  mlir::PostDominanceInfo postDominance;
  llvm::SetVector<mlir::Value> varying;
  llvm::DenseSet<mlir::Operation *> divergentOps;
  llvm::DenseSet<mlir::Block *> divergentBlocks;
  /// Those that only loaded values steer, and that have the program's own
  /// barrier, which all threads must reach together.
  llvm::DenseSet<mlir::Block *> vouchedBlocks;
};

} // namespace memplan

#endif // MEMPLAN_VERIFY_DIVERGENCE_H
