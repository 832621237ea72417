//===- Kernels.cpp - Which ops are kernels, and which barriers ------------===//

#include "Dialect/Kernels.h"

#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

bool memplan::isKernel(Operation *op) {
  auto function = dyn_cast<gpu::GPUFuncOp>(op);
  return function ? function.isKernel() : isa<gpu::LaunchOp>(op);
}

bool memplan::isBarrier(Operation *op) {
  if (auto barrier = dyn_cast<NVVM::BarrierOp>(op))
    return !barrier.getNumberOfThreads();
  return isa<gpu::BarrierOp, NVVM::Barrier0Op>(op);
}

bool memplan::passesMapByValue(OpOperand &use) {
  auto launch = dyn_cast<gpu::LaunchFuncOp>(use.getOwner());
  if (!launch || !use.get().getDefiningOp<TensorMapOp>())
    return false;
  auto kernel = SymbolTable::lookupNearestSymbolFrom<gpu::GPUFuncOp>(
      launch, launch.getKernel());
  unsigned first = launch.getKernelOperands().getBeginOperandIndex();
  StringAttr memory =
      kernel ? kMemoryAttr.get(kernel, use.getOperandNumber() - first)
             : nullptr;
  return memory && memory == "constant";
}
