//===- BlockReductions.h - Faster sums on the CPU ---------------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_HOST_BLOCKREDUCTIONS_H
#define MEMPLAN_BACKEND_HOST_BLOCKREDUCTIONS_H

#include "mlir/IR/Operation.h"

namespace memplan {

/// Lowers each contraction, convolution, pooling and other reduction that it
/// can to loops that work on a small block of outputs at once.
void blockReductions(mlir::Operation *root);

} // namespace memplan

#endif // MEMPLAN_BACKEND_HOST_BLOCKREDUCTIONS_H
