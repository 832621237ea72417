//===- LiveBytes.h - The bytes that are live at each step -------*- C++ -*-===//

#ifndef MEMPLAN_ANALYSIS_MEMORY_LIVEBYTES_H
#define MEMPLAN_ANALYSIS_MEMORY_LIVEBYTES_H

#include <cstdint>
#include <vector>

namespace memplan {

/// A number for each step, at first zero. Both operations take half-open runs
/// of steps, and logarithmic time.
class LiveBytes {
public:
  explicit LiveBytes(int size = 0) : size(size), nodes(4 * size_t(size)) {}

  void add(int begin, int end, int64_t bytes);
  /// Zero for an empty run.
  int64_t getPeak(int begin, int end) const;
  int64_t getPeak() const { return getPeak(0, size); }

private:
  /// A node of the segment tree, and the steps that it stands for.
  struct Span {
    int node, begin, end;
    Span left() const { return {2 * node, begin, (begin + end) / 2}; }
    Span right() const { return {2 * node + 1, (begin + end) / 2, end}; }
  };
  struct Node {
    /// What was added to all of its steps, and the peak with that included.
    int64_t added = 0, peak = 0;
  };

  void add(Span span, int begin, int end, int64_t bytes);
  int64_t getPeak(Span span, int begin, int end) const;

  int size;
  std::vector<Node> nodes;
};

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_MEMORY_LIVEBYTES_H
