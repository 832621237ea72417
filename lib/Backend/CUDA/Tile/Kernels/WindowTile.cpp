//===- WindowTile.cpp - A tile with no bank conflicts ---------------------===//

#include "Backend/CUDA/Tile/Kernels/WindowTile.h"

#include "Backend/CUDA/Tile/Emit/DeviceBuilder.h"
#include "memplan/Range/Range.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

static constexpr int64_t kBankRowBytes = 128;

WindowTile::WindowTile(ArrayRef<Dimension> dimensions, int64_t elementBytes,
                       int64_t width)
    : width(width) {
  int64_t row = std::max(kBankRowBytes / elementBytes, width), step = 0;
  for (auto [extent, group, apart] : llvm::reverse(dimensions)) {
    int64_t span = (CheckedInt(size) * group).valueOr(0) % row, padding = 0;
    if (apart != 0 && step == 0)
      step = apart == 1 ? (span / width | 1) * width : width;
    if (apart % kWarpThreads != 0)
      padding = llvm::mod(step * apart - span, row);
    levels.insert(levels.begin(), {extent, group, size, padding});
    size = (CheckedInt(size) * extent + (extent - 1) / group * padding)
               .valueOr(kMaxBytes);
  }
}

Index WindowTile::getOffset(ArrayRef<Index> indices) const {
  Index offset;
  for (auto [index, level] : llvm::zip(indices, levels)) {
    offset = offset + index * level.pitch;
    if (level.padding != 0)
      offset = offset + index / level.group * level.padding;
  }
  return offset;
}

SmallVector<Index> WindowTile::getIndices(Index offset) const {
  SmallVector<Index> indices;
  for (auto [extent, group, pitch, padding] : levels) {
    Index first;
    if (padding != 0) {
      first = offset / (group * pitch + padding) * group;
      offset = (offset % (group * pitch + padding)).min(group * pitch - width);
    }
    indices.push_back(first + offset / pitch);
    offset = offset % pitch;
  }
  return indices;
}
