//===- Occupancy.h - What a pool's bytes are spent on -----------*- C++ -*-===//

#ifndef MEMPLAN_REPORT_OCCUPANCY_H
#define MEMPLAN_REPORT_OCCUPANCY_H

#include "memplan/Report.h"
#include "llvm/ADT/ArrayRef.h"

namespace memplan {

/// The bytes that live buffers reserve, from one step until the next of these.
struct Load {
  int64_t step = 0, bytes = 0;
};

/// Bytes count once where buffers share them at one step, as a buffer and the
/// one that is written over it do.
std::vector<Load> traceLoad(const PlannedPool &pool);

/// The first step with the most bytes live.
Load findBusiest(llvm::ArrayRef<Load> loads);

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
