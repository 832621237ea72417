//===- ToNVVM.h - Placed IR to kernels and host code ------------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_TONVVM_TONVVM_H
#define MEMPLAN_BACKEND_CUDA_TONVVM_TONVVM_H

#include "Backend/Host/HostProgram.h"
#include "memplan/Target.h"

namespace memplan {

/// A kernel whose code is in a file of the user's.
struct ExternalKernel {
  /// An index into the artifact's kernels.
  size_t index;
  std::string path;
  mlir::Location loc;
};

struct GPUProgram : HostProgram {
  std::vector<ExternalKernel> externalKernels;
  /// Whether a run copies into the constant bank.
  bool stagesConstants = false;
};

/// Leaves host code in the LLVM dialect, and at most one `gpu.module`, in the
/// LLVM and NVVM dialects. The artifact lists the kernels in the order that a
/// walk finds them in beforehand.
///
/// If no one function is the entry, each public one gets a host entry whose
/// name ends in its own, and the artifact describes none of them.
mlir::FailureOr<GPUProgram> convertToNVVM(mlir::ModuleOp module,
                                          const Chip &chip,
                                          llvm::StringRef entry,
                                          PassRunner run);

} // namespace memplan

#endif // MEMPLAN_BACKEND_CUDA_TONVVM_TONVVM_H
