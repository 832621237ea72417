//===- Check.h - A run against the unplanned program ------------*- C++ -*-===//

#ifndef MEMPLAN_TOOLS_CHECK_H
#define MEMPLAN_TOOLS_CHECK_H

#include "Device.h"
#include "Values.h"
#include "memplan/Options.h"
#include "mlir/IR/BuiltinOps.h"

namespace memplan::tool {

struct CheckRequest {
  /// The program before planning. Checking consumes it, and `inputs` too.
  mlir::ModuleOp source;
  std::vector<Array> inputs;
  PlanOptions options;
  /// For every output, in place of its element type's.
  std::optional<double> tolerance;
};

/// Prints how far `outputs` are from those of the unplanned program.
Exit checkOutputs(CheckRequest request, const Device &device,
                  const runtime::Artifact &artifact,
                  llvm::ArrayRef<Output> outputs, llvm::raw_ostream &os);

} // namespace memplan::tool

#endif // MEMPLAN_TOOLS_CHECK_H
