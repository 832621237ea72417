//===- Sections.h - Figures for each section of time ------------*- C++ -*-===//

#ifndef MEMPLAN_SOLVER_SECTIONS_H
#define MEMPLAN_SOLVER_SECTIONS_H

#include "Solver/Instance.h"

namespace memplan::solver {

/// A height for each section, which starts at zero and only rises.
class Heights {
public:
  explicit Heights(Index count) : count(count), tree(2 * count) {}

  /// Makes the sections of `piece` at least `height` high, in logarithmic time.
  void raise(const Piece &piece, int64_t height);

  std::vector<int64_t> take() &&;

private:
  Index count;
  std::vector<int64_t> tree;
};

/// The bytes that each section holds.
std::vector<int64_t> getLoads(const Instance &instance);

/// The highest byte in each section, of the items that start below `cut`.
std::vector<int64_t> getTops(const Instance &instance,
                             std::span<const int64_t> offsets,
                             int64_t cut = kMaxBytes);

/// For each item, the largest of the `values` of its sections.
std::vector<int64_t> getItemMaxima(const Instance &instance,
                                   std::span<const int64_t> values);

} // namespace memplan::solver

#endif // MEMPLAN_SOLVER_SECTIONS_H
