//===- Sequence.h - Which values to compute again, and when -----*- C++ -*-===//
//
// A sequence lists runs of nodes, in which a node may stand several times. Each
// read takes the latest run of its input, and a run's value lives until its
// last read. Annealing inserts, removes and moves runs, for goals that fall
// step by step, so that one search gives the whole curve of memory against
// work.
//
// No IR is involved, and the same graph always gives the same answer.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_TRANSFORMS_SHRINK_SEQUENCE_H
#define MEMPLAN_TRANSFORMS_SHRINK_SEQUENCE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <vector>

namespace memplan::shrink {

/// Nodes are numbered in an order in which they can run.
struct Node {
  llvm::SmallVector<int, 4> inputs;
  int64_t bytes = 0;
  double time = 0, multiplyAdds = 0;
  /// Any other runs once, and keeps its order among the others.
  bool isRepeatable = false;
  /// The least and the most of those that may have run before this one.
  int earliest = 0, latest = INT32_MAX;
};

struct SequenceAim {
  /// A peak that is low enough. Zero asks for the lowest.
  int64_t goal = 0;
  /// The most that may be added.
  double time = 0, multiplyAdds = 0;
  /// Whether a value that is soon dead will only need a tile.
  bool tilesFollow = false;
};

struct Sequence {
  std::vector<int> runs;
  int64_t peak = 0;
  /// Beyond running each node once.
  double time = 0, multiplyAdds = 0;
};

/// Sequences with ever lower peaks, from the nodes' own order to the answer.
std::vector<Sequence> findSequences(llvm::ArrayRef<Node> nodes,
                                    const SequenceAim &aim);

} // namespace memplan::shrink

#endif // MEMPLAN_TRANSFORMS_SHRINK_SEQUENCE_H
