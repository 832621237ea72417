//===- DeviceCode.h - Kernels as bitcode, PTX and cubins --------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_PTX_DEVICECODE_H
#define MEMPLAN_BACKEND_CUDA_PTX_DEVICECODE_H

#include "Backend/CUDA/PTX/Toolkit.h"
#include "Backend/CUDA/ToNVVM/ToNVVM.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace memplan {

/// Fills in the artifact's modules: first `device`, with the user's bitcode
/// linked in, then one for each PTX file. Returns what each kernel takes.
///
/// Without a toolkit there are no cubins and no figures, and there is PTX only
/// if it calls nothing in libdevice. The bitcode can still be simulated.
mlir::FailureOr<llvm::StringMap<KernelUsage>>
compileDeviceCode(mlir::gpu::GPUModuleOp device, const Chip &chip,
                  GPUProgram &program);

} // namespace memplan

#endif // MEMPLAN_BACKEND_CUDA_PTX_DEVICECODE_H
