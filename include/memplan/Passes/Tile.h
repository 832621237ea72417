//===- Tile.h - From linalg ops and loops to kernels ------------*- C++ -*-===//

#ifndef MEMPLAN_PASSES_TILE_H
#define MEMPLAN_PASSES_TILE_H

#include "memplan/Range/CheckedInt.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace memplan {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "memplan/Passes/Tile.h.inc"

} // namespace memplan

#endif // MEMPLAN_PASSES_TILE_H
