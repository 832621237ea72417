//===- CompiledKernel.h - What compiled code shows --------------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_OWNKERNELS_COMPILEDKERNEL_H
#define MEMPLAN_BACKEND_CUDA_OWNKERNELS_COMPILEDKERNEL_H

#include "llvm/IR/Module.h"

#include <vector>

namespace memplan {

/// What is certain about one parameter. What cannot be seen is left unset.
struct CompiledParameter {
  int64_t bytes = 0;
  /// PTX does not always tell an address from an integer.
  std::optional<bool> isPointer;
  std::optional<bool> isFloat;
  /// As NVVM numbers them. Zero is the generic space.
  int64_t space = 0;
  /// What the code assumes of the address.
  int64_t alignment = 1;
  bool isRead = false;
  bool isWritten = false;
  /// The sizes of the floating-point numbers that it accesses through it.
  llvm::SmallVector<int64_t, 1> floatBytes;
};

using CompiledKernel = std::vector<CompiledParameter>;

/// These two give nothing if the code has no kernel called `name`.
std::optional<CompiledKernel> readLLVMKernel(llvm::Module &module,
                                             llvm::StringRef name);
/// `isBuffer` says which parameters to follow as addresses.
std::optional<CompiledKernel> readPTXKernel(llvm::StringRef ptx,
                                            llvm::StringRef name,
                                            llvm::ArrayRef<bool> isBuffer);

} // namespace memplan

#endif // MEMPLAN_BACKEND_CUDA_OWNKERNELS_COMPILEDKERNEL_H
