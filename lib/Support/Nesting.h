//===- Nesting.h - The limit on how deeply a program nests ------*- C++ -*-===//
//
// MLIR's parser, printer and walks all recurse, so deeper input is refused
// before it can overflow a stack.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_SUPPORT_NESTING_H
#define MEMPLAN_SUPPORT_NESTING_H

#include "mlir/IR/Operation.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace memplan {

inline constexpr int kDeepestNesting = 1000;

/// Reports where a program's text first nests too deeply. Bytecode passes.
mlir::LogicalResult checkNesting(llvm::MemoryBufferRef source,
                                 mlir::MLIRContext *context);

/// Reports the first op that has too many regions around it.
mlir::LogicalResult checkNesting(mlir::Operation *root);

} // namespace memplan

#endif // MEMPLAN_SUPPORT_NESTING_H
