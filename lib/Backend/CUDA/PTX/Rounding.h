//===- Rounding.h - One meaning for a kernel's floats -----------*- C++ -*-===//
//
// The simulator runs a kernel's bitcode, and a GPU its PTX. These settle in the
// bitcode what LLVM's back end and ptxas would otherwise choose later.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_BACKEND_CUDA_PTX_ROUNDING_H
#define MEMPLAN_BACKEND_CUDA_PTX_ROUNDING_H

#include "llvm/IR/Module.h"

namespace memplan {

/// Has libdevice round its square roots and quotients correctly, as under nvcc.
void askForExactRoots(llvm::Module &module);

/// Fuses each multiplication and addition that may be fused, and forbids
/// fusing any others.
void fuseMultiplyAdds(llvm::Module &module);

} // namespace memplan

#endif // MEMPLAN_BACKEND_CUDA_PTX_ROUNDING_H
