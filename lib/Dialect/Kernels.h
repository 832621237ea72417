//===- Kernels.h - Which ops are kernels, and which barriers ----*- C++ -*-===//

#ifndef MEMPLAN_DIALECT_KERNELS_H
#define MEMPLAN_DIALECT_KERNELS_H

#include "mlir/IR/Operation.h"

namespace memplan {

/// Whether `op` is a `gpu.launch`, or a `gpu.func` that is a kernel.
bool isKernel(mlir::Operation *op);

/// Whether `op` is a barrier for all threads of a block.
bool isBarrier(mlir::Operation *op);

/// Whether `use` is of a tensor map, by a launch that passes the map's bytes.
bool passesMapByValue(mlir::OpOperand &use);

} // namespace memplan

#endif // MEMPLAN_DIALECT_KERNELS_H
