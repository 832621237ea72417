//===- Compile.cpp - From a model to its host and device code -------------===//

#include "Pipelines/Compile.h"

#include "Backend/CPU/Emit.h"
#include "Backend/CUDA/PTX/DeviceCode.h"
#include "Backend/Host/HostObject.h"
#include "Dialect/Records.h"
#include "Pipelines/Driver.h"
#include "Pipelines/Stages.h"
#include "memplan/Passes/Sanitize.h"
#include "memplan/Pipelines.h"
#include "memplan/Report.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"

using namespace mlir;
using namespace memplan;

/// In the order of the artifact's kernels.
static SmallVector<gpu::GPUFuncOp> getPlacedKernels(ModuleOp placed) {
  SmallVector<gpu::GPUFuncOp> kernels;
  for (auto device : placed.getOps<gpu::GPUModuleOp>())
    llvm::copy_if(device.getOps<gpu::GPUFuncOp>(), std::back_inserter(kernels),
                  [](gpu::GPUFuncOp function) { return function.isKernel(); });
  return kernels;
}

void memplan::setKernelTraffic(CompiledModel &model, size_t index,
                               TrafficAttr traffic) {
  kTrafficAttr.set(getPlacedKernels(*model.placed)[index], traffic);
}

llvm::Error memplan::updateReport(ModuleOp placed, const PlanOptions &options) {
  if (options.report.empty())
    return llvm::Error::success();
  llvm::Expected<Plan> plan = readPlan(placed, options);
  return plan ? writeReport(*plan, options.report) : plan.takeError();
}

/// Stands a `gpu.binary` in the place of the kernels.
static void embedBinary(gpu::GPUModuleOp device,
                        const runtime::DeviceModule &code) {
  OpBuilder builder(device);
  SmallVector<Attribute> objects;
  auto add = [&](gpu::CompilationTarget format, StringRef bytes) {
    if (!bytes.empty())
      objects.push_back(gpu::ObjectAttr::get(device.getTargetsAttr()[0], format,
                                             builder.getStringAttr(bytes)));
  };
  for (const runtime::Cubin &cubin : code.cubins)
    add(gpu::CompilationTarget::Binary, cubin.image.get());
  add(gpu::CompilationTarget::Assembly, code.ptx.get());
  if (objects.empty())
    add(gpu::CompilationTarget::Offload, code.bitcode.get());
  gpu::BinaryOp::create(builder, device.getLoc(), device.getName(), nullptr,
                        objects);
  device.erase();
}

FailureOr<Processor> memplan::findProcessor(Location loc, StringRef triple,
                                            StringRef name) {
  llvm::Expected<Processor> processor = Processor::lookUp(triple, name);
  if (!processor)
    return emitError(loc) << toString(processor.takeError());
  return std::move(*processor);
}

using Spills = SmallVector<RegisterSpill>;

static FailureOr<Spills> lowerForGPU(ModuleOp module, StringRef entry,
                                     StageRunner run, CompiledModel &model) {
  const Chip &chip = *getChip(module);
  FailureOr<GPUProgram> program = convertToNVVM(module, chip, entry, run);
  if (failed(program))
    return failure();

  llvm::StringMap<KernelUsage> usage;
  if (auto devices = module.getOps<gpu::GPUModuleOp>(); !devices.empty()) {
    auto compiled = compileDeviceCode(*devices.begin(), chip, *program);
    if (failed(compiled))
      return failure();
    usage = std::move(*compiled);
    embedBinary(*devices.begin(), program->artifact.modules.front());
  }
  model.program = std::move(static_cast<HostProgram &>(*program));

  Spills spills;
  for (auto [index, kernel] :
       llvm::enumerate(getPlacedKernels(*model.placed))) {
    auto found = usage.find(model.program.artifact.kernels[index].name);
    if (found == usage.end())
      continue;
    auto [registers, spillBytes, stackBytes] = found->second;
    kUsageAttr.set(kernel, UsageAttr::get(module.getContext(), registers,
                                          spillBytes, stackBytes));
    if (spillBytes > 0)
      spills.push_back({kernel, spillBytes});
  }
  return spills;
}

