//===- Contraction.h - A sum of products, and its tiles ---------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_TILE_CONTRACTION_CONTRACTION_H
#define MEMPLAN_BACKEND_CUDA_TILE_CONTRACTION_CONTRACTION_H

#include "Analysis/Linalg/Contraction.h"
#include "Backend/CUDA/Tile/Kernels/Families.h"

namespace memplan::tile {

/// One side of the product.
struct Factor {
  /// What goes into the tile, as a value of the op's body.
  mlir::Value value;
  /// The input that it is, unless it must be computed.
  const Access *copied;
  /// The input that decides how it is read.
  const Access *source;
  /// Its own axis: the rows or the columns.
  unsigned axis;
  /// Whether it is contiguous along the depth, and not along its own axis.
  bool runsAlongDepth;
  /// The elements that a thread takes at once, in that direction.
  int64_t width;

  bool isCopiedAsync() const {
    return copied && Kernel::canCopyAsync(value.getType(), width);
  }
};

struct Contraction {
  /// `stage` must have passed `matchContraction`.
  Contraction(const Stage &stage, bool allowsTF32);
  /// With factors of the caller's choice, in tiles of `element`. A null one
  /// comes from registers.
  Contraction(const Stage &stage, std::array<mlir::Value, 2> values,
              mlir::Type element);

  bool isHalf() const { return element.getIntOrFloatBitWidth() == 16; }

  int64_t estimate(unsigned axis) const {
    return stage.estimateExtent(stage.axes[axis]);
  }

  const Stage &stage;
  Combiner combiner;
  /// The type that the tiles hold.
  mlir::Type element;
  bool usesTensorCores = false;
  std::array<Factor, 2> factors;
};

/// A warp's rows come in bands of this many. The block's warps take turns, so
/// that their first bands together are the tile's first rows, and so on.
inline constexpr int64_t kBandRows = 16;

struct Tiling {
  int64_t rows, columns;
  int64_t warpRows, warpColumns;
  int64_t depth = 0;
  /// The tiles of each factor that are in shared memory at once.
  int64_t stages = 2;
  /// The blocks that share the depth of one tile of the output.
  int64_t splits = 1;
  /// Whether tiles arrive by TMA.
  bool usesTensorMaps = false;
  /// Whether they are multiplied by `wgmma`. A warp then has all the columns.
  bool usesWarpgroups = false;
  /// Whether a tiling with fewer accumulators remains to be tried.
  bool canShrink = false;

  int64_t getExtent(const Factor &factor) const {
    return factor.axis == kRows ? rows : columns;
  }
  int64_t getThreads() const {
    return rows / warpRows * (columns / warpColumns) * kWarpThreads;
  }
  /// Whether some warps only load, and blocks stay for tile after tile.
  bool isSpecialized() const { return usesTensorMaps && usesWarpgroups; }
  /// The rows of one band of each warp.
  int64_t getBandSetRows() const { return rows / warpRows * kBandRows; }
};

/// Whether the chip can load both factors' tiles by TMA.
bool suitsTensorMaps(const Chip &chip, const Contraction &contraction,
                     const Tiling &tiling);

/// Chooses the fastest tiling for the kernel `name`, by measurement or else by
/// estimate, among those that the shared pool holds. Reports an error if it
/// holds none.
mlir::FailureOr<Tiling> chooseTiling(const Job &job,
                                     const Contraction &contraction,
                                     llvm::StringRef name);

/// Where the elements of one stage of a factor lie in shared memory.
struct TileLayout {
  TileLayout(const Contraction &contraction, const Tiling &tiling,
             const Factor &factor);

  Index getOffset(Index own, Index depth) const;

  /// In elements.
  int64_t size;
  /// In bytes.
  int64_t alignment;
  bool isSwizzled;
  /// Whether neighbouring elements are along the depth.
  bool isDepthInner;
  int64_t pitch, lines;
};

/// The arrays of the main loop, one for each factor.
llvm::SmallVector<SharedArray> getFactorArrays(const Contraction &contraction,
                                               const Tiling &tiling);

/// The mbarriers that say when each stage is full and, where warps are
/// specialized, when it is free. No other array may have their bytes, even
/// after the main loop.
SharedArray getBarrierArray(const Contraction &contraction,
                            const Tiling &tiling);

/// The array through which results pass on their way out, some rows at a time.
struct ResultLayout {
  ResultLayout(const Contraction &contraction, const Tiling &tiling);

  /// How many of each warp's bands it holds.
  int64_t bands;
  int64_t pitch;
  /// Whether each even column changes places with the next. Vector accesses tie
  /// a value's register bank to its lane, so an FMA would otherwise find its
  /// sum and its column's factor in the same bank.
  bool swapsPairs;
  SharedArray array;
};

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_CONTRACTION_CONTRACTION_H
