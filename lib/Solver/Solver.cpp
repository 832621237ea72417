//===- Solver.cpp - Greedy placement, largest buffer first ----------------===//

#include "memplan/Solver/Solver.h"
#include "memplan/Range/CheckedInt.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

using namespace memplan;
using namespace memplan::solver;

Solution solver::solve(const Problem &problem, const Options &options) {
  const std::vector<Buffer> &buffers = problem.buffers;
  Solution solution{.offsets = std::vector<int64_t>(buffers.size())};
  if (checkProblem(problem)) {
    solution.status = Status::Invalid;
    return solution;
  }
  auto reserved = [&](size_t i) {
    return CheckedInt(buffers[i].size).roundedUpTo(problem.granule);
  };
  std::set conflicts(problem.conflicts.begin(), problem.conflicts.end());
  std::vector<size_t> order(buffers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) {
    return std::tuple(!buffers[i].offset,
                      buffers[i].endLimit.value_or(kMaxBytes),
                      -buffers[i].size);
  });
  std::multimap<int64_t, size_t> placed;
  std::map<int64_t, __int128> changes;
  for (size_t i : order) {
    const Buffer &buffer = buffers[i];
    int64_t unit =
        commonAlignment(buffer.alignment, problem.granule).valueOr(kMaxBytes);
    auto align = [&](CheckedInt floor) {
      return ((floor + problem.base).roundedUpTo(unit) + -problem.base)
          .valueOr(kMaxBytes);
    };
    int64_t at = align(0);
    for (auto [offset, j] : placed)
      if (((buffer.lower < buffers[j].upper &&
            buffers[j].lower < buffer.upper) ||
           conflicts.contains({i, j}) || conflicts.contains({j, i})) &&
          offset < (reserved(i) + at).valueOr(kMaxBytes))
        at = std::max(at, align(reserved(j) + offset));
    at = solution.offsets[i] = buffer.offset.value_or(at);
    placed.emplace(at, i);
    solution.peak =
        std::max(solution.peak, (reserved(i) + at).valueOr(kMaxBytes));
    if (buffer.gaps.empty()) {
      changes[buffer.lower] += reserved(i).valueOr(kMaxBytes);
      changes[buffer.upper] -= reserved(i).valueOr(kMaxBytes);
    }
  }
  __int128 load = 0;
  for (auto [time, change] : changes)
    solution.liveBound =
        std::clamp<__int128>(load += change, solution.liveBound, kMaxBytes);
  solution.lowerBound = solution.liveBound;
  if (validate(problem, solution.offsets))
    solution.status = Status::EffortExhausted;
  solution.optimal =
      solution.status == Status::Solved && solution.peak == solution.lowerBound;
  return solution;
}
