//===- Views.h - What a view is a view of -----------------------*- C++ -*-===//

#ifndef MEMPLAN_ANALYSIS_MEMORY_VIEWS_H
#define MEMPLAN_ANALYSIS_MEMORY_VIEWS_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

namespace memplan {

/// Whether `op` is a slice, a reshape or a cast. The offset and strides of such
/// a view count from the start of its root, and its elements are distinct.
bool isPlainView(mlir::Operation *op);

/// A buffer with a longer chain of views is left alone, which keeps following
/// and rebuilding them cheap.
inline constexpr int kMaxViewDepth = 24;

/// What `value` is a view of, through up to that many plain views.
mlir::Value getRoot(mlir::Value value);

/// The value that `buffer` is a view of, or `buffer` itself.
mlir::Value getViewRoot(mlir::Value buffer);

/// Where a memref starts. Two that have the same base start at the same byte.
struct BaseAddress {
  mlir::Value root;
  /// In elements.
  int64_t offset = 0;

  bool operator==(const BaseAddress &) const = default;
};

/// Looks through views, and from an interval to the one that it lies `over`.
BaseAddress getBase(mlir::Value buffer);

/// Where a view starts, in elements from the start of `base`: a constant, and
/// multiples of values.
struct ViewOffset {
  /// The root, or the nearest slice of something with dynamic strides.
  mlir::Value base;
  int64_t constant = 0;
  llvm::SmallDenseMap<mlir::Value, int64_t, 2> factors;
};

ViewOffset getViewOffset(mlir::Value view);

/// Whether the op's result starts where its source does.
bool keepsStart(mlir::Operation *op);

/// In elements. Dynamic, if the type does not tell.
int64_t getStaticOffset(mlir::Value buffer);

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_MEMORY_VIEWS_H
