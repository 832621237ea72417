//===- HostObject.h - Host code as an object file ---------------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_HOST_HOSTOBJECT_H
#define MEMPLAN_BACKEND_HOST_HOSTOBJECT_H

#include "Backend/Host/Backend.h"
#include "Backend/Host/Processor.h"
#include "mlir/IR/BuiltinOps.h"

namespace memplan {

/// How much of a run's time host code takes, and so is worth spending on it.
enum class HostWork : uint8_t {
  /// It only launches kernels, and is mostly replayed.
  Launches,
  Model,
};

std::unique_ptr<Backend> createHostBackend(mlir::ModuleOp module,
                                           const Processor &processor);

/// How the name of each of the CPU's kernels starts.
inline constexpr llvm::StringLiteral kKernelPrefix = "kernel.";

/// A position-independent object that needs only the C and maths libraries,
/// and what the program itself declares.
mlir::FailureOr<std::string> emitHostObject(Backend &backend, HostWork work);

struct FreestandingObject {
  std::string bytes;
  /// The most stack that a call of `entry` takes, and the instructions' size.
  int64_t stackBytes = 0, codeBytes = 0;
};

/// The same, with its figures. Weights go to `weightsSection`, if that is
/// given.
mlir::FailureOr<FreestandingObject>
emitFreestandingObject(Backend &backend, const Processor &processor,
                       llvm::StringRef entry, llvm::StringRef weightsSection);

} // namespace memplan

#endif // MEMPLAN_BACKEND_HOST_HOSTOBJECT_H
