//===- Search.h - An exact search for a plan within a target ----*- C++ -*-===//

#ifndef MEMPLAN_SOLVER_SEARCH_H
#define MEMPLAN_SOLVER_SEARCH_H

#include "Solver/Budget.h"
#include "Solver/Instance.h"

namespace memplan::solver {

/// The search adds a few sizes, steps and offsets without checking, so they and
/// the load of every section must be at most this.
inline constexpr int64_t kMaxSearchBytes = int64_t(1) << 60;

struct Outcome {
  Status status = Status::EffortExhausted;
  /// When solved.
  std::vector<int64_t> offsets;
  /// When infeasible: items that are so by themselves.
  std::vector<Index> core;
};

/// What to search for.
struct Query {
  /// The highest peak to accept.
  int64_t target;
  /// Each attempt makes different choices.
  int attempt;
  Techniques techniques;
};

/// Finds a plan that keeps every constraint, or proves that there is none, or
/// exhausts the budget.
Outcome search(const Instance &instance, const Query &query, Budget &budget);

} // namespace memplan::solver

#endif // MEMPLAN_SOLVER_SEARCH_H
