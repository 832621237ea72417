//===- Prepare.h - Host code, made ready for tiling -------------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_TILE_PREPARE_H
#define MEMPLAN_BACKEND_CUDA_TILE_PREPARE_H

#include "Backend/CUDA/Tile/Emit/Program.h"

namespace memplan::tile {

/// Calls `visit` on each op that the host runs, inner ones first.
void walkHostCode(mlir::Operation *function,
                  llvm::function_ref<void(mlir::Operation *)> visit);

/// Reports each op that needs a kernel and cannot have one.
mlir::LogicalResult checkTileable(mlir::Operation *function);

/// Makes copies linalg ops, and stack buffers intervals, as kernels use them.
void moveWorkToDevice(Program &program, mlir::Operation *function);

/// Moves each reduction down to the op that uses its result, past tiny ops such
/// as those that prepare a batch normalisation's scales.
void sinkReductions(mlir::Operation *function);

/// Moves each fill or broadcast down to the reduction that it initialises,
/// where the reduction's kernel can take it in.
void sinkInitializers(mlir::Operation *function);

/// Makes a linalg op's two-dimensional gathers read a texture, where that suits
/// them or the user asks for it.
mlir::LogicalResult sampleTextures(Program &program, mlir::Operation *function);

/// Erases the intervals that fusion has left unused, and dead scalar code.
void eraseLeftovers(mlir::Operation *function);

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_PREPARE_H
