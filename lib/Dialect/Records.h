//===- Records.h - Reading what earlier stages recorded ---------*- C++ -*-===//

#ifndef MEMPLAN_DIALECT_RECORDS_H
#define MEMPLAN_DIALECT_RECORDS_H

#include "memplan/Dialect/MemPlan.h"
#include "memplan/Target.h"

namespace memplan {

/// The chip that is recorded on `op` or around it. Null if there is none.
const Chip *getChip(mlir::Operation *op);

/// Placed IR that an earlier release stored has dictionaries in place of these
/// two records. Both functions take either form, and give null for any other.
ShrinkAttr readShrinkRecord(mlir::Attribute stored);
PlacementAttr readPlacementRecord(mlir::Attribute stored);

} // namespace memplan

#endif // MEMPLAN_DIALECT_RECORDS_H
