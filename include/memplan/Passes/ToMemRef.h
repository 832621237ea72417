//===- ToMemRef.h - From placed IR to upstream dialects ---------*- C++ -*-===//

#ifndef MEMPLAN_PASSES_TOMEMREF_H
#define MEMPLAN_PASSES_TOMEMREF_H

#include "memplan/Passes/OptionValues.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace memplan {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "memplan/Passes/ToMemRef.h.inc"

} // namespace memplan

#endif // MEMPLAN_PASSES_TOMEMREF_H
