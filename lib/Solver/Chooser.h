//===- Chooser.h - Which item the search places next ------------*- C++ -*-===//

#ifndef MEMPLAN_SOLVER_CHOOSER_H
#define MEMPLAN_SOLVER_CHOOSER_H

#include "Solver/State.h"

#include <random>

namespace memplan::solver {

/// Works where the search failed last, so that the hard parts of a problem are
/// settled before the easy ones constrain them.
class Chooser {
public:
  /// Each `attempt` makes different choices.
  Chooser(const Instance &instance, const Graph &graph, int attempt,
          Budget &budget);

  /// An unplaced item that has no unplaced neighbour with a lower floor.
  Index choose(const State &state);

  /// Makes a section the first to be worked on.
  void blame(Index section);
  /// To be called when items have become unplaced.
  void rewind() { cursor = 0; }
  /// Moves on to another order of preference among items.
  void reorder();

private:
  const Instance &instance;
  const Graph &graph;
  Budget &budget;
  /// The last to be blamed come first. Those before `cursor` are all placed.
  std::vector<Index> sections;
  size_t cursor = 0;
  /// For each item, how full its fullest section is, from 0 to 1.
  std::vector<double> fullness;
  /// Of items with one floor, that with the lowest rank is placed first.
  std::vector<Index> ranks;
  int round;
  std::minstd_rand random;
};

} // namespace memplan::solver

#endif // MEMPLAN_SOLVER_CHOOSER_H
