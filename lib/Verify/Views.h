//===- Views.h - Where a view lies in its buffer ----------------*- C++ -*-===//

#ifndef MEMPLAN_VERIFY_VIEWS_H
#define MEMPLAN_VERIFY_VIEWS_H

#include "memplan/Range/CheckedInt.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

namespace memplan {

class Views {
public:
  /// Bytes count from the start of `root`, and are missing if not constant.
  struct Position {
    /// The value that is no view of another.
    mlir::Value root;
    /// The pointer that the view's offset counts from.
    std::optional<int64_t> base = 0;
    /// The view's first element.
    std::optional<int64_t> first;
  };

  Position get(mlir::Value view);

private:
  llvm::DenseMap<mlir::Value, Position> positions;
};

/// The bytes from a view's first element to just past its last, if constant.
std::optional<CheckedInt> getReachInBytes(mlir::MemRefType type);

/// The size of an element, if it has one.
std::optional<int64_t> getElementBytes(mlir::Type memref);

} // namespace memplan

#endif // MEMPLAN_VERIFY_VIEWS_H
