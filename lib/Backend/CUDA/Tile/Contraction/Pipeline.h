//===- Pipeline.h - A contraction's main loop -------------------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_TILE_CONTRACTION_PIPELINE_H
#define MEMPLAN_BACKEND_CUDA_TILE_CONTRACTION_PIPELINE_H

#include "Backend/CUDA/Tile/Contraction/Multiplier.h"

namespace memplan::tile {

/// The part of a contraction that one block has.
struct BlockTile {
  /// The batch, and the first row and column.
  llvm::SmallVector<Index, 4> origin;
  /// Of the four axes.
  llvm::SmallVector<Index, 4> extents;
  /// Counted in tiles of the depth.
  Index firstStep, steps;
};

/// Streams the block's tiles through shared memory, and gives their sums. Later
/// tiles are on their way while one is multiplied.
Values runPipeline(Kernel &kernel, const Chain &chain,
                   const Contraction &contraction, const Tiling &tiling,
                   const BlockTile &tile, Multiplier &multiplier);

/// The same by TMA, given `getBarrierArray`.
Values runTensorMapPipeline(Kernel &kernel, const Chain &chain,
                            const Contraction &contraction,
                            const Tiling &tiling, const BlockTile &tile,
                            Multiplier &multiplier, mlir::Value barrierArray);

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_CONTRACTION_PIPELINE_H
