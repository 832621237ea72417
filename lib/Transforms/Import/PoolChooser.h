//===- PoolChooser.h - The pool for each allocation -------------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_IMPORT_POOLCHOOSER_H
#define MEMPLAN_TRANSFORMS_IMPORT_POOLCHOOSER_H

#include "memplan/Dialect/MemPlan.h"

namespace memplan {

/// Finds the pool that an allocation names, or else its memory space's, which
/// it declares where there is none.
class PoolChooser {
public:
  /// Reports an error and returns null if the named pool will not do.
  PoolOp choose(mlir::Operation *allocation);

private:
  /// A module, a memory space and an allocator.
  using Key = std::tuple<mlir::Operation *, mlir::Attribute, mlir::Attribute>;

  llvm::DenseMap<Key, PoolOp> chosen;
};

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_IMPORT_POOLCHOOSER_H
