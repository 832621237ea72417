//===- Team.h - Threads that share one reduction ----------------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_TILE_KERNELS_TEAM_H
#define MEMPLAN_BACKEND_CUDA_TILE_KERNELS_TEAM_H

#include "Backend/CUDA/Tile/Emit/Evaluator.h"

namespace memplan::tile {

/// `size` threads, `spacing` apart. Both are powers of two, and `spacing` is at
/// most a warp. A block is a whole number of teams.
struct Team {
  int64_t size = 1;
  int64_t spacing = 1;

  /// A thread's place in its team, and its team's place in the block.
  Index getMember(Index thread) const { return thread / spacing % size; }
  Index getTeam(Index thread) const {
    return thread / (spacing * size) * spacing + thread % spacing;
  }

  /// `count` partial results for each combiner, before any term.
  static Values getIdentities(Kernel &kernel,
                              llvm::ArrayRef<Combiner> combiners,
                              int64_t count);

  /// Gives every member the totals of the members' `partials`: by shuffles
  /// within a warp, and through shared memory between warps. The whole block
  /// must take part.
  Values total(Kernel &kernel, llvm::ArrayRef<Combiner> combiners,
               Values partials) const;
};

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_KERNELS_TEAM_H
