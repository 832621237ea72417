//===- CSV.h - Problems and solutions as CSV --------------------*- C++ -*-===//
//
// The format is minimalloc's, with two more optional columns for what it
// cannot say: `end_limit` and `conflicts`. docs/solver.md describes it. The
// granule, the base and the capacity are not part of a file.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_SOLVER_CSV_H
#define MEMPLAN_SOLVER_CSV_H

#include "memplan/Range/Kind.h"
#include "memplan/Solver/Solver.h"

#include <string_view>
#include <variant>

namespace memplan::solver {

struct CSVError {
  /// Both count from 1.
  size_t line = 1;
  size_t column = 1;
  /// Set where a number breaks the range rule.
  std::optional<Kind> kind;
  std::string message;
};

/// Reads a problem that `checkProblem` accepts. The names of columns that mean
/// nothing to it are put in `ignoredColumns`.
std::variant<Problem, CSVError>
readCSV(std::string_view text,
        std::vector<std::string> *ignoredColumns = nullptr);

/// Writes a problem, or with `offsets` its solution. Ids should be unique.
std::string writeCSV(const Problem &problem,
                     std::span<const int64_t> offsets = {});

} // namespace memplan::solver

#endif // MEMPLAN_SOLVER_CSV_H
