//===- Outsiders.h - Bytes in a finite memory, but no pool ------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_PLACE_OUTSIDERS_H
#define MEMPLAN_TRANSFORMS_PLACE_OUTSIDERS_H

#include "Transforms/Place/PoolLedger.h"

namespace memplan {

/// Checks that each finite memory holds a function's pool together with what
/// else lies there: globals, stack buffers, a kernel's static shared memory,
/// results and unplanned buffers. Of these, a deployment's `capacity` is only
/// asked for the last.
mlir::LogicalResult checkOutsiders(mlir::ModuleOp module, const Calls &calls,
                                   PoolLedger &ledger, int64_t capacity);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_PLACE_OUTSIDERS_H
