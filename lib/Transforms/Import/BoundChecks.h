//===- BoundChecks.h - Run-time checks of declared bounds -------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_IMPORT_BOUNDCHECKS_H
#define MEMPLAN_TRANSFORMS_IMPORT_BOUNDCHECKS_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace memplan {

/// Asserts that each dynamic size of `type` is within its bound.
void buildBoundChecks(mlir::OpBuilder &builder, mlir::Location loc,
                      llvm::StringRef subject, mlir::MemRefType type,
                      mlir::ValueRange dynamicSizes,
                      llvm::ArrayRef<int64_t> bounds);

/// Asserts on entry that the arguments are within their `memplan.bounds`.
void buildArgumentBoundChecks(mlir::FunctionOpInterface function);

/// Declares `bound` for the dynamic dimensions of each public function's
/// arguments, where they have none.
mlir::LogicalResult declareArgumentBounds(mlir::ModuleOp module, int64_t bound);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_IMPORT_BOUNDCHECKS_H
