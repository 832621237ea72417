//===- Transfers.h - Arguments and results in the arena ---------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_IMPORT_TRANSFERS_H
#define MEMPLAN_TRANSFORMS_IMPORT_TRANSFERS_H

#include "mlir/IR/BuiltinOps.h"

namespace memplan {

/// Gives each buffer that a public function takes or returns an allocation of
/// its own, between two `memplan.transfer`s.
void insertTransfers(mlir::ModuleOp module);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_IMPORT_TRANSFERS_H
