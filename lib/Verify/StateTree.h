//===- StateTree.h - Facts about byte ranges, cheap to copy -----*- C++ -*-===//
//
// A state holds some flags for each of a fixed row of cells, and each cell
// belongs to a range of bytes. States are immutable binary trees that share
// their subtrees, so every point of a program can have its own: changing a cell
// costs O(log n), and joining two states costs about as much as they differ.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_VERIFY_STATETREE_H
#define MEMPLAN_VERIFY_STATETREE_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

#include <vector>

namespace memplan {

/// A state's root. In the default one, no cell has a flag.
using State = uint32_t;

/// A range's place among all ranges in order of their starts, and how many of
/// them start before it ends. That is enough to tell which ranges overlap.
struct RankedRange {
  unsigned rank = 0, reach = 0;

  bool overlaps(RankedRange other) const {
    return rank < other.reach && other.rank < reach;
  }
};

class StateTree {
public:
  struct Cell {
    uint32_t flags = 0;
    /// Says who set a flag. Zero for nobody; a join keeps the first.
    uint32_t cause = 0;

    bool operator==(const Cell &) const = default;
  };

  /// `ranges` has one entry for each cell, in order of rank. A search finds a
  /// cell that has the flag `shown` and not the flag `hidden`.
  StateTree(std::vector<RankedRange> ranges, uint32_t shown, uint32_t hidden);

  Cell get(State state, unsigned cell) const;
  [[nodiscard]] State set(State state, unsigned cell, Cell value);

  /// The flags of both. It is `lhs` itself if `rhs` adds none.
  State join(State lhs, State rhs) { return join(lhs, rhs, height); }

  /// The shown cells whose ranges overlap `range`.
  llvm::SmallVector<unsigned> find(State state, RankedRange range) const;
  llvm::SmallVector<unsigned> findAll(State state) const {
    return find(state, {0, ~0U});
  }

private:
  /// A leaf keeps its cell's flags and cause in place of children.
  struct Node {
    uint32_t left = 0, right = 0;
    /// The largest reach of the shown cells below.
    unsigned reach = 0;
  };

  State addLeaf(Cell value, unsigned reach);
  State addBranch(State left, State right);
  State set(State state, unsigned level, unsigned cell, Cell value);
  State join(State lhs, State rhs, unsigned level);
  State joinLeaves(State lhs, State rhs);
  void find(State state, unsigned level, unsigned first, RankedRange range,
            llvm::SmallVectorImpl<unsigned> &found) const;

  std::vector<RankedRange> ranges;
  uint32_t shown, hidden;
  unsigned height;
  std::vector<Node> nodes = {Node()};
  llvm::DenseMap<std::pair<State, State>, State> joins;
};

} // namespace memplan

#endif // MEMPLAN_VERIFY_STATETREE_H
