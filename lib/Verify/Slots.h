//===- Slots.h - The slots that a buffer's instances take -------*- C++ -*-===//

#ifndef MEMPLAN_VERIFY_SLOTS_H
#define MEMPLAN_VERIFY_SLOTS_H

#include "mlir/IR/Operation.h"

namespace memplan {

/// Whether an interval is sure not to take the slot that it took last.
bool changesSlot(mlir::Operation *interval);

} // namespace memplan

#endif // MEMPLAN_VERIFY_SLOTS_H
