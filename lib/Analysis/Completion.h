//===- Completion.h - When asynchronous work has finished -------*- C++ -*-===//

#ifndef MEMPLAN_ANALYSIS_COMPLETION_H
#define MEMPLAN_ANALYSIS_COMPLETION_H

#include "Analysis/Timeline.h"

namespace memplan {

/// Whether a value of this type stands for work that can be waited for.
bool isToken(mlir::Type type);

/// Whether an op may still be at work after control has passed it.
bool isAsynchronous(mlir::Operation *op);

/// Finds, for each asynchronous op, the last op that it may overlap with. All
/// that come later either wait for it or follow a wait for it.
class Completion {
public:
  Completion(mlir::Operation *function, const Timeline &timeline);

  /// That last op: `op` itself, a later one in its block or, where the work
  /// outlasts the block, one in a block around it. Null if nothing is known to
  /// wait for the work.
  mlir::Operation *getLastOverlap(mlir::Operation *op) const {
    return lastOverlaps.lookup(op);
  }

private:
  mlir::Operation *findLastOverlap(mlir::Operation *op) const;
  mlir::Operation *skipDependents(mlir::Operation *op,
                                  mlir::Operation *last) const;
  mlir::Operation *getEarlier(mlir::Operation *lhs, mlir::Operation *rhs) const;
  mlir::Operation *followToken(mlir::Value token) const;
  mlir::Operation *followYield(mlir::OpOperand &yield,
                               mlir::Operation *between) const;
  mlir::Operation *followUse(mlir::OpOperand &use) const;

  const Timeline &timeline;
  llvm::DenseMap<mlir::Operation *, mlir::Operation *> lastOverlaps;
  /// The last op before each one in its block that may touch memory.
  llvm::DenseMap<mlir::Operation *, mlir::Operation *> previousWork;
};

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_COMPLETION_H
