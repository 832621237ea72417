//===- Append.h - Adding storage to a finished plan -------------*- C++ -*-===//

#ifndef MEMPLAN_APPEND_H
#define MEMPLAN_APPEND_H

#include "memplan/Dialect/MemPlan.h"

namespace memplan {

/// A descriptor, table or constant that must persist.
struct StorageRequest {
  /// A number is added if the module already has this symbol.
  llvm::StringRef name;
  /// Statically shaped, with the identity layout, in the pool's memory space.
  mlir::MemRefType type;
  /// The initial contents, if any.
  mlir::ElementsAttr value;
  std::optional<int64_t> alignment;
};

/// Places new storage above all else in `pool`, under the range rule, and
/// updates the pool's summaries. It can be called any number of times after
/// assignment. `capacity` is the most that the deployment has for a workspace.
///
/// If a local pool is full and the storage can live in the workspace, it goes
/// there, so take the memref type from the result. A refusal is reported at
/// `loc`, and leaves the module as it was.
mlir::FailureOr<AppendedOp> appendStorage(mlir::Location loc, PoolOp pool,
                                          const StorageRequest &request,
                                          int64_t capacity = kMaxBytes);

} // namespace memplan

#endif // MEMPLAN_APPEND_H
