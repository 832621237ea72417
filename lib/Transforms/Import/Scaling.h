//===- Scaling.h - Let an entry's workspace follow its shapes ---*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_IMPORT_SCALING_H
#define MEMPLAN_TRANSFORMS_IMPORT_SCALING_H

#include "memplan/Dialect/MemPlan.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace memplan {

/// The sizes to plan `entry` for: each dynamic dimension's bound, or else a
/// typical size. Null if it has none, or if its workspace cannot scale.
ScalingAttr chooseScaling(mlir::FunctionOpInterface entry, int64_t typicalSize,
                          int64_t capacity);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_IMPORT_SCALING_H
