//===- Dma.h - What a DMA descriptor must hold ------------------*- C++ -*-===//

#ifndef MEMPLAN_DIALECT_DMA_H
#define MEMPLAN_DIALECT_DMA_H

#include "memplan/Dialect/MemPlan.h"

namespace memplan {

/// The engine of the target that `from` is planned for.
DmaAttr getDma(mlir::Operation *from);

/// The limit that a copy of `bounds` elements between two views breaks, if any.
llvm::StringRef findBrokenLimit(DmaAttr dma, mlir::MemRefType source,
                                mlir::MemRefType target,
                                llvm::ArrayRef<int64_t> bounds);

} // namespace memplan

#endif // MEMPLAN_DIALECT_DMA_H
