//===- NPU.h - A small accelerator's compiler -------------------*- C++ -*-===//

#ifndef NPU_H
#define NPU_H

#include "memplan/Dialect/MemPlan.h"
#include "memplan/Options.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

#include "dialect-decls.inc"
#define GET_OP_CLASSES
#include "op-decls.inc"

namespace npu {

/// Turns each layer into a command, and says what it needs of memory.
std::unique_ptr<mlir::Pass> createStagePass();

/// Adds the table that the device reads its commands from, and prints them.
mlir::LogicalResult emitCommands(mlir::ModuleOp placed,
                                 const memplan::PlanOptions &options,
                                 llvm::raw_ostream &os);

} // namespace npu

#endif // NPU_H
