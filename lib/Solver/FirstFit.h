//===- FirstFit.h - Put each item in the lowest hole ------------*- C++ -*-===//

#ifndef MEMPLAN_SOLVER_FIRSTFIT_H
#define MEMPLAN_SOLVER_FIRSTFIT_H

#include "Solver/Budget.h"
#include "Solver/Instance.h"

namespace memplan::solver {

/// Gives each item in turn the lowest offset at which it fits, from its entry
/// in `floors` on if there are any. It keeps every constraint but `latest`.
std::vector<int64_t> placeFirstFit(const Instance &instance,
                                   std::span<const Index> order, Budget &budget,
                                   std::span<const int64_t> floors = {});

} // namespace memplan::solver

#endif // MEMPLAN_SOLVER_FIRSTFIT_H
