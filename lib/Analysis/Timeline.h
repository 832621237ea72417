//===- Timeline.h - A function's ops, numbered in order ---------*- C++ -*-===//

#ifndef MEMPLAN_ANALYSIS_TIMELINE_H
#define MEMPLAN_ANALYSIS_TIMELINE_H

#include "mlir/IR/Operation.h"

namespace memplan {

/// A half-open run of a timeline's steps.
struct Steps {
  int64_t begin = 0, end = 0;

  bool empty() const { return begin >= end; }
  bool contains(int64_t step) const { return begin <= step && step < end; }
  /// Grows to the smallest run that also holds `other`.
  void cover(Steps other);
  bool operator==(const Steps &) const = default;
};

/// Gives each op of a function a step, in the order written, with blocks in
/// reverse post-order. Entering a block and leaving an op's regions are steps
/// too, which is where block arguments and region results begin.
class Timeline {
public:
  explicit Timeline(mlir::Operation *function);

  /// The steps of an op or block, with all that is nested in it.
  Steps get(mlir::Operation *op) const { return ops.lookup(op); }
  Steps get(mlir::Block *block) const { return blocks.lookup(block); }

  /// The step at which a value is defined.
  int64_t getDefinition(mlir::Value value) const;

private:
  void number(mlir::Operation *op);
  void number(mlir::Block *block);

  llvm::DenseMap<mlir::Operation *, Steps> ops;
  llvm::DenseMap<mlir::Block *, Steps> blocks;
  int64_t next = 0;
};

/// Whether a region may run more than once each time that its op does. One of
/// an unknown op may.
bool mayRepeat(mlir::Region &region);

/// Whether runs of a region may overlap in time, as a parallel loop's do. Those
/// of an unknown op may.
bool mayRunInParallel(mlir::Region &region);

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_TIMELINE_H
