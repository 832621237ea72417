//===- Buffers.h - Mending what One-Shot leaves -----------------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_BUFFERIZE_BUFFERS_H
#define MEMPLAN_TRANSFORMS_BUFFERIZE_BUFFERS_H

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace memplan {

/// Upstream casts a strided view to the identity layout wherever the strides of
/// that layout are dynamic. This copies it, unless the view is surely dense.
void copyIfNotDense(mlir::memref::CastOp cast);

/// Has each size that follows from the arguments computed once, on entry, so
/// that equal sizes are one value.
void computeSizesOnEntry(mlir::FunctionOpInterface function);

/// Has dynamic reshapes skip the flat shapes on their way, so that it is plain
/// which dimensions they keep.
void shortenReshapes(mlir::FunctionOpInterface function);

/// Makes an input of each load that walks a buffer as an input would.
void raiseLoads(mlir::FunctionOpInterface function);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_BUFFERIZE_BUFFERS_H
