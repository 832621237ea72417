//===- Plan.h - From allocations to offsets ---------------------*- C++ -*-===//

#ifndef MEMPLAN_PASSES_PLAN_H
#define MEMPLAN_PASSES_PLAN_H

#include "memplan/Passes/OptionValues.h"
#include "memplan/Range/CheckedInt.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace memplan {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "memplan/Passes/Plan.h.inc"

} // namespace memplan

#endif // MEMPLAN_PASSES_PLAN_H
