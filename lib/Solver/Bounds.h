//===- Bounds.h - Peaks that no plan can go below ---------------*- C++ -*-===//

#ifndef MEMPLAN_SOLVER_BOUNDS_H
#define MEMPLAN_SOLVER_BOUNDS_H

#include "Solver/Instance.h"

namespace memplan::solver {

/// What the items of one section need, of those aligned to `alignment`.
struct Bound {
  /// Exact, even where it passes 2^63 - 1.
  __int128 bytes = 0;
  Index section = 0;
  int64_t alignment = 1;
};

/// The most bytes live at once.
int64_t getLiveBound(const Problem &problem);

/// The highest bound of any section. With `countPadding` it allows for the
/// bytes that alignments waste.
Bound findBound(const Instance &instance, bool countPadding);

/// As few of the items behind `bound` as need more than `limit` by themselves.
std::vector<Index> explainBound(const Instance &instance, const Bound &bound,
                                int64_t limit);

/// Items that must all be apart because of their partners, with as many bytes
/// as a short greedy search finds. Empty if no item has a partner.
std::vector<Index> findConflictingItems(const Instance &instance);

/// The least that items need if they must all be apart.
int64_t getStackedPeak(const Instance &instance, std::span<const Index> items);

/// The lowest peak above `peak` at which some item can end.
int64_t getNextPeak(const Instance &instance, int64_t peak);

} // namespace memplan::solver

#endif // MEMPLAN_SOLVER_BOUNDS_H
