//===- SolveResult.h - What to say about a solved problem -------*- C++ -*-===//

#ifndef MEMPLAN_COMPILER_SOLVERESULT_H
#define MEMPLAN_COMPILER_SOLVERESULT_H

#include "memplan/Options.h"
#include "memplan/Range/Range.h"
#include "memplan/Report.h"
#include "memplan/Solver/Solver.h"

namespace memplan {

struct SolveFailure {
  std::string error;
  std::vector<std::string> notes;
};

/// The workspace's rules that `options` state.
PoolRules getRules(const PlanOptions &options);

struct SolveResult {
  /// Solves `problem` under the rules and with the effort of `options`.
  static SolveResult of(solver::Problem problem, const PlanOptions &options,
                        solver::Options how);

  /// Checks the solution by the range rule and the validator, and explains the
  /// first fault.
  std::optional<SolveFailure> findFailure() const;

  /// The solution as a report shows it.
  Plan toPlan() const;

  solver::Problem problem;
  PoolRules rules;
  solver::Solution solution;
  /// The solve was cut short by a timeout or an interrupt.
  bool wasStopped = false;
};

} // namespace memplan

#endif // MEMPLAN_COMPILER_SOLVERESULT_H
