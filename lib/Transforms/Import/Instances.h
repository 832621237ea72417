//===- Instances.h - One slot for each parallel iteration -------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_IMPORT_INSTANCES_H
#define MEMPLAN_TRANSFORMS_IMPORT_INSTANCES_H

#include "mlir/IR/Builders.h"

namespace memplan {

/// The iterations of the parallel loops around an op, which may all run at
/// once.
class Instances {
public:
  /// Past this many, a slot for each would take more than the heap does, which
  /// holds only those that are running.
  static constexpr int64_t kMaxCount = 1024;

  explicit Instances(mlir::Operation *op);

  /// Why they cannot be numbered, completing "it ...". Empty if they can.
  llvm::StringRef getObstacle() const { return obstacle; }
  int64_t getCount() const { return count; }

  /// Computes the current iteration's number, from 0.
  mlir::Value buildIndex(mlir::OpBuilder &builder, mlir::Location loc) const;

private:
  struct Axis {
    mlir::Value variable;
    int64_t lower, step, trips;
  };

  bool addAxes(mlir::Operation *loop);
  void addAxis(mlir::Value variable, int64_t lower, int64_t upper,
               int64_t step);

  llvm::SmallVector<Axis> axes;
  int64_t count = 1;
  llvm::StringRef obstacle;
};

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_IMPORT_INSTANCES_H
