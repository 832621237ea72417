//===- NPU.h - A small accelerator's compiler -------------------*- C++ -*-===//

#ifndef NPU_H
#define NPU_H

#include "memplan/Dialect/MemPlan.h"
#include "memplan/Options.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/TilingInterface.h"

#include "dialect-decls.inc"
#define GET_OP_CLASSES
#include "op-decls.inc"

namespace npu {

/// Adds the table that the device reads its commands from, and prints them.
mlir::LogicalResult emitCommands(mlir::ModuleOp placed,
                                 const memplan::PlanOptions &options,
                                 llvm::raw_ostream &os);

} // namespace npu

#endif // NPU_H
