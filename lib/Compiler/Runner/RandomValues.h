//===- RandomValues.h - Made-up inputs and weights --------------*- C++ -*-===//
//
// Uniform noise makes a deep network overflow, or take the root of a negative
// variance, and then every result is NaN and any check passes. So each value's
// range is chosen from what the program does with it.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_COMPILER_RUNNER_RANDOMVALUES_H
#define MEMPLAN_COMPILER_RUNNER_RANDOMVALUES_H

#include "memplan/Array.h"
#include "mlir/IR/BuiltinOps.h"

namespace memplan {

/// Fills an argument of the entry. `value` is that argument, or null where the
/// program cannot be seen.
void fillRandomInput(Array &array, mlir::Value value, unsigned position,
                     uint64_t seed);

/// Gives values to the weights that were left out of the file. With
/// `placeholders`, also to float arrays that repeat one number other than zero.
mlir::LogicalResult fillRandomWeights(mlir::ModuleOp module, uint64_t seed,
                                      bool placeholders);

/// Reports the first weight that was left out of the file.
mlir::LogicalResult checkWeightsArePresent(mlir::ModuleOp module);

} // namespace memplan

#endif // MEMPLAN_COMPILER_RUNNER_RANDOMVALUES_H
