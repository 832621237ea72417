//===- Unsigned.h - Unsigned integers, as signless --------------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_BUFFERIZE_UNSIGNED_H
#define MEMPLAN_TRANSFORMS_BUFFERIZE_UNSIGNED_H

#include "mlir/IR/BuiltinOps.h"

namespace memplan {

/// Has a TOSA op compute on integers that upstream's conversion reads rightly.
void prepareUnsigned(mlir::Operation *op);

/// Makes a map of each cast that only changes the sign of a tensor's type.
/// Converters leave those at a function's boundary.
void convertSignCasts(mlir::ModuleOp module);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_BUFFERIZE_UNSIGNED_H
