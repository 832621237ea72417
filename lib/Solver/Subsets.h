//===- Subsets.h - Search as little of a plan as will do --------*- C++ -*-===//

#ifndef MEMPLAN_SOLVER_SUBSETS_H
#define MEMPLAN_SOLVER_SUBSETS_H

#include "Solver/Search.h"

namespace memplan::solver {

// Both are like `search`, but start from a plan, and give up on anything that
// would take too much memory. Their outcome always has offsets, which are at
// least as good as the plan's.

/// Searches each independent part that passes the target.
Outcome searchParts(const Instance &instance, const Plan &plan,
                    const Query &query, Budget &budget);

/// Searches growing sets of the items around the peak.
Outcome searchNearPeak(const Instance &instance, const Plan &plan,
                       const Query &query, Budget &budget);

} // namespace memplan::solver

#endif // MEMPLAN_SOLVER_SUBSETS_H
