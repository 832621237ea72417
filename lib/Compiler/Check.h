//===- Check.h - A run against the unplanned program ------------*- C++ -*-===//

#ifndef MEMPLAN_COMPILER_CHECK_H
#define MEMPLAN_COMPILER_CHECK_H

#include "Compiler/Device.h"

namespace memplan {

struct CheckRequest {
  /// The program before planning. Checking consumes it, and `inputs` too.
  mlir::ModuleOp source;
  std::vector<Array> inputs;
  const CompilerOptions &options;
};

/// Prints how far `outputs` are from those of the unplanned program.
llvm::Error checkOutputs(CheckRequest request, const Device &device,
                         const runtime::Signature &signature,
                         llvm::ArrayRef<Output> outputs, llvm::raw_ostream &os);

} // namespace memplan

#endif // MEMPLAN_COMPILER_CHECK_H
