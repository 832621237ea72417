//===- Kernels.h - The steps of lowering kernels ----------------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_TONVVM_KERNELS_H
#define MEMPLAN_BACKEND_CUDA_TONVVM_KERNELS_H

#include "Analysis/ArgumentAccess.h"
#include "Backend/CUDA/ToNVVM/ToNVVM.h"
#include "Backend/Host/HostLowering.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace memplan {

/// The two globals of the device module that planned buffers are views of.
inline constexpr llvm::StringLiteral kSharedMemoryName = "memplan_shared";
inline constexpr llvm::StringLiteral kConstantBankName = "memplan_constants";

struct Kernel {
  mlir::gpu::GPUFuncOp function;
  llvm::SmallVector<mlir::gpu::LaunchFuncOp> launches;
  /// One for each argument, before they are flattened.
  llvm::SmallVector<ArgumentAccess> accesses;
  /// The shared memory that its local buffers take.
  int64_t plannedSharedBytes = 0;
  /// Whether it also uses the shared memory that its launches ask for, which
  /// then follows the planned bytes.
  bool usesLaunchSharedBytes = false;
  /// Whether its last argument is the word that failed assertions write.
  bool hasAssertionFlag = false;
  /// The flattened parameters that are the bytes of a tensor map.
  llvm::SmallVector<unsigned> mapParameters = {};
};

/// Makes one `gpu.module` of all of them, with names that PTX allows. It is
/// null if there was none.
mlir::gpu::GPUModuleOp mergeKernelModules(mlir::ModuleOp module);

mlir::FailureOr<std::vector<Kernel>> findKernels(mlir::ModuleOp module);

/// Adds arguments for storage in a global pool, which only the host can
/// address. Marks the arguments that are `noalias` and `readonly`, and gives
/// each kernel the block size that it is launched with.
void prepareParameters(HostBuilder &builder, mlir::ModuleOp module,
                       llvm::MutableArrayRef<Kernel> kernels,
                       llvm::ArrayRef<mlir::func::FuncOp> entries);

/// Does nothing to a kernel with no assertion.
void passAssertionFlag(HostBuilder &builder, Kernel &kernel);

/// Lists the kernel's shared buffers, and sizes its shared memory.
runtime::Kernel describeKernel(Kernel &kernel, const Chip &chip);

/// Lowers copies, fills, loads and stores on device memory to calls, and
/// refuses any other host op that would touch it.
mlir::LogicalResult lowerTransfers(HostBuilder &builder, mlir::ModuleOp module,
                                   runtime::Artifact &artifact);

/// Lowers the launches, and the ops that make tensor maps and textures.
mlir::LogicalResult lowerLaunches(HostBuilder &builder, mlir::ModuleOp module,
                                  llvm::MutableArrayRef<Kernel> kernels);

/// Erases an op that the one stream has put in order already, so that nothing
/// need wait for its token.
void eraseOrderedOp(HostBuilder &builder, mlir::Operation *op);

/// Converts device code's types. A kernel's index has 32 bits or 64.
class DeviceTypeConverters {
public:
  explicit DeviceTypeConverters(mlir::MLIRContext *context);

  /// For any op directly inside the `gpu.module`.
  const mlir::LLVMTypeConverter &get(mlir::Operation *op) const;

  mlir::LLVMTypeConverter narrow, wide;
};

/// Takes back a 32-bit index that lowering cannot honour, and otherwise tells
/// LLVM that index arithmetic does not wrap.
void settleIndexWidth(mlir::gpu::GPUFuncOp kernel);

/// The values that stand for a memref among a kernel's parameters are its first
/// element's address, the sizes of these dimensions, then the strides of those.
llvm::SmallVector<int64_t> getPassedSizes(mlir::MemRefType type);
llvm::SmallVector<int64_t> getPassedStrides(mlir::MemRefType type);

/// Gives the kernel the parameters that `lowerLaunches` passes.
void flattenParameters(mlir::gpu::GPUFuncOp kernel,
                       const mlir::LLVMTypeConverter &converter);

/// Has a block's threads copy `count` elements, and wait for each other.
void copyCooperatively(mlir::ImplicitLocOpBuilder &builder, mlir::Value from,
                       mlir::Value to, int64_t count);

/// Reduces through a shared array. In upstream's expansion, several threads
/// store the result, and they race.
void expandAllReduce(mlir::gpu::AllReduceOp op);

/// Turns local buffers and constants into views of the module's two globals,
/// and lowers the reads of textures and tensor maps.
mlir::LogicalResult lowerDeviceMemory(mlir::gpu::GPUModuleOp device,
                                      llvm::ArrayRef<Kernel> kernels,
                                      const DeviceTypeConverters &converters);

/// Converts primitive ops to LLVM and NVVM. Assertions add their messages.
mlir::LogicalResult convertDeviceToLLVM(mlir::gpu::GPUModuleOp device,
                                        llvm::ArrayRef<Kernel> kernels,
                                        const DeviceTypeConverters &converters,
                                        std::vector<std::string> &assertions);

} // namespace memplan

#endif // MEMPLAN_BACKEND_CUDA_TONVVM_KERNELS_H
