//===- Run.cpp - memplan run ----------------------------------------------===//

#include "Check.h"
#include "Compilation.h"
#include "Compiler/Packaging/Library.h"
#include "Simulator/Simulator.h"
#include "Support/Arrays/Npy.h"
#include "Support/Files.h"
#include "memplan/Target.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tool;

namespace {
struct RunCommand : Command {
  Exit run() override;

  Exit runLibrary();
  Exit runSource(PlanOptions &options);
  Exit openDevice(PlanOptions &options, ModuleOp module);
  Exit execute(const Executable &model, ArrayRef<BlockArgument> uses);
  Exit reportPlan(CompiledModel &compiled, const PlanOptions &options);
  void printOutcome(const runtime::Artifact &artifact);
  Exit writeFiles(const runtime::Artifact &artifact);

  /// Standard output, unless a file is written there.
  raw_ostream &getLog() {
    return llvm::is_contained(outputs, "-") || trace == "-" ? llvm::errs()
                                                            : llvm::outs();
  }

  CompilationFlags flags;
  cl::opt<DeviceKind> deviceKind{
      "device", cl::desc("Where to run"), cl::init(DeviceKind::Auto),
      cl::values(clEnumValN(DeviceKind::Auto, "auto", "A GPU if there is one"),
                 clEnumValN(DeviceKind::CUDA, "cuda", "The first GPU"),
                 clEnumValN(DeviceKind::Simulator, "sim",
                            "The kernels, simulated and checked"),
                 clEnumValN(DeviceKind::CPU, "cpu", "The planned program"))};
  cl::list<std::string> inputs{
      "input", cl::value_desc("file"),
      cl::desc("The next argument: a .npy file, a number, or 'random'")};
  cl::list<std::string> outputs{
      "output", cl::value_desc("file"),
      cl::desc("A .npy file for the next result, then written argument")};
  cl::opt<unsigned> dynamicSize{
      "dynamic-size", cl::value_desc("size"),
      cl::desc("Each dynamic dimension of a made-up input (default 4)")};
  cl::opt<bool> check{"check", cl::desc("Compare with the unplanned program")};
  cl::opt<double> tolerance{"tolerance", cl::value_desc("error"),
                            cl::desc("The relative error that --check allows")};
  cl::opt<bool> profile{"profile", cl::desc("Time each kernel and transfer")};
  cl::opt<std::string> trace{"trace", cl::value_desc("file"),
                             cl::desc("Write the profile as a Chrome trace")};

  Device device;
  /// As the model left them, and, for a check, as it was given them.
  std::vector<Array> arguments, originalArguments;
  Execution execution;
};
} // namespace

Exit RunCommand::execute(const Executable &model,
                         ArrayRef<BlockArgument> uses) {
  const runtime::Artifact &artifact = model.artifact;
  if (outputs.size() > countOutputs(artifact))
    return fail(llvm::formatv("'{0}' has {1} outputs, and {2} files were given",
                              artifact.entry, countOutputs(artifact),
                              outputs.size()));
  InputRequest request{inputs, std::nullopt, flags.seed, uses};
  if (dynamicSize.getNumOccurrences() != 0)
    request.dynamicSize = dynamicSize;
  llvm::Expected<std::vector<Array>> made = makeInputs(artifact, request);
  if (!made)
    return fail(made.takeError());
  arguments = std::move(*made);
  if (check)
    originalArguments = arguments;

  llvm::Expected<Execution> done =
      device.run(model, arguments, profile || !trace.empty());
  if (!done)
    return fail(toString(done.takeError()) + "\nnote: the device was " +
                device.describe(artifact));
  execution = std::move(*done);
  return Exit::Done;
}

void RunCommand::printOutcome(const runtime::Artifact &artifact) {
  raw_ostream &os = getLog();
  if (profile)
    os << execution.profileTable << "\n";
  os << "device: " << device.describe(artifact) << "\n";
  for (const Output &output :
       getOutputs(artifact, execution.results, arguments))
    printOutput(output, os);
}

Exit RunCommand::writeFiles(const runtime::Artifact &artifact) {
  OutputFiles files;
  for (auto [path, output] :
       llvm::zip(outputs, getOutputs(artifact, execution.results, arguments)))
    if (llvm::Error error = files.add(
            path, [&](raw_ostream &os) { writeNpy(output.array, os); }))
      return fail(std::move(error));
  if (!trace.empty())
    if (llvm::Error error = files.add(
            trace, [&](raw_ostream &os) { os << execution.profileTrace; }))
      return fail(std::move(error));
  return toExit(files.commit());
}

