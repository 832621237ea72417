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

/// Moves one factor's tiles from global to shared memory: by cp.async, or else
/// through registers, where the factor is computed.
class TileLoader {
public:
  TileLoader(Kernel &kernel, const Chain &chain, const Contraction &contraction,
             const Tiling &tiling, const BlockTile &tile, const Factor &factor,
             mlir::Value array);

  StagedTile getStage(Index stage) const {
    return {array, stage * layout.size};
  }

  /// Starts on tile `step` if `condition` holds. Gives what `deposit` must
  /// store.
  Values fetch(Index step, Index stage, mlir::Value condition);
  void deposit(const Values &held, Index stage, mlir::Value condition);

private:
  /// What one thread moves at once, by its place in the tile.
  struct Piece {
    Index own, depth;
  };

  Values fetchPiece(Piece piece, Index step, Index stage);

  Kernel &kernel;
  const Chain &chain;
  const Contraction &contraction;
  const Tiling &tiling;
  const BlockTile &tile;
  const Factor &factor;
  TileLayout layout;
  mlir::Value array;
  llvm::SmallVector<Piece> pieces;
  /// Whether the thread has any.
  mlir::Value isBusy;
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

/// What follows the tiling's own threads where warps are specialized.
inline constexpr int64_t kProducerThreads = 128;

/// Has `blocks` blocks take turns at `count` tiles of the output. One thread
/// loads by TMA, and runs ahead into the next tile while the other warps
/// multiply and `deliver`. `locate` sets `tile` from a tile's number.
void runSpecializedPipeline(
    Kernel &kernel, const Chain &chain, const Contraction &contraction,
    const Tiling &tiling, const BlockTile &tile, Index count, Index blocks,
    llvm::function_ref<void(Index)> locate,
    llvm::function_ref<void(const Multiplier &, const Values &)> deliver);

/// Calls `take` with the strips of `sums` that are inside the output, where
/// they lie in registers, and then stores them. `line` is among `rows` of the
/// multiplier. `getPoint` gives the point of a row and a column of the output.
void deliverFromRegisters(
    Kernel &kernel, const Chain &chain, const Multiplier &multiplier,
    const Tiling &tiling, const BlockTile &tile, const Values &sums,
    llvm::function_ref<llvm::SmallVector<Index, 4>(Index, Index)> getPoint,
    llvm::function_ref<void(Evaluator &, const Strip &, size_t line, Lanes)>
        take);

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_CONTRACTION_PIPELINE_H
