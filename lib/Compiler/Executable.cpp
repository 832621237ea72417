//===- Executable.cpp - A model that runs in this process -----------------===//

#include "Compiler/Check.h"
#include "Compiler/Device.h"
#include "Compiler/Packaging/Library.h"
#include "Compiler/Steps.h"
#include "Compiler/Values.h"
#include "Simulator/Simulator.h"
#include "memplan/Target.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace memplan;

struct Executable::Impl {
  /// Opens the device, and takes its target where none is named.
  llvm::Error openDeviceFor(ModuleOp module);

  CompilerOptions options;
  Device device;
  LoadedModel model;

  // A loaded library has none of these.
  OwningOpRef<ModuleOp> source;
  CompiledModel compiled;
  std::string object;
  std::optional<LoadedObject> code;
};

Executable::Executable(CompilerOptions options)
    : impl(std::make_unique<Impl>()) {
  impl->options = std::move(options);
}

Executable::Executable(Executable &&) noexcept = default;
Executable::~Executable() = default;

llvm::Error Executable::Impl::openDeviceFor(ModuleOp module) {
  Needs needs = hasKernels(module) ? Needs::GPU : Needs::Nothing;
  if (!options.target.empty()) {
    llvm::Expected<Target> target = loadTarget(options.target);
    if (!target)
      return target.takeError();
    needs = target->chip ? Needs::GPU : Needs::CPU;
  }
  llvm::Error error = device.open(options.device, needs);
  if (options.target.empty())
    options.target = device.getTarget();
  return error;
}

llvm::Expected<Executable> Executable::compile(ModuleOp module,
                                               CompilerOptions options) {
  if (llvm::Error error = prepareModel(module, options, /*needsWeights=*/true))
    return error;
  Executable executable(std::move(options));
  Impl &self = *executable.impl;
  if (llvm::Error error = self.openDeviceFor(module))
    return error;

  self.source = module.clone();
  if (llvm::Error error =
          runPasses(module, self.options, [&](OpPassManager &pm) {
            addCompilePass(pm, self.options, &self.compiled);
          }))
    return error;
  self.options.onActivity("compiling host code");
  FailureOr<std::string> object =
      finishModel(module, self.compiled.program, self.options.cpu);
  self.code = loadHostCode(module.getLoc(), object);
  if (!self.code)
    return diagnosed();
  self.object = std::move(*object);
  self.model = {std::move(self.compiled.program.artifact),
                self.code->getEntry<MemPlanHostEntry>()};
  return executable;
}

llvm::Expected<Executable> Executable::load(StringRef path,
                                            CompilerOptions options) {
  llvm::Expected<LoadedLibrary> library = loadLibrary(path);
  if (!library)
    return library.takeError();
  runtime::Artifact &artifact = library->artifact;
  runtime::Result<size_t> selected = artifact.findEntry(options.entry);
  if (!selected.ok())
    return llvm::createStringError(selected.status().getMessage());

  Executable executable(std::move(options));
  Impl &self = *executable.impl;
  if (llvm::Error error = self.device.open(
          self.options.device, artifact.isForCpu() ? Needs::CPU : Needs::GPU))
    return error;
  self.model = {std::move(artifact), library->entry, library->folder,
                *selected};
  return executable;
}

void Executable::dropSource() {
  impl->source = nullptr;
  impl->compiled = {};
  impl->options.onActivity = CompilerOptions().onActivity;
}

llvm::Error Executable::save(StringRef path) const {
  if (!impl->code)
    return llvm::make_error<OptionError>(
        "this model was loaded from a library; copy that file");
  return writeLibrary(impl->model.artifact, impl->object, path,
                      impl->options.weights);
}

llvm::Expected<RuntimeHandles> Executable::share() const {
  return impl->device.share(impl->model);
}

StringRef Executable::getEntryName() const {
  return impl->model.getSignature().name;
}

size_t Executable::countOutputs() const {
  const runtime::Signature &signature = impl->model.getSignature();
  return signature.results.size() +
         llvm::count_if(signature.arguments, [](const runtime::Value &value) {
           return value.written;
         });
}

std::string Executable::describeDevice() const {
  return impl->device.describe(impl->model.artifact);
}

llvm::Expected<std::vector<Array>>
Executable::makeInputs(ArrayRef<std::string> given) const {
  InputRequest request{given, impl->options.dynamicSize, impl->options.seed};
  if (impl->source)
    request.uses =
        impl->source->lookupSymbol<func::FuncOp>(getEntryName()).getArguments();
  return memplan::makeInputs(impl->model.getSignature(), request);
}

llvm::Expected<Execution> Executable::run(std::vector<Array> inputs) {
  llvm::Expected<Execution> done =
      impl->device.run(impl->model, std::move(inputs), impl->options);
  if (!done)
    return llvm::createStringError(toString(done.takeError()) +
                                   "\nnote: the device was " +
                                   describeDevice());
  return done;
}

static llvm::Error needSource(StringRef what) {
  return llvm::make_error<OptionError>(
      what + " needs the model's MLIR, and this is a compiled library");
}

llvm::Expected<Plan> Executable::getPlan() {
  if (!impl->source)
    return needSource("a plan");
  CompiledModel &compiled = impl->compiled;
  if (impl->device.getKind() == DeviceKind::Simulator) {
    std::map<std::string, sim::Counters> counted = sim::getStatistics().kernels;
    for (auto [index, kernel] : llvm::enumerate(impl->model.artifact.kernels))
      if (auto found = counted.find(kernel.name); found != counted.end())
        setKernelTraffic(compiled, index,
                         TrafficAttr::get(compiled.placed->getContext(),
                                          found->second.bankConflicts,
                                          found->second.globalBytesRequested,
                                          found->second.globalBytesMoved));
    if (llvm::Error error = updateReport(*compiled.placed, impl->options))
      return error;
  }
  return readPlan(*compiled.placed, impl->options);
}

llvm::Error Executable::check(std::vector<Array> inputs,
                              ArrayRef<Output> outputs,
                              raw_ostream &log) const {
  if (!impl->source)
    return needSource("a check");
  OwningOpRef<ModuleOp> source = impl->source->clone();
  return checkOutputs({*source, std::move(inputs), impl->options}, impl->device,
                      impl->model.getSignature(), outputs, log);
}
