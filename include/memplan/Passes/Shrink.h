//===- Shrink.h - Making less memory live -----------------------*- C++ -*-===//

#ifndef MEMPLAN_PASSES_SHRINK_H
#define MEMPLAN_PASSES_SHRINK_H

#include "memplan/Passes/OptionValues.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace memplan {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "memplan/Passes/Shrink.h.inc"

} // namespace memplan

#endif // MEMPLAN_PASSES_SHRINK_H
