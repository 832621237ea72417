//===- Techniques.h - The ways to make less memory live ---------*- C++ -*-===//
//
// Each takes the schedule of one block and says whether it changed the IR. The
// schedule is of no further use then, and views may be left unused.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_TRANSFORMS_SHRINK_TECHNIQUES_H
#define MEMPLAN_TRANSFORMS_SHRINK_TECHNIQUES_H

#include "Transforms/Shrink/Schedule.h"

namespace memplan::shrink {

/// How far work may be traded for memory.
struct Tradeoff {
  /// A peak that is low enough.
  int64_t goal = 0;
  /// The arithmetic that may be added, as a share of what there is.
  double extraWork = 0;
};

/// Starts a new interval wherever one is wholly overwritten.
bool splitLifetimes(Schedule &schedule, const Tradeoff &);

/// Has the readers of a transpose, broadcast, copy or fill read its source.
bool foldMovements(Schedule &schedule, const Tradeoff &);

/// Merges an elementwise op into readers that need each element at most once.
bool fuseElementwise(Schedule &schedule, const Tradeoff &);

/// Keeps a temporary in the place that its contents are bound for.
bool writeThrough(Schedule &schedule, const Tradeoff &);

/// Puts independent steps in an order with a lower peak.
bool reorderSteps(Schedule &schedule, const Tradeoff &);

/// Computes a cheap value again, where keeping it would add to the peak.
bool recomputeValues(Schedule &schedule, const Tradeoff &tradeoff);

/// Runs chains of steps one band at a time.
bool tileChains(Schedule &schedule, const Tradeoff &tradeoff);

/// Lays each output over an input that dies as it is written. No other
/// technique can follow this one.
bool overlayOutputs(Schedule &schedule, const Tradeoff &);

/// Makes a fill of a step that writes one value, if that can be worked out.
bool replaceByFill(Schedule &schedule, int position);

/// Gives `users` an interval of their own, just before the first of them.
IntervalOp renew(IntervalOp interval, llvm::ArrayRef<mlir::Operation *> users);

} // namespace memplan::shrink

#endif // MEMPLAN_TRANSFORMS_SHRINK_TECHNIQUES_H
