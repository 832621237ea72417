//===- Readers.h - The parts of reading a plan from IR ----------*- C++ -*-===//

#ifndef MEMPLAN_REPORT_READERS_H
#define MEMPLAN_REPORT_READERS_H

#include "memplan/Report.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace memplan {

/// Gives `file:line:column`, or nothing for a location that has none.
std::string formatLocation(mlir::Location loc);

/// Reads each function's use of each pool, the entry's global ones first. What
/// lasts as long as the module is listed with the entry.
std::vector<PlannedPool> readPools(mlir::func::FuncOp entry,
                                   const PlanOptions &options);

/// Fills in how the plan's workspace follows the entry's shapes.
void readScaling(mlir::func::FuncOp entry, const PlanOptions &options,
                 Plan &plan);

std::vector<KernelFigures> readKernels(mlir::ModuleOp module);

} // namespace memplan

#endif // MEMPLAN_REPORT_READERS_H
