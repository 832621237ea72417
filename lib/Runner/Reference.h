//===- Reference.h - A program's results, without MemPlan -------*- C++ -*-===//

#ifndef MEMPLAN_RUNNER_REFERENCE_H
#define MEMPLAN_RUNNER_REFERENCE_H

#include "Arrays/Array.h"
#include "mlir/IR/BuiltinOps.h"

namespace memplan {

/// Lowers `module` with stock passes alone, and runs `entry` on the CPU.
/// `arguments` are updated where it writes them. `results` give the element
/// types, and get the shapes and the values.
mlir::LogicalResult runReference(mlir::ModuleOp module, llvm::StringRef entry,
                                 std::vector<Array> &arguments,
                                 std::vector<Array> &results, bool widensSums);

/// Makes each linalg reduction into f16 or bf16 accumulate in f32, as kernels
/// do. Rounding at every step would put the reference further from the exact
/// sum than the kernel is. It takes buffers.
void widenSums(mlir::ModuleOp module);

} // namespace memplan

#endif // MEMPLAN_RUNNER_REFERENCE_H
