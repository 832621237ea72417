//===- Techniques.h - The ways to make less memory live ---------*- C++ -*-===//
//
// Each takes the steps of one block and says whether it changed the IR. The
// steps are of no further use then, and views may be left unused.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_TRANSFORMS_SHRINK_TECHNIQUES_H
#define MEMPLAN_TRANSFORMS_SHRINK_TECHNIQUES_H

#include "Analysis/Memory/BlockSteps.h"

namespace memplan::shrink {

/// How far work may be traded for memory.
struct Tradeoff {
  /// A peak that is low enough.
  int64_t goal = 0;
  /// The arithmetic that may be added, as a share of what there is.
  double extraWork = 0;
  /// Whether a named op that computes may become a generic one.
  bool generalizes = false;
};

/// Starts a new interval wherever one is wholly overwritten.
bool splitLifetimes(BlockSteps &blockSteps, const Tradeoff &);

/// Has the readers of a transpose, broadcast, copy or fill read its source.
bool foldMovements(BlockSteps &blockSteps, const Tradeoff &);

/// Merges an elementwise op into readers that need each element at most once.
bool fuseElementwise(BlockSteps &blockSteps, const Tradeoff &);

/// Keeps a temporary in the place that its contents are bound for.
bool writeThrough(BlockSteps &blockSteps, const Tradeoff &);

/// Puts independent steps in an order with a lower peak.
bool reorderSteps(BlockSteps &blockSteps, const Tradeoff &);

/// Computes a cheap value again, where keeping it would add to the peak.
bool recomputeValues(BlockSteps &blockSteps, const Tradeoff &tradeoff);

/// Runs chains of steps one band at a time.
bool tileChains(BlockSteps &blockSteps, const Tradeoff &tradeoff);

/// Lays each output over an input that dies as it is written. No other
/// technique can follow this one.
bool overlayOutputs(BlockSteps &blockSteps, const Tradeoff &);

/// Makes a fill of a step that writes one value, if that can be worked out.
bool replaceByFill(BlockSteps &blockSteps, int position);

/// Gives `users` an interval of their own, just before the first of them.
IntervalOp renew(IntervalOp interval, llvm::ArrayRef<mlir::Operation *> users);

} // namespace memplan::shrink

#endif // MEMPLAN_TRANSFORMS_SHRINK_TECHNIQUES_H
