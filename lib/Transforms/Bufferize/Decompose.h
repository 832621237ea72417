//===- Decompose.h - Tensor ops in plainer terms ----------------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_BUFFERIZE_DECOMPOSE_H
#define MEMPLAN_TRANSFORMS_BUFFERIZE_DECOMPOSE_H

#include "mlir/IR/BuiltinOps.h"

namespace memplan {

/// Rewrites the tensor ops that upstream bufferizes wrongly or not at all:
/// packs, pads, concatenations, softmaxes, maps that read their output,
/// reshapes by a shape tensor, and slices that drop dimensions.
void decomposeTensorOps(mlir::ModuleOp module);

/// Fills a tensor at each use of a constant that repeats one value.
void expandSplats(mlir::ModuleOp module);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_BUFFERIZE_DECOMPOSE_H
