//===- Tosa.h - From TOSA to linalg on tensors ------------------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_BUFFERIZE_TOSA_H
#define MEMPLAN_TRANSFORMS_BUFFERIZE_TOSA_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace memplan {

void addTosaPasses(mlir::OpPassManager &pm);

/// Has `run` run those passes, and mends what they get wrong or leave out.
mlir::LogicalResult convertTosa(mlir::ModuleOp module,
                                llvm::function_ref<mlir::LogicalResult()> run);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_BUFFERIZE_TOSA_H
