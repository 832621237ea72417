//===- Pool.h - Declaring pools, and adding to them -------------*- C++ -*-===//

#ifndef MEMPLAN_PASSES_POOL_H
#define MEMPLAN_PASSES_POOL_H

#include "memplan/Range/CheckedInt.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace memplan {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "memplan/Passes/Pool.h.inc"

} // namespace memplan

#endif // MEMPLAN_PASSES_POOL_H
