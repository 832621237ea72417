//===- WindowTile.h - A tile with no bank conflicts -------------*- C++ -*-===//
//
//
// Threads that are neighbours along a dimension read elements that are a group
// apart. After each group comes as much padding as puts the next thread an odd
// number of banks on, so that those of a warp are all in different ones.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_BACKEND_CUDA_TILE_KERNELS_WINDOWTILE_H
#define MEMPLAN_BACKEND_CUDA_TILE_KERNELS_WINDOWTILE_H

#include "Backend/CUDA/Tile/Emit/Index.h"

namespace memplan::tile {

class WindowTile {
public:
  struct Dimension {
    int64_t extent;
    /// Threads whose numbers differ by `apart` are `group` indices apart. If
    /// `apart` is zero, there is no such rule.
    int64_t group = 1, apart = 0;
  };

  /// A thread reads `width` elements at once.
  WindowTile(llvm::ArrayRef<Dimension> dimensions, int64_t elementBytes,
             int64_t width);

  int64_t getSize() const { return size; }
  /// Offsets add up, where one set of indices is of whole groups.
  Index getOffset(llvm::ArrayRef<Index> indices) const;
  /// The inverse. Padding repeats an element that is near.
  llvm::SmallVector<Index> getIndices(Index offset) const;

private:
  struct Level {
    int64_t extent, group, pitch, padding;
  };

  llvm::SmallVector<Level> levels;
  int64_t width, size = 1;
};

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_KERNELS_WINDOWTILE_H
