//===- Prepare.h - What stock bufferization cannot take ---------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_BUFFERIZE_PREPARE_H
#define MEMPLAN_TRANSFORMS_BUFFERIZE_PREPARE_H

#include "mlir/IR/BuiltinOps.h"

namespace memplan {

/// Turns `ml_program` globals into memref globals. A load of a mutable one
/// copies it, since a later store must not change the tensor that was loaded.
mlir::LogicalResult convertGlobals(mlir::ModuleOp module);

/// Gives each elided constant a name of its own. As they print, all of one type
/// are the same attribute, and would be taken for one weight.
void distinguishElidedConstants(mlir::ModuleOp module);

/// To copy a linalg op's result, upstream takes its sizes from the op's loops,
/// which is wrong if they walk only part of it. A cast makes it ask the tensor.
void hideUnevenResults(mlir::ModuleOp module);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_BUFFERIZE_PREPARE_H
