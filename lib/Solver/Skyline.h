//===- Skyline.h - Fill the valleys of a rising skyline ---------*- C++ -*-===//

#ifndef MEMPLAN_SOLVER_SKYLINE_H
#define MEMPLAN_SOLVER_SKYLINE_H

#include "Solver/Budget.h"
#include "Solver/Instance.h"

namespace memplan::solver {

/// Builds plans from the bottom up: each valley takes the first item of an
/// order that fits between its walls, or is levelled if none does. Its cost
/// does not depend on how many lifetimes overlap. It treats an item with gaps
/// as solid, and does not look at partners.
class Skyline {
public:
  explicit Skyline(const Instance &instance);

  std::vector<int64_t> place(std::span<const Index> order, Budget &budget);

private:
  /// A node of a k-d tree over the items' first and last sections. The tree on
  /// a range of nodes has its root in the middle.
  struct Node {
    Index first, last;
    /// The item's place in the order, or the item count once it is placed.
    Index rank;
    /// Of the unplaced items in the subtree.
    Index bestRank, latestFirst, earliestLast;
  };

  /// Sections that have one height.
  struct Ledge {
    Index first, last;
    int64_t height;
  };

  void summarize(Index begin, Index end);
  void summarizeAll(Index begin, Index end);
  void remove(Index begin, Index end, Index node);
  Index findBest(Index begin, Index end, const Ledge &valley, Index best);

  const Instance &instance;
  std::vector<Node> nodes;
  std::vector<Index> nodeOf;
  int64_t visits = 0;
};

} // namespace memplan::solver

#endif // MEMPLAN_SOLVER_SKYLINE_H
