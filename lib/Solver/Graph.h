//===- Graph.h - Which items meet, spelled out ------------------*- C++ -*-===//

#ifndef MEMPLAN_SOLVER_GRAPH_H
#define MEMPLAN_SOLVER_GRAPH_H

#include "Solver/Instance.h"

namespace memplan::solver {

/// Items that are live together, and must all end at or below `ceiling`.
struct Clique {
  std::vector<Index> items;
  /// What each of the items occupies.
  std::vector<int64_t> bytes;
  int64_t ceiling = 0;
};

/// What a search for a plan within `target` looks up. It can be quadratic in
/// the number of items, so `measure` an instance first.
struct Graph {
  Graph(const Instance &instance, int64_t target);

  /// The number of entries that the graph of an instance would have.
  static int64_t measure(const Instance &instance);

  /// The items that each one may not overlap.
  Lists<Index> neighbours;
  /// The highest end, with padding, that each item may have.
  std::vector<int64_t> ceilings;
  /// Tiers of one clique for each section. The first tier holds every item, and
  /// each later one those under a lower end limit.
  std::vector<Clique> cliques;
  /// How many tiers each item is in.
  std::vector<Index> tierCounts;
};

} // namespace memplan::solver

#endif // MEMPLAN_SOLVER_GRAPH_H
