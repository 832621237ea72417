//===- Simplify.h - The upstream rewrites that are safe ---------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_BUFFERIZE_SIMPLIFY_H
#define MEMPLAN_TRANSFORMS_BUFFERIZE_SIMPLIFY_H

#include "mlir/IR/BuiltinOps.h"

namespace memplan {

/// Folds, removes dead code, and applies a few chosen patterns. It stands in
/// for the canonicalizer, whose patterns miscompile slices that drop a
/// dimension, `scf.while`, index casts and converting copies.
void simplify(mlir::ModuleOp module);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_BUFFERIZE_SIMPLIFY_H
