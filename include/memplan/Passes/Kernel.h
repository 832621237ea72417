//===- Kernel.h - Shared memory and indices in kernels ----------*- C++ -*-===//

#ifndef MEMPLAN_PASSES_KERNEL_H
#define MEMPLAN_PASSES_KERNEL_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace memplan {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "memplan/Passes/Kernel.h.inc"

} // namespace memplan

#endif // MEMPLAN_PASSES_KERNEL_H
