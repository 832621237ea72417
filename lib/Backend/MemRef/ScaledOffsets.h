//===- ScaledOffsets.h - Code that computes a scaled arena ------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_MEMREF_SCALEDOFFSETS_H
#define MEMPLAN_BACKEND_MEMREF_SCALEDOFFSETS_H

#include "Dialect/ScaledArena.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace memplan {

/// The offsets of a module's scaled arenas, as values at their entries' starts.
class ScaledOffsets {
public:
  ScaledOffsets() = default;
  /// Builds them, with the checks that no proof has made.
  explicit ScaledOffsets(mlir::ModuleOp module);

  /// Null if the arena's size is static. Otherwise, the last op of that code
  /// defines it.
  mlir::Value getBytes(mlir::Operation *owner, PoolOp pool) const {
    return sizes.lookup({owner, pool});
  }
  /// Null if the interval stays where it was placed.
  mlir::Value getOffset(mlir::Operation *interval) const {
    return offsets.lookup(interval);
  }

private:
  llvm::DenseMap<std::pair<mlir::Operation *, PoolOp>, mlir::Value> sizes;
  llvm::DenseMap<mlir::Operation *, mlir::Value> offsets;
};

/// The value of each term, for an index for each dynamic dimension.
llvm::SmallVector<mlir::Value> buildTerms(mlir::ImplicitLocOpBuilder &builder,
                                          const ScaledArena &arena,
                                          mlir::ValueRange sizes);

} // namespace memplan

#endif // MEMPLAN_BACKEND_MEMREF_SCALEDOFFSETS_H
