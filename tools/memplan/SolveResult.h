//===- SolveResult.h - What to say about a solved problem -------*- C++ -*-===//

#ifndef MEMPLAN_TOOLS_SOLVERESULT_H
#define MEMPLAN_TOOLS_SOLVERESULT_H

#include "memplan/Range/Range.h"
#include "memplan/Report.h"
#include "memplan/Solver/Solver.h"

namespace memplan::tool {

struct SolveFailure {
  std::string error;
  std::vector<std::string> notes;
};

struct SolveResult {
  /// Checks the solution by the range rule and the validator, and explains the
  /// first fault.
  std::optional<SolveFailure> findFailure() const;

  /// The solution as a report shows it.
  Plan toPlan() const;

  const solver::Problem &problem;
  const PoolRules &rules;
  solver::Solution solution;
  /// The solve was cut short by a timeout or an interrupt.
  bool wasStopped = false;
};

} // namespace memplan::tool

#endif // MEMPLAN_TOOLS_SOLVERESULT_H
