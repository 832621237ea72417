//===- ForeignOps.h - What an embedder's ops declare ------------*- C++ -*-===//

#ifndef MEMPLAN_DIALECT_FOREIGNOPS_H
#define MEMPLAN_DIALECT_FOREIGNOPS_H

#include "mlir/IR/Operation.h"

namespace memplan {

/// Whether `op` is of a dialect that neither we nor upstream define.
bool isForeign(mlir::Operation *op);

/// Whether `value` may stand for work that an embedder's op has started, as
/// `AsyncOpInterface` describes.
bool isForeignToken(mlir::Value value);
bool startsForeignWork(mlir::Operation *op);

/// The tokens that an embedder's op declares that it waits for.
llvm::SmallVector<mlir::Value> getDeclaredWaits(mlir::Operation *op);

/// Whether `op` has an attribute that is not its own, which a back end may
/// need.
bool hasForeignAttributes(mlir::Operation *op);

/// Whether `op` is work for a target's compute units: a linalg op, a copy, or
/// an embedder's op on buffers that starts and awaits nothing. Single loads and
/// stores are the controller's, which reaches every pool.
bool computesOnBuffers(mlir::Operation *op);

} // namespace memplan

#endif // MEMPLAN_DIALECT_FOREIGNOPS_H
