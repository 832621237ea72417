//===- Rescale.h - TOSA's scaling of integers -------------------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_BUFFERIZE_RESCALE_H
#define MEMPLAN_TRANSFORMS_BUFFERIZE_RESCALE_H

#include "mlir/IR/BuiltinOps.h"

namespace memplan {

/// Turns each `tosa.apply_scale` into arithmetic.
void lowerRescales(mlir::ModuleOp module);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_BUFFERIZE_RESCALE_H
