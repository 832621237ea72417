//===- Planner.h - Spend a budget on the best plan --------------*- C++ -*-===//

#ifndef MEMPLAN_SOLVER_PLANNER_H
#define MEMPLAN_SOLVER_PLANNER_H

#include "Solver/Greedy.h"
#include "Solver/Search.h"

namespace memplan::solver {

/// Closes the gap between the best plan and the lower bound from both sides.
class Planner {
public:
  /// The problem is one that `checkProblem` accepts.
  Planner(const Problem &problem, const Options &options);

  /// Plans with the work that the options' effort stands for.
  Solution solve();

  /// Looks only for a proof that the problem is infeasible, and returns its
  /// buffers. `parent` pays for the work.
  std::vector<size_t> findCore(int64_t work, Budget &parent);

private:
  void findBounds();
  void placeGreedily();
  void improve();
  void fit(int64_t work);
  void minimize(int64_t work);
  Status probe(int64_t target, int64_t work);
  Outcome searchTwice(const Query &query, int64_t work);
  void offer(Plan plan);
  void setCore(std::span<const Index> items);

  bool fits() const;
  bool isDone() const;
  bool canSearch() const;
  int64_t getGoal() const;
  int64_t getLoosestTarget() const;
  int64_t getWorkLimit() const;
  bool reportProgress() const;
  Solution getSolution() const;

  const Problem &problem;
  const Options &options;
  Instance instance;
  int64_t peakLimit;
  Greedy greedy;
  Budget budget;
  std::optional<Plan> best;
  int64_t lowerBound = 0;
  /// Not empty once the problem is proven infeasible.
  std::vector<size_t> core;
  int attemptCount = 0;
};

} // namespace memplan::solver

#endif // MEMPLAN_SOLVER_PLANNER_H
