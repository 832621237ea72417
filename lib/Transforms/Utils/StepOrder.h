//===- StepOrder.h - The orders that steps may run in -----------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_UTILS_STEPORDER_H
#define MEMPLAN_TRANSFORMS_UTILS_STEPORDER_H

#include "Analysis/Memory/BlockSteps.h"

namespace memplan {

/// A block's positions, in the order that they are to run.
using Order = std::vector<int>;

/// Which steps must come before which.
struct Precedence {
  explicit Precedence(BlockSteps &blockSteps);
  std::vector<llvm::SmallVector<int, 4>> before, after;

private:
  void require(int first, int second);
  void addMemory(const Buffer &buffer);
  void addBarriers(const BlockSteps &blockSteps);
  void addValues(const BlockSteps &blockSteps);
};

/// Any other op goes just before the first step that needs it.
void applyOrder(BlockSteps &blockSteps, const Order &order);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_UTILS_STEPORDER_H
