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
    : isSwizzled(contraction.usesTensorCores),
      isDepthInner(isSwizzled && factor.runsAlongDepth) {
  int64_t extent = tiling.getExtent(factor);
  lines = isDepthInner ? extent : tiling.depth;
  if (isSwizzled) {
    pitch = std::min(isDepthInner ? tiling.depth : extent, kLine);
    size = extent * tiling.depth;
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
  // TMA swizzles by the address itself, and not by the offset in a tile.
  int64_t alignment = tiling.usesTensorMaps ? 2 * kPeriod : kVectorBytes;
  SmallVector<SharedArray> arrays;
  for (const Factor &factor : contraction.factors)
    arrays.push_back(
        {factor.axis == kRows ? "row tiles" : "column tiles",
         contraction.element,
         TileLayout(contraction, tiling, factor).size * tiling.stages,
         alignment});
  return arrays;
}

SharedArray tile::getBarrierArray(const Contraction &contraction,
                                  const Tiling &tiling) {
  return {"mbarriers", IntegerType::get(contraction.element.getContext(), 64),
          tiling.stages};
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
