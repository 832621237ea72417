//===- Allocator.h - A transactional pool allocator -------------*- C++ -*-===//

#ifndef MEMPLAN_RANGE_ALLOCATOR_H
#define MEMPLAN_RANGE_ALLOCATOR_H

#include "memplan/Range/Range.h"

#include <map>

namespace memplan {

/// Hands out ranges of one pool, first fit, each checked by the range rule.
/// A refused request leaves it exactly as it was.
class Allocator {
public:
  class Trial;

  /// The first `floor` bytes belong to an earlier stage and are never used.
  explicit Allocator(const PoolRules &rules, int64_t floor = 0)
      : rules(rules), top(floor), peak(floor) {}

  RangeResult allocate(Request request);

  /// Makes a range available again. Returns false if it is not allocated.
  bool release(const Range &range);

  const PoolRules &getRules() const { return rules; }
  /// The end of the highest range in use.
  int64_t getTop() const { return top; }
  /// The highest that the top has been.
  int64_t getPeak() const { return peak; }

  /// Compares the free list, the top, the map and the peak.
  bool operator==(const Allocator &) const = default;

private:
  void take(const Range &range);

  PoolRules rules;
  /// Both map an offset to an end. Holes are below the top and never adjacent.
  std::map<int64_t, int64_t> holes, allocated;
  int64_t top;
  int64_t peak;
};

/// Rolls its allocator back when it goes out of scope, unless committed.
/// Trials nest.
class Allocator::Trial {
public:
  explicit Trial(Allocator &allocator)
      : allocator(allocator), saved(allocator) {}
  Trial(const Trial &) = delete;
  Trial &operator=(const Trial &) = delete;
  ~Trial() {
    if (saved)
      allocator = std::move(*saved);
  }

  void commit() { saved.reset(); }

private:
  Allocator &allocator;
  std::optional<Allocator> saved;
};

} // namespace memplan

#endif // MEMPLAN_RANGE_ALLOCATOR_H
