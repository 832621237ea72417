//===- NVVM.h - From placed IR to CUDA --------------------------*- C++ -*-===//

#ifndef MEMPLAN_PASSES_NVVM_H
#define MEMPLAN_PASSES_NVVM_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace memplan {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "memplan/Passes/NVVM.h.inc"

} // namespace memplan

#endif // MEMPLAN_PASSES_NVVM_H
