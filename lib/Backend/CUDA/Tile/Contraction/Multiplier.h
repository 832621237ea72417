//===- Multiplier.h - A warp's part of a tile product -----------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_TILE_CONTRACTION_MULTIPLIER_H
#define MEMPLAN_BACKEND_CUDA_TILE_CONTRACTION_MULTIPLIER_H

#include "Backend/CUDA/Tile/Contraction/Contraction.h"

namespace memplan::tile {

/// One stage of a factor's tiles.
struct StagedTile {
  mlir::Value array;
  Index start;
};

/// Multiplies tiles from shared memory into accumulators in registers.
class Multiplier {
public:
  /// One that uses FMAs or tensor cores, as the contraction says.
  static std::unique_ptr<Multiplier>
  create(Kernel &kernel, const Contraction &contraction, const Tiling &tiling);
  virtual ~Multiplier() = default;

  virtual Values getZeros() = 0;
  virtual void multiply(StagedTile rows, StagedTile columns, Values &sums) = 0;
  /// Stores the sums of the warp's `band`, in the band set that starts at
  /// `start` of `array`.
  virtual void storeBand(const Values &sums, int64_t band, mlir::Value array,
                         Index start, const ResultLayout &layout) = 0;

protected:
  Multiplier(Kernel &kernel, const Contraction &contraction,
             const Tiling &tiling);

  Kernel &kernel;
  const Contraction &contraction;
  const Tiling &tiling;
  TileLayout rowLayout, columnLayout;
  /// The thread's place in its warp, and the warp's first row and column.
  Index lane, firstRow, firstColumn;
};

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_CONTRACTION_MULTIPLIER_H
