//===- Reference.h - A program's results, without MemPlan -------*- C++ -*-===//

#ifndef MEMPLAN_COMPILER_RUNNER_REFERENCE_H
#define MEMPLAN_COMPILER_RUNNER_REFERENCE_H

#include "Compiler/Runner/LoadedObject.h"
#include "memplan/Array.h"
#include "mlir/IR/BuiltinOps.h"

namespace memplan {

/// A program that stock passes alone have lowered, for the CPU.
class Reference {
public:
  /// Reports what they cannot lower. `source` is left as it is.
  static std::optional<Reference>
  compile(mlir::ModuleOp source, llvm::StringRef entry, bool widensSums);

  /// `arguments` are updated where the program writes them. `results` give the
  /// element types, and get the shapes and the values.
  llvm::Error run(std::vector<Array> &arguments,
                  std::vector<Array> &results) const;

private:
  mlir::FunctionType type;
  /// The code holds their addresses.
  std::vector<std::unique_ptr<std::string>> weights;
  LoadedObject code;
};

/// Makes each linalg reduction into f16 or bf16 accumulate in f32, as kernels
/// do. Rounding at every step would put the reference further from the exact
/// sum than the kernel is. It takes buffers.
void widenSums(mlir::ModuleOp module);

} // namespace memplan

#endif // MEMPLAN_COMPILER_RUNNER_REFERENCE_H
