//===- Compile.cpp - From a model to its host and device code -------------===//
//
// Only ptxas knows whether a tile fits a thread's registers. Where a kernel
// spills and has a smaller tile, the whole model is planned again from its
// source, with that kernel's name in `memplan.spilled`.
//
//===----------------------------------------------------------------------===//

#include "Pipelines/Compile.h"

#include "Backend/CPU/Emit.h"
#include "Backend/CUDA/PTX/DeviceCode.h"
#include "Backend/Host/HostObject.h"
#include "Dialect/Records.h"
#include "Pipelines/Stages.h"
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

static constexpr int kMostRetries = 4;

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
    CompiledModel model;
    if (failed(targetsGPU(options) ? compileForGPU(model)
                                   : compileForCPU(model)))
      return signalPassFailure();
    if (result)
      *result = std::move(model);
  }

private:
  /// The kernels that spill, and how many bytes.
  using Spills = SmallVector<std::pair<gpu::GPUFuncOp, int64_t>>;

  auto getRunner() {
    return
        [this](OpPassManager &pm, ModuleOp op) { return runPipeline(pm, op); };
  }
  LogicalResult place(CompiledModel &model);
  LogicalResult compileForCPU(CompiledModel &model);
  LogicalResult compileForGPU(CompiledModel &model);
  FailureOr<Spills> attempt(CompiledModel &model);
  LogicalResult reportUsage(CompiledModel &model, const Spills &spills);

  PlanOptions options;
  CompiledModel *result;
};
} // namespace

LogicalResult CompilePass::place(CompiledModel &model) {
  OpPassManager stages(ModuleOp::getOperationName());
  buildPlacePipeline(stages, options);
  if (failed(runPipeline(stages, getOperation())))
    return failure();
  model.placed = getOperation().clone();
  OpPassManager sanitizer(ModuleOp::getOperationName());
  addSanitizeStage(sanitizer, options);
  return runPipeline(sanitizer, getOperation());
}

LogicalResult CompilePass::compileForCPU(CompiledModel &model) {
  if (failed(place(model)))
    return failure();
  FailureOr<HostProgram> program =
      cpu::convertToLLVM(getOperation(), options.entry,
                         {options.cpu, options.threads}, getRunner());
  if (succeeded(program))
    model.program = std::move(*program);
  return program;
}

FailureOr<CompilePass::Spills> CompilePass::attempt(CompiledModel &model) {
  ModuleOp module = getOperation();
  if (failed(place(model)))
    return failure();
  const Chip &chip = *getChip(module);
  FailureOr<GPUProgram> program =
      convertToNVVM(module, chip, options.entry, getRunner());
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
    kUsageAttr.set(kernel, UsageAttr::get(&getContext(), registers, spillBytes,
                                          stackBytes));
    if (spillBytes > 0)
      spills.emplace_back(kernel, spillBytes);
  }
  return spills;
}

/// Counts one more spill for each kernel that has a smaller tile to try.
static bool
askForSmallerTiles(ModuleOp source,
                   ArrayRef<std::pair<gpu::GPUFuncOp, int64_t>> spills) {
  NamedAttrList counts(kSpilledAttr.get(source));
  bool asked = false;
  for (auto [kernel, bytes] : spills) {
    if (!kCanShrinkAttr.isSet(kernel))
      continue;
    auto count = dyn_cast_if_present<IntegerAttr>(counts.get(kernel.getName()));
    counts.set(kernel.getName(), Builder(source).getI64IntegerAttr(
                                     count ? count.getInt() + 1 : 1));
    asked = true;
  }
  kSpilledAttr.set(source, counts.getDictionary(source.getContext()));
  return asked;
}

LogicalResult CompilePass::compileForGPU(CompiledModel &model) {
  ModuleOp module = getOperation();
  OwningOpRef<ModuleOp> source = module.clone();
  FailureOr<Spills> spills = attempt(model);
  for (int retry = 0; retry < kMostRetries && succeeded(spills) &&
                      askForSmallerTiles(*source, *spills);
       ++retry) {
    OwningOpRef<ModuleOp> copy = source->clone();
    module.getBodyRegion().takeBody(copy->getBodyRegion());
    module->setAttrs(copy.get()->getAttrDictionary());
    // The first attempt has made every remark and warning.
    ScopedDiagnosticHandler onlyErrors(&getContext(), [](Diagnostic &message) {
      return success(message.getSeverity() != DiagnosticSeverity::Error);
    });
    spills = attempt(model);
  }
  return failed(spills) ? failure() : reportUsage(model, *spills);
}

LogicalResult CompilePass::reportUsage(CompiledModel &model,
                                       const Spills &spills) {
  for (auto [kernel, bytes] : spills)
    emitWarning(kernel.getLoc())
        << "kernel '" << kernel.getName() << "' spills " << bytes
        << " bytes of registers to local memory";
  if (llvm::Error error = updateReport(*model.placed, options))
    return emitError(getOperation().getLoc()) << toString(std::move(error));
  return success();
}

void memplan::addCompilePass(OpPassManager &pm, const PlanOptions &options,
                             CompiledModel *result) {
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
  FailureOr<std::string> weights = packSegment(program.weights);
  if (failed(weights))
    return failure();
  FailureOr<std::string> state = packSegment(program.state);
  if (failed(state))
    return failure();
  program.artifact.weights = std::move(*weights);
  program.artifact.state = std::move(*state);
  for (Operation &op : llvm::make_early_inc_range(module.getOps()))
    if (isa<gpu::BinaryOp>(op) || op.hasAttr(kWeightsOffsetAttr) ||
        op.hasAttr(kStateOffsetAttr))
      op.erase();

  std::unique_ptr<Backend> backend = createHostBackend(module, processor);
  if (!backend)
    return failure();
  return emitHostObject(*backend, program.artifact.isForCpu()
                                      ? HostWork::Model
                                      : HostWork::Launches);
}
