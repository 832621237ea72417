//===- IndexWidth.h - Whether a kernel's indices fit 32 bits ----*- C++ -*-===//

#ifndef MEMPLAN_VERIFY_INDEXWIDTH_H
#define MEMPLAN_VERIFY_INDEXWIDTH_H

#include "Verify/IndexRanges.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace memplan {

/// Something in a kernel that may need more than 32 bits.
struct WideIndex {
  mlir::Location loc;
  std::string reason;
};

/// The GPU sign-extends a 32-bit index, so the limit is 2^31 - 1. A kernel's
/// launches in the module are taken to be all of its launches.
class IndexWidth {
public:
  explicit IndexWidth(mlir::Operation *module);

  /// Nothing if every index, and every byte offset into a buffer, fits.
  std::optional<WideIndex> findWideIndex(mlir::gpu::GPUFuncOp kernel);

private:
  ValueSpan getLaunched(
      mlir::gpu::GPUFuncOp kernel, ValueSpan otherwise,
      llvm::function_ref<mlir::Value(mlir::gpu::LaunchFuncOp)> getOperand);
  IndexRanges::Geometry getGeometry(mlir::gpu::GPUFuncOp kernel);

  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::gpu::LaunchFuncOp>>
      launches;
  /// Of each function that launches a kernel.
  llvm::DenseMap<mlir::Operation *, std::unique_ptr<IndexRanges>> hostRanges;
};

} // namespace memplan

#endif // MEMPLAN_VERIFY_INDEXWIDTH_H
