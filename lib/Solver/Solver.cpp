//===- Solver.cpp - Solve a problem, and explain a failure ----------------===//

#include "Solver/Planner.h"

using namespace memplan;
using namespace memplan::solver;

/// For each attempt to do without one buffer of a core, and for all of them.
static constexpr int64_t kWorkPerDeletion = 10'000'000;
static constexpr int64_t kCoreWork = 200'000'000;

/// The problem that has only the `chosen` buffers, which are in rising order.
static Problem selectBuffers(const Problem &problem,
                             std::span<const size_t> chosen) {
  Problem part{.granule = problem.granule,
               .base = problem.base,
               .capacity = problem.capacity};
  for (size_t buffer : chosen)
    part.buffers.push_back(problem.buffers[buffer]);
  for (auto [first, second] : problem.conflicts) {
    auto firstAt = std::ranges::equal_range(chosen, first);
    auto secondAt = std::ranges::equal_range(chosen, second);
    if (!firstAt.empty() && !secondAt.empty())
      part.conflicts.emplace_back(firstAt.begin() - chosen.begin(),
                                  secondAt.begin() - chosen.begin());
  }
  return part;
}

/// Drops each buffer, from the smallest up, if the rest still cannot fit.
static void shrinkCore(const Problem &problem, const Options &options,
                       Solution &solution) {
  Budget budget(kCoreWork, [&] {
    return !options.onProgress ||
           options.onProgress({solution.peak, solution.lowerBound, 1});
  });
  std::vector<size_t> &core = solution.core, candidates = core;
  std::ranges::sort(candidates, {}, [&](size_t buffer) {
    return std::pair(problem.buffers[buffer].size, buffer);
  });
  Options quiet{.techniques = options.techniques};
  for (size_t candidate : candidates) {
    if (core.size() == 1 || budget.isExhausted())
      return;
    std::vector<size_t> rest = core;
    if (std::erase(rest, candidate) == 0)
      continue;
    Problem part = selectBuffers(problem, rest);
    budget.charge(20 * problem.conflicts.size());
    std::vector<size_t> smaller =
        Planner(part, quiet).findCore(kWorkPerDeletion, budget);
    for (size_t &buffer : smaller)
      buffer = rest[buffer];
    if (!smaller.empty())
      core = std::move(smaller);
  }
}

Solution solver::solve(const Problem &problem, const Options &options) {
  if (checkProblem(problem))
    return {Status::Invalid, std::vector<int64_t>(problem.buffers.size())};
  Solution solution = Planner(problem, options).solve();
  if (solution.status == Status::Infeasible && options.effort != Effort::Fast)
    shrinkCore(problem, options, solution);
  return solution;
}
