//===- Tracking.h - What the sanitizer follows, and where -------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_SANITIZE_TRACKING_H
#define MEMPLAN_TRANSFORMS_SANITIZE_TRACKING_H

#include "Analysis/BufferFlow.h"
#include "memplan/Dialect/MemPlan.h"

#include <deque>

namespace memplan {

/// Whether the insides of `op` run in parallel or later, or in a way that is
/// not known. They are not instrumented.
bool hasOpaqueRegions(mlir::Operation *op);

/// " at file:line:column", or nothing.
std::string describePlace(mlir::Operation *op);

/// A placed range of a host function.
struct TrackedBuffer {
  PlaceableOpInterface op;
  PoolOp poolOp;
  /// Pools are numbered in the order that they are met.
  int64_t pool;
  int64_t offset;
  /// Each slot has a row of the run-time table, and these many bytes.
  int64_t firstRow, slots = 1, slotBytes;
  /// Whether it is `over` another, or another is `over` it.
  bool isTied = false;
  /// Whether work that outlasts its op uses it, so that host code must not.
  bool isUsedAsynchronously = false;
  /// The checkpoints that use it, as a closed range of their positions.
  size_t firstUse = SIZE_MAX, lastUse = 0;
  /// The buffers that share bytes with it and are used in the same stretch of
  /// text. In an error, they are the ones that can be named.
  llvm::SmallVector<const TrackedBuffer *> suspects;

  int64_t getEnd() const { return offset + slots * slotBytes; }
  /// The buffer that this one is `over`, if any.
  mlir::Value getDonor() const;
  /// Its name, type and place, for a message.
  std::string describe() const;
};

/// An op before which buffers are checked.
struct Checkpoint {
  mlir::Operation *op;
  /// Whether the accesses are inside its regions.
  bool isOpaque = false;
  /// Ranges that exist only while it runs: scratch inside it, or a call's
  /// frame.
  llvm::SmallVector<const TrackedBuffer *, 0> scratch;
  /// The values through which it reaches buffers from outside.
  llvm::SmallSetVector<mlir::Value, 4> operands;
};

class Tracking {
public:
  Tracking(mlir::FunctionOpInterface function, const Calls &calls);

  const std::deque<TrackedBuffer> &getBuffers() const { return buffers; }
  int64_t getRowCount() const { return rowCount; }
  /// In the order of the text.
  llvm::ArrayRef<Checkpoint> getCheckpoints() const { return checkpoints; }

  /// The values outside opaque ops that may be tracked buffers, definitions
  /// before their uses.
  llvm::ArrayRef<mlir::Value> getValues() const { return values; }
  /// The buffers that `value` may be.
  llvm::ArrayRef<TrackedBuffer *> getCandidates(mlir::Value value) const;
  /// Whether `value` may be a descriptor, which lies elsewhere than its buffer.
  bool mayBeDescriptor(mlir::Value value) const {
    return descriptors.contains(value);
  }
  const BufferFlow &getFlow() const { return flow; }

private:
  /// The outermost op around `op` that has opaque regions, or else `op`.
  mlir::Operation *getOutermostOpaque(mlir::Operation *op) const;
  void findBuffers();
  void findCheckpoints();
  void addOperand(Checkpoint &checkpoint, mlir::Value value);
  void findSuspects();

  mlir::FunctionOpInterface function;
  BufferFlow flow;
  std::deque<TrackedBuffer> buffers;
  int64_t rowCount = 1;
  std::vector<Checkpoint> checkpoints;
  llvm::SmallVector<mlir::Value> values;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<TrackedBuffer *, 1>> candidates;
  llvm::DenseSet<mlir::Value> descriptors;
};

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_SANITIZE_TRACKING_H