static FailureOr<Spills> lowerModel(ModuleOp module, const PlanOptions &options,
                                    StageRunner run, CompiledModel &model) {
  model.placed = module.clone();
  OpPassManager sanitizer(ModuleOp::getOperationName());
  addSanitizeStage(sanitizer, options);
  if (failed(run(sanitizer, module)))
    return failure();
  if (targetsGPU(options))
    return lowerForGPU(module, options.entry, run, model);

  FailureOr<Processor> processor =
      findProcessor(module.getLoc(), options.triple, options.cpu);
  if (failed(processor))
    return failure();
  FailureOr<HostProgram> program = cpu::convertToLLVM(
      module, options.entry,
      {*processor, options.threads, options.isFreestanding}, run);
  if (failed(program))
    return failure();
  model.program = std::move(*program);
  return Spills();
}

namespace {
class CompilePass : public PassWrapper<CompilePass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CompilePass)

  CompilePass(PlanOptions options, CompiledModel *result)
      : options(std::move(options)), result(result) {
    this->options.emitsCode = true;
  }

  StringRef getName() const override { return "MemPlanCompile"; }
  StringRef getArgument() const override { return "memplan-to-nvvm"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    OpPassManager stages(ModuleOp::getOperationName());
    buildPlacePipeline(stages, options);
    addSanitizeStage(stages, options);
    stages.getDependentDialects(registry);
    insertLoweringDialects(registry);
    registerBuiltinDialectTranslation(registry);
    registerGPUDialectTranslation(registry);
    registerLLVMDialectTranslation(registry);
    registerNVVMDialectTranslation(registry);
  }

  void runOnOperation() override {
    // Our own back ends lay data out as their processors do.
    getOperation()->removeAttr(DLTIDialect::kDataLayoutAttrName);
    auto run = [this](OpPassManager &pm, ModuleOp module) {
      return runPipeline(pm, module);
    };
    auto lower = [&](ModuleOp module, CompiledModel &model) {
      return lowerModel(module, options, run, model);
    };
    if (failed(drive(getOperation(), options, run, lower, result)))
      signalPassFailure();
  }

private:
  PlanOptions options;
  CompiledModel *result;
};
} // namespace

void memplan::addCompilePass(OpPassManager &pm, const PlanOptions &options,
                             CompiledModel *result) {
  if (targetsGPU(options))
    pm.addPass(createReviewKernelsPass());
  pm.addPass(std::make_unique<CompilePass>(options, result));
}

void memplan::buildNVVMPipeline(OpPassManager &pm, const PlanOptions &options) {
  PlanOptions forGPU = options;
  if (options.target == PlanOptions().target)
    forGPU.target = kDefaultChip;
  addCompilePass(pm, forGPU);
}

FailureOr<std::string> memplan::finishModel(ModuleOp module,
                                            HostProgram &program,
                                            StringRef processor) {
  // A CPU then uses them where they lie.
  program.weights.alignment = program.artifact.dataAlignment;
  FailureOr<runtime::Blob> weights = packSegment(program.weights);
  if (failed(weights))
    return failure();
  FailureOr<runtime::Blob> state = packSegment(program.state);
  if (failed(state))
    return failure();
  program.artifact.weights = std::move(*weights);
  program.artifact.state = std::move(*state);
  for (Operation &op : llvm::make_early_inc_range(module.getOps()))
    if (isa<gpu::BinaryOp>(op) || op.hasAttr(kWeightsOffsetAttr) ||
        op.hasAttr(kStateOffsetAttr))
      op.erase();

  FailureOr<Processor> host = findProcessor(module.getLoc(), "", processor);
  std::unique_ptr<Backend> backend =
      succeeded(host) ? createHostBackend(module, *host) : nullptr;
  if (!backend)
    return failure();
  return emitHostObject(*backend, program.artifact.isForCpu()
                                      ? HostWork::Model
                                      : HostWork::Launches);
}
