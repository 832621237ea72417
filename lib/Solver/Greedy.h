//===- Greedy.h - Plans made in one pass over an order ----------*- C++ -*-===//

#ifndef MEMPLAN_SOLVER_GREEDY_H
#define MEMPLAN_SOLVER_GREEDY_H

#include "Solver/Skyline.h"

namespace memplan::solver {

/// Makes plans without backtracking. Fixed items always go first, and then
/// those with the lowest limits.
class Greedy {
public:
  static constexpr int kOrderCount = 9;

  explicit Greedy(const Instance &instance);

  /// Follows one of the standard orders, which start with the most useful.
  Plan placeInOrder(int order, Budget &budget);

  /// Places the items that have a hint first, from the lowest hint up: at their
  /// hints where they fit, or with `compact` as low as they go.
  Plan placeByHints(std::span<const std::optional<int64_t>> hints, bool compact,
                    Budget &budget);

  /// Places first the items that cover the most weight, and then adds weight to
  /// the sections that came out above `goal`. Over some calls, waste moves from
  /// around the peak to where there is room for it.
  Plan placeByWeights(int64_t goal, Budget &budget);

private:
  /// Larger keys go first.
  using Key = std::pair<double, double>;
  using GetKey = std::function<Key(Index, const Item &)>;

  std::vector<Index> sortItems(const GetKey &getKey, Budget &budget) const;
  Plan runSkyline(const GetKey &getKey, Budget &budget);
  Plan runFirstFit(const GetKey &getKey, Budget &budget,
                   std::span<const int64_t> floors = {});

  const Instance &instance;
  Skyline skyline;
  /// For each item, the load of its fullest section.
  std::vector<int64_t> crowding;
  std::vector<double> weights;
  /// The skyline's own offsets are illegal or wasteful, and only give an order.
  bool needsFirstFit;
};

} // namespace memplan::solver

#endif // MEMPLAN_SOLVER_GREEDY_H
