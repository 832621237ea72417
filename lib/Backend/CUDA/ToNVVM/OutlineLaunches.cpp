//===- OutlineLaunches.cpp - gpu.launch to gpu.func -----------------------===//
//
// Upstream's pass copies every symbol that a body names into the kernel's
// module. A copy of a pool or of a mutable global would be other memory.
//
//===----------------------------------------------------------------------===//

#include "memplan/Passes/NVVM.h"

#include "Backend/CUDA/ToNVVM/Kernels.h"
#include "Backend/Host/HostLowering.h"
#include "Dialect/Pools.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace memplan {
#define GEN_PASS_DEF_OUTLINELAUNCHESPASS
#include "memplan/Passes/NVVM.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;

/// Copies the functions that `caller` calls, and that they call, to the device.
static void copyCallees(Operation *caller, SymbolTable &host,
                        SymbolTable &device) {
  caller->walk([&](func::CallOp call) {
    Operation *callee = host.lookup(call.getCallee());
    if (!callee || device.lookup(call.getCallee()))
      return;
    Operation *copy = callee->clone();
    device.insert(copy);
    copyCallees(copy, host, device);
  });
}

static gpu::GPUFuncOp outline(gpu::LaunchOp launch, SymbolTable &device) {
  launch.walk([&](memref::GetGlobalOp op) { op->moveBefore(launch); });
  // The host has no address for storage on the chip.
  (void)sinkOperationsIntoLaunchOp(launch, [](Operation *op) {
    return op->hasTrait<OpTrait::ConstantLike>() || isa<AddressOfOp>(op);
  });
  std::string name =
      launch.getFunction()
          ? launch.getFunction()->str()
          : (launch->getParentOfType<func::FuncOp>().getName() + "_kernel")
                .str();
  SmallVector<Value> operands;
  gpu::GPUFuncOp kernel = outlineKernelFunc(launch, name, operands);
  device.insert(kernel);

  OpBuilder builder(launch);
  Value token = launch.getAsyncToken();
  launch->replaceAllUsesWith(gpu::LaunchFuncOp::create(
      builder, launch.getLoc(), kernel, launch.getGridSizeOperandValues(),
      launch.getBlockSizeOperandValues(), launch.getDynamicSharedMemorySize(),
      operands, token ? token.getType() : nullptr,
      launch.getAsyncDependencies(), launch.getClusterSizeOperandValues()));
  launch.erase();
  return kernel;
}

namespace {
struct OutlineLaunchesPass
    : memplan::impl::OutlineLaunchesPassBase<OutlineLaunchesPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    outlineAll(module);
    // Their shared memory must be there for the planner to see.
    module.walk(expandAllReduce);
  }

  void outlineAll(ModuleOp module) {
    SmallVector<gpu::LaunchOp> launches = collectHostOps<gpu::LaunchOp>(module);
    if (launches.empty())
      return;

    numKernels += launches.size();
    auto builder = OpBuilder::atBlockEnd(module.getBody());
    module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                    builder.getUnitAttr());
    SymbolTable host(module);
    SymbolTable device(gpu::GPUModuleOp::create(
        builder, module.getLoc(), getUnusedName(module, "launches")));
    for (gpu::LaunchOp launch : launches)
      copyCallees(outline(launch, device), host, device);
  }
};
} // namespace
