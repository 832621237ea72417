//===- ControlFlow.h - What may run just before an op -----------*- C++ -*-===//

#ifndef MEMPLAN_ANALYSIS_CONTROLFLOW_H
#define MEMPLAN_ANALYSIS_CONTROLFLOW_H

#include "mlir/IR/Operation.h"

namespace memplan {

/// Whether nothing is known of the order in which `op` runs its regions.
bool runsRegionsInAnyOrder(mlir::Operation *op);

/// Whether control flow is followed into `op`. A linalg op is one step.
bool hasStepsInside(mlir::Operation *op);

/// The ops from which control may come straight to `op`. An op with steps
/// inside counts as coming before those.
llvm::SmallVector<mlir::Operation *, 2> getOpsBefore(mlir::Operation *op);

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_CONTROLFLOW_H
