//===- LoopNest.h - Kernels for explicit loops and scalar code --*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_TILE_LOOPS_LOOPNEST_H
#define MEMPLAN_BACKEND_CUDA_TILE_LOOPS_LOOPNEST_H

#include "Backend/CUDA/Tile/Emit/Program.h"

namespace memplan::tile {

/// Rewrites the affine and parallel loops of host code as `scf.for`, and notes
/// in `declaredParallel` those whose trips were said to be independent.
mlir::LogicalResult
normalizeLoops(mlir::Operation *function,
               llvm::DenseSet<mlir::Operation *> &declaredParallel);

/// Replaces `op` with a launch, if it is control flow around loads and stores
/// of device memory. Returns false if the host should run it, and launch
/// kernels for its parts.
bool tileLoopNest(Program &program, mlir::Operation *op,
                  const llvm::DenseSet<mlir::Operation *> &declaredParallel);

/// Replaces the stores outside any loop in `block` with launches of one thread.
void tileScalarCode(Program &program, mlir::Block &block);

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_LOOPS_LOOPNEST_H
