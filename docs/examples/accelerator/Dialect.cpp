//===- Dialect.cpp - A small accelerator's dialect ------------------------===//

#include "NPU.h"
#include "mlir/IR/Builders.h"

#include "dialect-defs.inc"
#define GET_OP_CLASSES
#include "op-defs.inc"

void npu::NPUDialect::initialize() { addOperations<CommandOp, LayerOp>(); }
