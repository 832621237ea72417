//===- CutChains.h - Keeping One-Shot's analysis linear ---------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_BUFFERIZE_CUTCHAINS_H
#define MEMPLAN_TRANSFORMS_BUFFERIZE_CUTCHAINS_H

#include "mlir/IR/BuiltinOps.h"

namespace memplan {

/// One-Shot Bufferize compares all values that may share a buffer with each
/// other, which is worse than quadratic on a long chain of updates. This ends
/// such a chain every few links, with no copy where it can tell that is safe.
void cutUpdateChains(mlir::ModuleOp module);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_BUFFERIZE_CUTCHAINS_H
