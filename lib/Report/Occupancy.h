//===- Occupancy.h - What a pool's bytes are spent on -----------*- C++ -*-===//

#ifndef MEMPLAN_REPORT_OCCUPANCY_H
#define MEMPLAN_REPORT_OCCUPANCY_H

#include "memplan/Report.h"

namespace memplan {

/// The first step at which the most bytes are live.
struct BusiestStep {
  int64_t step = 0;
  /// With each size rounded up to the granule.
  int64_t bytes = 0;
};

BusiestStep findBusiestStep(const PlannedPool &pool);

/// The bytes between a pool's live bound and its peak, at its busiest step.
struct Excess {
  /// Lost to rounding and alignment.
  int64_t padding = 0;
  /// Free, but between buffers that cannot move.
  int64_t holes = 0;
  /// Owned by an earlier stage.
  int64_t reserved = 0;
};

Excess explainExcess(const PlannedPool &pool);

/// The pools whose peaks add up to the plan's workspace.
std::vector<const PlannedPool *> getWorkspacePools(const Plan &plan);

/// The sum over those pools.
Excess explainExcess(const Plan &plan);

/// A sum for showing. A failed plan's figures may overflow, and then stop at
/// 2^63 - 1.
int64_t addBytes(int64_t lhs, int64_t rhs);

} // namespace memplan

#endif // MEMPLAN_REPORT_OCCUPANCY_H
