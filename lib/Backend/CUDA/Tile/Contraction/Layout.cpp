//===- Layout.cpp - Shared tiles with no bank conflicts -------------------===//
//
// For FMAs, a tile is lines along the factor's own axis, one for each step of
// depth. A factor that is turned on its way in gets 16 bytes of padding,
// which spreads the 8 steps that a warp stores at once over all 32 banks.
//
// For tensor cores, a tile keeps the direction that it has in global memory, in
// panels of at most 64 elements across. The 16-byte chunks of each 128 bytes
// are permuted by the line's number, as TMA's 128-byte swizzle does, so the
// eight chunks that an ldmatrix reads at once are in different banks.
//
// For TF32, it keeps its direction too, but is padded: a fragment is 8 elements
// of the factor's own axis by 4 of depth, which then fall in 32 banks.
//
//===----------------------------------------------------------------------===//

#include "Backend/CUDA/Tile/Contraction/Contraction.h"

#include "Analysis/Memory/Alignment.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

/// In 16-bit elements: a chunk, all banks, and the swizzle's period.
static constexpr int64_t kChunk = 8, kLine = 64, kPeriod = 512;

TileLayout::TileLayout(const Contraction &contraction, const Tiling &tiling,
                       const Factor &factor)
    // The hardware swizzles by the address itself, not by the offset in a tile.
    : alignment(tiling.usesTensorMaps || tiling.usesWarpgroups ? 2 * kPeriod
                                                               : kVectorBytes),
      isSwizzled(contraction.isHalf()),
      isDepthInner(contraction.usesTensorCores && factor.runsAlongDepth) {
  int64_t extent = tiling.getExtent(factor);
  lines = isDepthInner ? extent : tiling.depth;
  if (isSwizzled) {
    pitch = std::min(isDepthInner ? tiling.depth : extent, kLine);
    size = extent * tiling.depth;
  } else if (contraction.usesTensorCores) {
    pitch = isDepthInner ? tiling.depth + 4 : extent + 8;
    size = lines * pitch;
  } else {
    pitch = extent + (factor.runsAlongDepth
                          ? kVectorBytes / getElementSize(contraction.element)
                          : 0);
    size = lines * pitch;
  }
}

Index TileLayout::getOffset(Index own, Index depth) const {
  Index line = isDepthInner ? own : depth, inner = isDepthInner ? depth : own;
  if (!isSwizzled)
    return line * pitch + inner;
  Index plain = inner / pitch * (pitch * lines) + line * pitch + inner % pitch;
  auto [near, periods] = plain.peel(kPeriod);
  return (near ^ (near % kPeriod / kLine * kChunk)) + periods;
}

SmallVector<SharedArray> tile::getFactorArrays(const Contraction &contraction,
                                               const Tiling &tiling) {
  SmallVector<SharedArray> arrays;
  for (const Factor &factor : contraction.factors) {
    TileLayout layout(contraction, tiling, factor);
    arrays.push_back({factor.axis == kRows ? "row tiles" : "column tiles",
                      contraction.element, layout.size * tiling.stages,
                      layout.alignment});
  }
  return arrays;
}

SharedArray tile::getBarrierArray(const Contraction &contraction,
                                  const Tiling &tiling) {
  return {"mbarriers", IntegerType::get(contraction.element.getContext(), 64),
          tiling.stages * (tiling.isSpecialized() ? 2 : 1)};
}

ResultLayout::ResultLayout(const Contraction &contraction, const Tiling &tiling)
    : bands(tiling.warpRows / kBandRows),
      // An mma's results are stored four rows of eight at a time.
      pitch(tiling.columns + (contraction.usesTensorCores ? 8 : 0)),
      swapsPairs(!contraction.usesTensorCores &&
                 getElementSize(contraction.element) == 4) {
  // It takes the bytes that the factors' tiles have left, and no more.
  int64_t freed = 0;
  for (const SharedArray &tiles : getFactorArrays(contraction, tiling))
    freed += tiles.size * getElementSize(tiles.element);
  Type type = contraction.combiner.type;
  int64_t bandSize = tiling.getBandSetRows() * pitch;
  while (bands > 1 && bands * bandSize * getElementSize(type) > freed)
    bands /= 2;
  array = {"result tile", type, bands * bandSize};
}
