//===- IndexRanges.h - The values that each integer may have ----*- C++ -*-===//

#ifndef MEMPLAN_VERIFY_INDEXRANGES_H
#define MEMPLAN_VERIFY_INDEXRANGES_H

#include "mlir/IR/AffineMap.h"
#include "mlir/IR/Operation.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"

namespace memplan {

/// The signed values from `min` to `max`, both included.
struct ValueSpan {
  int64_t min = INT64_MIN, max = INT64_MAX;

  ValueSpan join(ValueSpan other) const {
    return {std::min(min, other.min), std::max(max, other.max)};
  }
  bool fits32Bits() const { return min >= INT32_MIN && max <= INT32_MAX; }
};

/// One forward pass over upstream's `InferIntRangeInterface`. It adds what that
/// leaves out: the size of a launch, loops whose bounds are not constant, and
/// the values that affine maps and loop counters pass through on the way. What
/// a loop carries, or a branch passes, may be anything.
class IndexRanges {
public:
  /// The largest launch in x, y and z.
  struct Geometry {
    std::array<int64_t, 3> grid, block;
  };

  explicit IndexRanges(std::optional<Geometry> geometry = {})
      : geometry(geometry) {}

  void set(mlir::Value index, ValueSpan span);
  void infer(mlir::Region &region);

  ValueSpan get(mlir::Value value) const;
  /// Whether `op` computes a value, other than its results, beyond 32 bits.
  bool hasWideStep(mlir::Operation *op) const { return wideSteps.contains(op); }

private:
  void infer(mlir::Operation *op);
  bool inferLaunchValue(mlir::Operation *op);
  bool inferAffine(mlir::Operation *op);
  bool inferMetadata(mlir::Operation *op);
  void inferByInterface(mlir::Operation *op);
  void setCounter(mlir::Operation *loop, mlir::Value counter, ValueSpan lower,
                  ValueSpan upper, ValueSpan step);
  ValueSpan evaluate(mlir::Operation *op, mlir::AffineExpr expr,
                     unsigned numDims, mlir::ValueRange operands);
  ValueSpan evaluate(mlir::Operation *op, mlir::AffineMap map,
                     mlir::ValueRange operands, bool takesLargest = false);

  std::optional<Geometry> geometry;
  llvm::DenseMap<mlir::Value, mlir::IntegerValueRange> ranges;
  llvm::DenseSet<mlir::Operation *> wideSteps;
};

} // namespace memplan

#endif // MEMPLAN_VERIFY_INDEXRANGES_H
