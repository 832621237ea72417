//===- Chooser.h - Which item the search places next ------------*- C++ -*-===//

#ifndef MEMPLAN_SOLVER_CHOOSER_H
#define MEMPLAN_SOLVER_CHOOSER_H

#include "Solver/State.h"

#include <random>

namespace memplan::solver {

/// Works where the search failed last, so that the hard parts of a problem are
/// settled before the easy ones constrain them. For half of its work it
/// prefers a section that has fewer choices, which costs more and suits tight
/// problems.
class Chooser {
public:
  /// Each `attempt` makes different choices.
  Chooser(const Instance &instance, const Graph &graph, int attempt,
          Budget &budget);

  /// An unplaced item that has no unplaced neighbour with a lower floor.
  Index choose(State &state);

  /// Makes a section the first to be worked on.
  void blame(Index section);
  /// To be called when items have become unplaced.
  void rewind() { cursor = 0; }
  /// Moves on to another order of preference among items.
  void reorder();

private:
  /// The unplaced items that have the lowest floor in a section.
  struct Opening {
    Index preferred = 0;
    /// Zero until they have been counted.
    Index count = 0;
  };

  Index findLowest(std::span<const Index> items, Index best,
                   std::span<const uint64_t> floors);
  const Opening &getOpening(Index section, const State &state);
  std::optional<Index> findMostConstrained(State &state);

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
  std::vector<Opening> openings;
  /// Whether this round looks for the section that has the fewest choices.
  bool isCareful = false;
  /// How much more work careful rounds have had than the others.
  int64_t carefulLead = 0;
  int64_t roundStart;
  int round;
  std::minstd_rand random;
};

} // namespace memplan::solver

#endif // MEMPLAN_SOLVER_CHOOSER_H
