//===- Solver.h - Offsets for buffers with lifetimes ------------*- C++ -*-===//
//
// A problem goes in and a solution comes out; no IR is involved. All ranges
// and lifetimes are half-open. Offsets, limits and peaks leave the base out.
// Effort is counted in work and not in seconds, so a problem has the same
// solution on every machine.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_SOLVER_SOLVER_H
#define MEMPLAN_SOLVER_SOLVER_H

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace memplan::solver {

/// A stretch of a lifetime in which only the bytes `keptBegin` to `keptEnd` of
/// the buffer stay occupied: by default, none.
struct Gap {
  int64_t lower = 0;
  int64_t upper = 0;
  int64_t keptBegin = 0;
  int64_t keptEnd = 0;

  bool operator==(const Gap &) const = default;
};

struct Buffer {
  std::string id;
  /// The buffer is live from `lower` until just before `upper`.
  int64_t lower = 0;
  int64_t upper = 0;
  int64_t size = 0;
  /// Any positive number. It constrains the start and does not round the size.
  int64_t alignment = 1;
  /// An offset that the buffer must have.
  std::optional<int64_t> offset;
  /// An offset worth trying, such as that of an earlier plan.
  std::optional<int64_t> hint;
  /// The largest exclusive end offset, as when a narrow descriptor holds it.
  std::optional<int64_t> endLimit;
  /// Within the lifetime, in order and disjoint.
  std::vector<Gap> gaps;

  bool operator==(const Buffer &) const = default;
};

/// The most buffers and gaps that a problem may have, together.
inline constexpr size_t kMaxBuffers = 20'000'000;

struct Problem {
  std::vector<Buffer> buffers;
  /// Indices of buffers that must not share bytes, whatever their lifetimes.
  std::vector<std::pair<size_t, size_t>> conflicts;
  /// Sizes round up to the granule, and `base + offset` is a multiple of it and
  /// of the buffer's alignment.
  int64_t granule = 1;
  int64_t base = 0;
  std::optional<int64_t> capacity;

  bool operator==(const Problem &) const = default;
};

enum class Effort : uint8_t { Fast, Default, Max };

/// Where a running solve stands.
struct Progress {
  int64_t peak = 0;
  int64_t lowerBound = 0;
  /// The share of the effort that is spent, from 0 to 1.
  double spent = 0;
};

/// Each technique can be turned off, to test or measure the others.
struct Techniques {
  /// Try several greedy orders and not just one.
  bool greedyOrders = true;
  /// Raise the lower bound by the padding that alignments force.
  bool alignedBound = true;
  /// Search exactly, for a better plan or the proof that there is none.
  bool search = true;
  /// Search parts that do not meet one by one.
  bool decomposition = true;
  /// Skip choices of the search that another choice does at least as well as.
  bool dominance = true;
  /// Improve a plan around its peak, by reordering and by searching its top.
  bool improvement = true;
};

struct Options {
  Effort effort = Effort::Default;
  /// Stop at the first plan within the capacity, and minimise no further.
  bool stopAtCapacity = false;
  /// More than one makes long searches faster, and never changes the solution.
  unsigned threads = 1;
  /// Called now and then, on the calling thread, once there is a plan.
  /// Returning false ends the solve with the best plan so far.
  std::function<bool(const Progress &)> onProgress;
  Techniques techniques;
};

enum class Status : uint8_t {
  /// The offsets meet every constraint.
  Solved,
  /// It is proven that no offsets do.
  Infeasible,
  /// None were found before the effort ran out or the solve was cancelled.
  EffortExhausted,
  /// The problem breaks a rule that `checkProblem` names.
  Invalid,
};

struct Solution {
  Status status = Status::Solved;
  /// One for each buffer, whatever the status. Where a capacity, an end limit
  /// or a fixed offset is missed, this is the best placement found that has no
  /// overlap, so that the range rule can say by how much. Offsets and figures
  /// that overflow stop at 2^63 - 1.
  std::vector<int64_t> offsets;
  /// The highest end, with sizes rounded up to the granule.
  int64_t peak = 0;
  /// The most bytes live at once.
  int64_t liveBound = 0;
  /// No legal placement has a lower peak. At least `liveBound`.
  int64_t lowerBound = 0;
  /// The problem is solved, and its peak is the lower bound.
  bool optimal = false;
  /// When infeasible, the indices of a few buffers that cannot fit together.
  std::vector<size_t> core;
};

/// Places every buffer, with as low a peak as the effort can find.
Solution solve(const Problem &problem, const Options &options = {});

/// Says what is wrong with a problem, such as a negative size, if anything is.
std::optional<std::string> checkProblem(const Problem &problem);

/// Says which constraint the offsets break, if any. It shares no logic with
/// `solve`.
std::optional<std::string> validate(const Problem &problem,
                                    std::span<const int64_t> offsets);

} // namespace memplan::solver

#endif // MEMPLAN_SOLVER_SOLVER_H
