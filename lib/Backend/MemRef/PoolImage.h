//===- PoolImage.h - The bytes of a pool's constants ------------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_MEMREF_POOLIMAGE_H
#define MEMPLAN_BACKEND_MEMREF_POOLIMAGE_H

#include "memplan/Dialect/MemPlan.h"

namespace memplan {

/// The value of a constant or of appended storage. Null if it has none.
mlir::ElementsAttr getStorageValue(mlir::Operation *storage);

/// Bytes `begin` to `end` of a pool, as a tensor of i8, with each placed
/// `storage` op's value at its offset and zeros elsewhere. Reports a value that
/// cannot be read, such as an elided one.
mlir::FailureOr<mlir::DenseElementsAttr>
buildPoolImage(llvm::ArrayRef<mlir::Operation *> storage, int64_t begin,
               int64_t end);

} // namespace memplan

#endif // MEMPLAN_BACKEND_MEMREF_POOLIMAGE_H
