//===- Layers.h - Search as little of a plan as will do ---------*- C++ -*-===//

#ifndef MEMPLAN_SOLVER_LAYERS_H
#define MEMPLAN_SOLVER_LAYERS_H

#include "Solver/Search.h"

namespace memplan::solver {

/// Like `search`, but starts from a plan and keeps what it can of it, so that
/// it also works on instances that are too large to search whole. The outcome
/// always has offsets, which are at least as good as the plan's.
Outcome searchLayers(const Instance &instance, const Plan &plan,
                     const Query &query, Budget &budget);

} // namespace memplan::solver

#endif // MEMPLAN_SOLVER_LAYERS_H
