//===- Capture.h - From host values to kernel arguments ---------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_TILE_EMIT_CAPTURE_H
#define MEMPLAN_BACKEND_CUDA_TILE_EMIT_CAPTURE_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace memplan::tile {

/// Isolates `kernel`, which will be launched just before `position`, and gives
/// the launch's operands. Constants are copied in. So are loads of device
/// memory where that is safe, which spares the host a wait for the device.
llvm::SmallVector<mlir::Value> captureHostValues(mlir::gpu::GPUFuncOp kernel,
                                                 mlir::Operation *position);

/// `read`, `write` or `readwrite`: what is done with `buffer` and its views.
llvm::StringRef findDeclaredAccess(mlir::Value buffer);

/// Erases the ops under `root` that do nothing, and whose results are unused.
void eraseDeadOps(mlir::Operation *root);

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_EMIT_CAPTURE_H
