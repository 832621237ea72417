//===- CPU.h - Passes of the CPU back end -----------------------*- C++ -*-===//

#ifndef MEMPLAN_PASSES_CPU_H
#define MEMPLAN_PASSES_CPU_H

#include "memplan/Range/CheckedInt.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace memplan {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "memplan/Passes/CPU.h.inc"

} // namespace memplan

#endif // MEMPLAN_PASSES_CPU_H
