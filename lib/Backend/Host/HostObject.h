//===- HostObject.h - Host code as an object file ---------------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_HOST_HOSTOBJECT_H
#define MEMPLAN_BACKEND_HOST_HOSTOBJECT_H

#include "Backend/Host/Backend.h"
#include "mlir/IR/BuiltinOps.h"

namespace memplan {

/// How much of a run's time host code takes, and so is worth spending on it.
enum class HostWork : uint8_t {
  /// It only launches kernels, and is mostly replayed.
  Launches,
  Model,
};

/// `processor` is a name that LLVM knows, `generic`, or `native`.
std::unique_ptr<Backend> createHostBackend(mlir::ModuleOp module,
                                           llvm::StringRef processor);

/// Whether such a processor has a feature, such as `+avx`.
bool hasHostFeature(llvm::StringRef processor, llvm::StringRef feature);

/// How the name of each of the CPU's kernels starts.
inline constexpr llvm::StringLiteral kKernelPrefix = "kernel.";

/// A position-independent object that needs only the C and maths libraries,
/// and what the program itself declares.
mlir::FailureOr<std::string> emitHostObject(Backend &backend, HostWork work);

} // namespace memplan

#endif // MEMPLAN_BACKEND_HOST_HOSTOBJECT_H
