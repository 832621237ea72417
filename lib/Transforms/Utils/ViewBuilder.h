//===- ViewBuilder.h - Rebuilding views -------------------------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_UTILS_VIEWBUILDER_H
#define MEMPLAN_TRANSFORMS_UTILS_VIEWBUILDER_H

#include "Analysis/Memory/Views.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

namespace memplan {

/// The size of a dimension, as the op that gave it has it, where there is one.
mlir::OpFoldResult createSize(mlir::OpBuilder &builder, mlir::Value view,
                              int64_t dim);

/// An interval like `model` with other static sizes, and its dynamic ones in
/// the same order.
IntervalOp cloneWithShape(mlir::OpBuilder &builder, IntervalOp model,
                          llvm::ArrayRef<int64_t> shape);

/// Gives `view` another shape, with its elements in the same order. Null if its
/// strides do not allow that.
mlir::Value createReshape(mlir::OpBuilder &builder, mlir::Value view,
                          llvm::ArrayRef<int64_t> shape);

/// Makes `users`, and the ops in them, access `replacement` where they accessed
/// `root`. It must dominate them, and have the root's shape. Changes none of
/// them if one cannot take the replacement's layout.
mlir::LogicalResult redirectAccesses(llvm::ArrayRef<mlir::Operation *> users,
                                     mlir::Value root, mlir::Value replacement);

/// Moves the views, allocations and scalars that define `value` above `point`.
/// Fails, with the IR still valid, if it takes more than those.
mlir::LogicalResult hoistAbove(mlir::Value value, mlir::Operation *point);

/// Erases the views, intervals and constants under `root` that nothing uses.
void eraseUnusedViews(mlir::Operation *root);

/// Gives `users` an interval of their own, just before the first of them.
IntervalOp renewInterval(IntervalOp interval,
                         llvm::ArrayRef<mlir::Operation *> users);

/// Allocates a buffer of `type`, which the caller must have freed, and copies
/// `source` into it.
mlir::Value createHeapCopy(mlir::OpBuilder &builder, mlir::Value source,
                           mlir::MemRefType type);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_UTILS_VIEWBUILDER_H