Exit RunCommand::runLibrary() {
  if (check || flags.sanitize || !flags.model.placement.report.empty())
    return failUsage("--check, --sanitize and --report need the model's MLIR, "
                     "and this is a compiled library");
  llvm::Expected<LoadedLibrary> library = loadLibrary(flags.model.path);
  if (!library)
    return fail(library.takeError());
  const runtime::Artifact &artifact = library->artifact;
  if (!flags.model.entry.empty() && flags.model.entry != artifact.entry)
    return fail("the library's one entry is '" + artifact.entry + "'");

  Exit status =
      device.open(deviceKind, artifact.isForCpu() ? Needs::CPU : Needs::GPU);
  if (status == Exit::Done)
    status = execute({artifact, library->entry, library->folder}, {});
  if (status != Exit::Done)
    return status;
  printOutcome(artifact);
  return writeFiles(artifact);
}

Exit RunCommand::openDevice(PlanOptions &options, ModuleOp module) {
  Needs needs = hasKernels(module) ? Needs::GPU : Needs::Nothing;
  if (flags.hasTarget()) {
    llvm::Expected<Target> target = loadTarget(options.target);
    if (!target)
      return fail(target.takeError());
    needs = target->chip ? Needs::GPU : Needs::CPU;
  }
  Exit status = device.open(deviceKind, needs);
  if (!flags.hasTarget())
    options.target = device.getTarget();
  return status;
}

/// Prints the plan, with what the simulator counted, and writes its report.
Exit RunCommand::reportPlan(CompiledModel &compiled,
                            const PlanOptions &options) {
  if (device.getKind() == DeviceKind::Simulator) {
    std::map<std::string, sim::Counters> counted = sim::getStatistics().kernels;
    for (auto [index, kernel] :
         llvm::enumerate(compiled.program.artifact.kernels))
      if (auto found = counted.find(kernel.name); found != counted.end())
        setKernelFigures(
            compiled, index,
            {{"bank_conflicts", found->second.bankConflicts},
             {"global_bytes_requested", found->second.globalBytesRequested},
             {"global_bytes_moved", found->second.globalBytesMoved}});
    if (llvm::Error error = updateReport(*compiled.placed, options))
      return fail(std::move(error));
  }
  Exit status = printPlan(*compiled.placed, options, getLog());
  getLog() << "\n";
  return status;
}

Exit RunCommand::runSource(PlanOptions &options) {
  std::unique_ptr<Model> model = flags.load(options, /*needsWeights=*/true);
  if (!model)
    return Exit::Failed;
  if (Exit status = openDevice(options, model->getModule());
      status != Exit::Done)
    return status;

  OwningOpRef<ModuleOp> source = model->getModule().clone();
  CompiledModel compiled;
  if (failed(model->run(
          [&](OpPassManager &pm) { addCompilePass(pm, options, &compiled); })))
    return Exit::Failed;
  std::optional<LoadedObject> code = loadHostCode(model->getModule(), compiled);
  if (!code)
    return Exit::Failed;

  const runtime::Artifact &artifact = compiled.program.artifact;
  Exit status =
      execute({artifact, code->getEntry<MemPlanHostEntry>()},
              source->lookupSymbol<func::FuncOp>(options.entry).getArguments());
  if (status == Exit::Done)
    status = reportPlan(compiled, options);
  if (status != Exit::Done)
    return status;
  printOutcome(artifact);
  if (check)
    status = checkOutputs(
        {*source, std::move(originalArguments), options,
         tolerance.getNumOccurrences() ? std::optional<double>(tolerance)
                                       : std::nullopt},
        device, artifact, getOutputs(artifact, execution.results, arguments),
        getLog());
  return status == Exit::Done ? writeFiles(artifact) : status;
}

Exit RunCommand::run() {
  PlanOptions options;
  if (Exit status = flags.read(options); status != Exit::Done)
    return status;
  if (!std::isfinite(tolerance.getValue()) || tolerance < 0)
    return failUsage("--tolerance must be a finite number, and not negative");
  if (llvm::Error error = checkInputFiles(inputs))
    return fail(std::move(error));
  return isLibrary(flags.model.path) ? runLibrary() : runSource(options);
}

const CommandInfo tool::kRunCommand = {
    "run", "Run a model or a library on a GPU, the simulator or the CPU",
    "  memplan run model.mlir --input=x.npy --output=y.npy --check\n"
    "  memplan run model.mlir --device=sim --target=sm_80 --random-weights\n"
    "  memplan run model.so --profile --trace=trace.json\n",
    createCommand<RunCommand>};
