//===- ConvertMemPlanToNVVM.cpp - The order of the steps ------------------===//

#include "memplan/Passes/NVVM.h"

#include "Backend/CUDA/ToNVVM/Kernels.h"
#include "Backend/MemRef/ArenaViews.h"
#include "Dialect/Diagnostics.h"
#include "Dialect/Pools.h"
#include "Dialect/Records.h"
#include "Support/Entry.h"
#include "Support/KernelSource.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace memplan {
#define GEN_PASS_DEF_CONVERTMEMPLANTONVVMPASS
#include "memplan/Passes/NVVM.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;

/// Generated kernels load this many bytes at once from arguments and results.
static constexpr int64_t kBufferAlignment = 16;

/// Where none is named, and none stands out, every public function is one.
static FailureOr<SmallVector<func::FuncOp>> chooseEntries(ModuleOp module,
                                                          StringRef name) {
  auto entries = findEntries(module, name);
  if (entries)
    return *entries;
  std::string why = toString(entries.takeError());
  if (!name.empty())
    return emitError(module.getLoc()) << why;
  return SmallVector<func::FuncOp>(llvm::make_filter_range(
      module.getOps<func::FuncOp>(), [](func::FuncOp function) {
        return function.isPublic() && !function.isExternal();
      }));
}

static LogicalResult lowerHost(HostBuilder &builder, ModuleOp module,
                               MutableArrayRef<Kernel> kernels,
                               GPUProgram &program) {
  auto locateConstantBank = [&](PoolOp pool) -> Value {
    if (!isConstantSpace(pool.getSpaceAttr()))
      return {};
    program.stagesConstants = true;
    return builder.call(
        offsetof(MemPlanHostCalls, symbol),
        {builder.getWord(0), builder.getString(kConstantBankName)},
        builder.getPointerType());
  };
  return success(
      succeeded(lowerPrints(builder, module, program.artifact)) &&
      succeeded(lowerTransfers(builder, module, program.artifact)) &&
      succeeded(lowerLaunches(builder, module, kernels)) &&
      succeeded(lowerStorage(builder, module, program, locateConstantBank)) &&
      succeeded(lowerRuntimeOps(builder, module)));
}

/// Drops the kernels that only declare code in another file.
static void extractExternalKernels(std::vector<Kernel> &kernels,
                                   GPUProgram &program) {
  for (auto [index, kernel] : llvm::enumerate(kernels))
    if (std::optional<std::string> path = getSourcePath(kernel.function)) {
      program.externalKernels.push_back(
          {index, *path, kernel.function.getLoc()});
      std::exchange(kernel.function, nullptr).erase();
    }
  llvm::erase_if(kernels, [](Kernel &kernel) { return !kernel.function; });
}

FailureOr<GPUProgram> memplan::convertToNVVM(ModuleOp module, const Chip &chip,
                                             StringRef entry, PassRunner run) {
  FailureOr<SmallVector<func::FuncOp>> entries = chooseEntries(module, entry);
  if (failed(entries) || failed(checkIsPlaced(module)) ||
      failed(simplifyBufferOps(module, run)))
    return failure();
  gpu::GPUModuleOp device = mergeKernelModules(module);
  FailureOr<std::vector<Kernel>> kernels = findKernels(module);
  if (failed(kernels))
    return failure();

  GPUProgram program;
  program.artifact.target = chip.name;
  HostBuilder builder(module);
  prepareParameters(builder, module, *kernels, *entries);
  if (failed(describeEntries(*entries, kBufferAlignment, program.artifact)) ||
      failed(passFrame(module)))
    return failure();
  createHostEntry(builder, *entries, program.artifact);
  for (Kernel &kernel : *kernels) {
    passAssertionFlag(builder, kernel);
    program.artifact.kernels.push_back(describeKernel(kernel, chip));
  }

  DeviceTypeConverters converters(module.getContext());
  if (device) {
    device.walk(expandAllReduce);
    device.walk(settleIndexWidth);
    device.setTargetsAttr(builder.getArrayAttr(NVVM::NVVMTargetAttr::get(
        module.getContext(), /*optLevel=*/3, "nvptx64-nvidia-cuda", chip.name,
        "+ptx" + std::to_string(chip.ptxVersion))));
    if (failed(lowerDeviceMemory(device, *kernels, converters)))
      return failure();
  }
  if (failed(lowerHost(builder, module, *kernels, program)))
    return failure();
  extractExternalKernels(*kernels, program);
  for (Kernel &kernel : *kernels)
    flattenParameters(kernel.function, converters.get(kernel.function));

  if (failed(lowerToPrimitives(module, run)) ||
      (device && failed(convertDeviceToLLVM(device, *kernels, converters,
                                            program.artifact.assertions))) ||
      failed(convertHostToLLVM(module)))
    return failure();
  return program;
}

namespace {
struct ConvertMemPlanToNVVMPass
    : memplan::impl::ConvertMemPlanToNVVMPassBase<ConvertMemPlanToNVVMPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    insertLoweringDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    const Chip *target = chip.empty() ? getChip(module) : findChip(chip);
    if (!target) {
      emitError(module.getLoc())
          << "expected a known chip, such as sm_90, in the option 'chip' or "
             "the attribute '"
          << kChipAttr << "'";
      return signalPassFailure();
    }
    if (DataLayout(module).getTypeSizeInBits(Builder(module).getIndexType()) !=
        64) {
      emitError(module.getLoc(), "an index has 64 bits in a GPU's memory, and "
                                 "this module's data layout says otherwise");
      return signalPassFailure();
    }
    auto run = [&](OpPassManager &pm, ModuleOp op) {
      return runPipeline(pm, op);
    };
    if (failed(convertToNVVM(module, *target, entry, run)))
      return signalPassFailure();
    numModules += llvm::range_size(module.getOps<gpu::GPUModuleOp>());
  }
};
} // namespace
