//===- Runs.h - How often a block runs --------------------------*- C++ -*-===//

#ifndef MEMPLAN_DIALECT_RUNS_H
#define MEMPLAN_DIALECT_RUNS_H

#include "mlir/IR/Block.h"

namespace memplan {

struct Runs {
  /// A loop of unknown length counts once, and an unknown branch is taken.
  double count = 1;
  bool isExact = true;
};

/// In one call of its function.
Runs countRuns(mlir::Block *block);

} // namespace memplan

#endif // MEMPLAN_DIALECT_RUNS_H
