//===- Values.h - A run's inputs and outputs --------------------*- C++ -*-===//

#ifndef MEMPLAN_TOOLS_VALUES_H
#define MEMPLAN_TOOLS_VALUES_H

#include "Runtime/Artifact.h"
#include "Support/Arrays/Array.h"
#include "mlir/IR/Value.h"

namespace memplan::tool {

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

/// Reports a file that cannot be read, without waiting for a signature.
llvm::Error checkInputFiles(llvm::ArrayRef<std::string> given);

llvm::Expected<std::vector<Array>> makeInputs(const runtime::Artifact &artifact,
                                              const InputRequest &request);

struct Output {
  llvm::StringRef name;
  const Array &array;
};

/// The results, then the arguments that the model writes.
std::vector<Output> getOutputs(const runtime::Artifact &artifact,
                               const std::vector<Array> &results,
                               const std::vector<Array> &arguments);
size_t countOutputs(const runtime::Artifact &artifact);

/// One line, with the first few numbers.
void printOutput(const Output &output, llvm::raw_ostream &os);

std::string formatNumber(const Array &array, size_t index);

} // namespace memplan::tool

#endif // MEMPLAN_TOOLS_VALUES_H
