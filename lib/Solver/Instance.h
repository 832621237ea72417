//===- Instance.h - A problem in the solver's own terms ---------*- C++ -*-===//
//
// Time is cut into sections, each a largest set of buffers that are live
// together. The granule, the base, fixed offsets and end limits all turn into
// one rule: an item starts at `release + k * step`, and no higher than
// `latest`.
//
//   address
//      ^   +-----+       +----+     A buffer with a gap that keeps its middle
//      |   |     +-------+    |     bytes is an item of three pieces.
//      |   |     +-------+    |
//      |   +-----+       +----+
//      +------------------------> sections
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_SOLVER_INSTANCE_H
#define MEMPLAN_SOLVER_INSTANCE_H

#include "memplan/Range/CheckedInt.h"
#include "memplan/Solver/Solver.h"

#include <algorithm>
#include <numeric>

namespace memplan::solver {

/// The position of an item or a section.
using Index = int32_t;

/// Adds sizes or offsets, and stops at 2^63 - 1.
inline int64_t addBytes(int64_t lhs, int64_t rhs) {
  return (CheckedInt(lhs) + rhs).valueOr(kMaxBytes);
}

/// A list for each index, all in one array.
template <typename T>
class Lists {
public:
  /// Adds to the list that is being built.
  void append(const T &value) { values.push_back(value); }
  void finishList() { starts.push_back(values.size()); }

  std::span<const T> operator[](Index index) const {
    return {values.data() + starts[index], values.data() + starts[index + 1]};
  }
  std::span<T> getAll() { return values; }
  std::span<const T> getAll() const { return values; }

private:
  std::vector<size_t> starts = {0};
  std::vector<T> values;
};

/// The bytes `begin` to `end` of an item, in the sections `first` to `last`.
/// Both ranges are half-open, and neither is empty.
struct Piece {
  Index first, last;
  int64_t begin, end;
};

/// A buffer that has bytes.
struct Item {
  /// Its index in the problem or instance that it was made from.
  size_t source = 0;
  /// Includes the `padding`: the bytes up to the next multiple of the unit,
  /// which no other item can use, but which do not count toward the peak.
  int64_t size = 0;
  int64_t padding = 0;
  int64_t release = 0;
  int64_t step = 1;
  int64_t latest = kMaxBytes;
  /// The sections from its first piece to its last.
  Index first = 0, last = 0;

  Index getWidth() const { return last - first; }
  int64_t getEnd(int64_t offset) const {
    return addBytes(offset, size - padding);
  }

  /// The lowest offset from `floor` on that the release and the step allow.
  int64_t alignUp(int64_t floor) const {
    if (floor <= release)
      return release;
    return (CheckedInt(floor - release).roundedUpTo(step) + release)
        .valueOr(kMaxBytes);
  }
};

struct Instance {
  std::vector<Item> items;
  /// At least one for each item, in order of time.
  Lists<Piece> pieces;
  /// The items that each one conflicts with, whatever their lifetimes.
  Lists<Index> partners;
  Index sectionCount = 0;
  /// Divides every size and step, and the distance between any two releases.
  int64_t unit = 1;
  /// Some piece is less than its whole item.
  bool hasWindows = false;

  Index size() const { return items.size(); }
};

/// An offset for each item. Items never overlap, but may start too high.
struct Plan {
  Plan(const Instance &instance, std::vector<int64_t> offsets);

  bool isBetterThan(const Plan &other) const {
    return std::pair(excess, peak) < std::pair(other.excess, other.peak);
  }

  std::vector<int64_t> offsets;
  int64_t peak = 0;
  /// The sum of the distances by which items start above their `latest`.
  int64_t excess = 0;
};

/// The largest peak that the capacity, the base and the end limits allow.
int64_t getPeakLimit(const Problem &problem);

/// The size and the offsets that one buffer may have, were it alone. `latest`
/// is below `release` where it may have none.
Item makeItem(const Problem &problem, size_t buffer, int64_t peakLimit);

/// Restates a problem that `checkProblem` accepts, less its empty buffers.
Instance makeInstance(const Problem &problem);

/// The instance that has only the `chosen` items, which are in rising order.
Instance selectItems(const Instance &instance, std::span<const Index> chosen);

/// The indices below `count`, from the largest key to the smallest.
template <typename GetKey>
std::vector<Index> sortDescending(Index count, GetKey getKey) {
  std::vector<std::pair<decltype(getKey(0)), Index>> keyed(count);
  for (Index index = 0; index < count; ++index)
    keyed[index] = {getKey(index), -index};
  std::sort(keyed.rbegin(), keyed.rend());
  std::vector<Index> order(count);
  for (Index rank = 0; rank < count; ++rank)
    order[rank] = -keyed[rank].second;
  return order;
}

} // namespace memplan::solver

#endif // MEMPLAN_SOLVER_INSTANCE_H
