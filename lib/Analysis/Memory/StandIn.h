//===- StandIn.h - Addresses in buffers of dynamic shape --------*- C++ -*-===//
//
// Take a view that keeps each dynamic dimension of its root whole, and merges
// it with none. It names the same elements in the same order whatever those
// dimensions' sizes are, so one number can stand in for all of them, and the
// arithmetic of static addresses applies.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_ANALYSIS_MEMORY_STANDIN_H
#define MEMPLAN_ANALYSIS_MEMORY_STANDIN_H

#include "mlir/IR/Value.h"

namespace memplan {

inline constexpr int64_t kStandIn = 2;

/// `shape`, with the stand-in for each dynamic size.
llvm::SmallVector<int64_t> withStandIns(llvm::ArrayRef<int64_t> shape);

/// In elements, from the start of the root.
struct StandInLayout {
  llvm::SmallVector<int64_t> strides;
  int64_t offset = 0;
};

/// Nothing, unless the root is dense and `view` is such a view of it, at a
/// static offset.
std::optional<StandInLayout> getStandInLayout(mlir::Value view);

/// The size that plans are made for, if a dynamic dimension has one.
std::optional<int64_t> getPlannedSize(mlir::Value view, int64_t dim);

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_MEMORY_STANDIN_H
