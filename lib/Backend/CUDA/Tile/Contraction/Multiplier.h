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

/// Multiplies tiles from shared memory into accumulators in registers. A thread
/// has one vector of sums for each of its `rows` and `columns`, row by row.
class Multiplier {
public:
  /// One that uses FMAs or tensor cores, as the contraction and tiling say.
  static std::unique_ptr<Multiplier>
  create(Kernel &kernel, const Contraction &contraction, const Tiling &tiling);
  virtual ~Multiplier() = default;

  Values getZeros() const;
  virtual void multiply(StagedTile left, StagedTile right, Values &sums) = 0;
  /// The same, where the left factor is the sums of a multiplier of this kind.
  /// A warp must have one band, and all the columns, of both.
  virtual void multiplyHeld(const Values &left, StagedTile right,
                            Values &sums) = 0;
  /// Stores the sums of the warp's `band`, in the band set that starts at
  /// `start` of `array`.
  void storeBand(const Values &sums, int64_t band, mlir::Value array,
                 Index start, const ResultLayout &layout);

  /// Counted from the tile's corner. A column is the first of `width`.
  llvm::SmallVector<Index> rows, columns;
  int64_t width;
  /// The neighbouring lanes that have the same rows.
  int64_t lanesAcross;

protected:
  Multiplier(Kernel &kernel, const Contraction &contraction,
             const Tiling &tiling);

  /// The registers of the `step`th 16 columns of `held`, as a left operand.
  Values narrowFragment(const Values &held, int64_t step);

  Kernel &kernel;
  const Contraction &contraction;
  const Tiling &tiling;
  TileLayout rowLayout, columnLayout;
  /// The part of a tile's depth that may be other than zero.
  int64_t usedDepth;
  /// The thread's place in its warp, and the warp's first row and column.
  Index lane, firstRow, firstColumn;
};

/// Uses `wgmma`, which reads its tiles through the asynchronous proxy.
class WarpgroupMultiplier final : public Multiplier {
public:
  WarpgroupMultiplier(Kernel &kernel, const Contraction &contraction,
                      const Tiling &tiling)
      : Multiplier(kernel, contraction, tiling) {}

  void multiply(StagedTile left, StagedTile right, Values &sums) override;
  void multiplyHeld(const Values &left, StagedTile right,
                    Values &sums) override;
  /// Waits only for the product before this one. The sums must not be used
  /// until `finish`.
  void start(StagedTile left, StagedTile right, Values &sums);
  void finish(Values &sums);

private:
  class Statement;

  mlir::Value describe(StagedTile tile, const TileLayout &layout, Index own,
                       int64_t depth);
  void addProducts(Statement &statement, StagedTile left, StagedTile right);
};

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_CONTRACTION_MULTIPLIER_H
