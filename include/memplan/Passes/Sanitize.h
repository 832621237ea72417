//===- Sanitize.h - Finding faults and slow accesses ------------*- C++ -*-===//

#ifndef MEMPLAN_PASSES_SANITIZE_H
#define MEMPLAN_PASSES_SANITIZE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace memplan {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "memplan/Passes/Sanitize.h.inc"

} // namespace memplan

#endif // MEMPLAN_PASSES_SANITIZE_H
