//===- OpChecks.h - What several op verifiers check -------------*- C++ -*-===//

#ifndef MEMPLAN_DIALECT_OPCHECKS_H
#define MEMPLAN_DIALECT_OPCHECKS_H

#include "memplan/Dialect/MemPlan.h"

namespace memplan {

/// Checks that a buffer's size is known, and its alignment valid. Whether its
/// range is legal is for `memplan-verify`, which reports every such fault.
mlir::LogicalResult verifySizeIsKnown(mlir::Operation *op,
                                      mlir::MemRefType type,
                                      std::optional<int64_t> alignment,
                                      llvm::ArrayRef<int64_t> bounds = {});

/// Finds the pool that `op` names, and checks that it can hold `type` if that
/// is given. Reports an error and returns null otherwise.
PoolOp verifyPoolUse(mlir::Operation *op, mlir::FlatSymbolRefAttr name,
                     mlir::SymbolTableCollection &tables,
                     mlir::BaseMemRefType type = {});

} // namespace memplan

#endif // MEMPLAN_DIALECT_OPCHECKS_H
