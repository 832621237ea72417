//===- Reporter.h - Reporting on planning, however it ends ------*- C++ -*-===//

#ifndef MEMPLAN_REPORT_REPORTER_H
#define MEMPLAN_REPORT_REPORTER_H

#include "memplan/Options.h"
#include "mlir/IR/BuiltinOps.h"

namespace memplan {

/// Calls `place`, then writes the report that `options` asks for, if any. If
/// `place` fails after finding buffers, the report shows them and its errors.
mlir::LogicalResult
planAndReport(mlir::ModuleOp module, const PlanOptions &options,
              llvm::function_ref<mlir::LogicalResult()> place);

} // namespace memplan

#endif // MEMPLAN_REPORT_REPORTER_H
