//===- Values.h - A run's inputs and outputs --------------------*- C++ -*-===//

#ifndef MEMPLAN_COMPILER_VALUES_H
#define MEMPLAN_COMPILER_VALUES_H

#include "Runtime/Artifact.h"
#include "memplan/Compiler.h"
#include "mlir/IR/Value.h"

namespace memplan {

struct InputRequest {
  /// For each argument a .npy file, a number or `random`. If there are none,
  /// all are random.
  llvm::ArrayRef<std::string> given;
  /// Of a random input's dynamic dimensions; by default small, and in bounds.
  std::optional<int64_t> dynamicSize;
  uint64_t seed;
  /// The entry's arguments, if the program can be seen.
  llvm::ArrayRef<mlir::BlockArgument> uses;
};

llvm::Expected<std::vector<Array>>
makeInputs(const runtime::Signature &signature, const InputRequest &request);

/// The results, then the arguments that the model writes.
std::vector<Output> collectOutputs(const runtime::Signature &signature,
                                   std::vector<Array> results,
                                   std::vector<Array> arguments);

std::string formatNumber(const Array &array, size_t index);

} // namespace memplan

#endif // MEMPLAN_COMPILER_VALUES_H
