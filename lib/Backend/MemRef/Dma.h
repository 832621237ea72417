//===- Dma.h - Our transfers, in upstream's ops -----------------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_MEMREF_DMA_H
#define MEMPLAN_BACKEND_MEMREF_DMA_H

#include "mlir/IR/Operation.h"

namespace memplan {

/// Makes one `memref.dma_start` of each run that a transfer has, and one
/// `memref.dma_wait` for all their elements.
mlir::LogicalResult convertDma(mlir::Operation *root);

} // namespace memplan

#endif // MEMPLAN_BACKEND_MEMREF_DMA_H
