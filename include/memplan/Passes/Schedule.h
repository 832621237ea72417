//===- Schedule.h - Passes that decide tiles --------------------*- C++ -*-===//

#ifndef MEMPLAN_PASSES_SCHEDULE_H
#define MEMPLAN_PASSES_SCHEDULE_H

#include "memplan/Passes/OptionValues.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace memplan {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "memplan/Passes/Schedule.h.inc"

} // namespace memplan

#endif // MEMPLAN_PASSES_SCHEDULE_H
