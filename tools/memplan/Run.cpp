//===- Run.cpp - memplan run ----------------------------------------------===//

#include "Flags.h"
#include "Model.h"
#include "Progress.h"
#include "Support/Arrays/Npy.h"
#include "Support/Files.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Threading.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tool;

namespace {
struct RunCommand : Command {
  Exit run() override;

  Exit readOptions(CompilerOptions &options) const;
  llvm::Expected<Executable> open(const CompilerOptions &options);
  llvm::Error execute(Executable &executable);
  llvm::Error printOutcome(Executable &executable, const Execution &execution);
  llvm::Error writeFiles(const Execution &execution) const;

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
  cl::opt<bool> check{"check", cl::desc("Compare with the unplanned program")};
  cl::opt<double> tolerance{"tolerance", cl::value_desc("error"),
                            cl::desc("The relative error that --check allows")};
  cl::opt<unsigned> repeat{
      "repeat", cl::value_desc("count"),
      cl::desc("Time this many more runs, and print the median")};
  cl::opt<bool> profile{"profile", cl::desc("Time each kernel and transfer")};
  cl::opt<std::string> trace{"trace", cl::value_desc("file"),
                             cl::desc("Write the profile as a Chrome trace")};

  /// Absent where the file is a compiled library.
  std::optional<Model> model;
};
} // namespace

Exit RunCommand::readOptions(CompilerOptions &options) const {
  if (!std::isfinite(tolerance.getValue()) || tolerance < 0)
    return failUsage("--tolerance must be a finite number, and not negative");
  if (tolerance.getNumOccurrences())
    options.tolerance = tolerance.getValue();
  if (!flags.model.triple.empty())
    return failUsage(
        "a model runs on this machine, so --triple does not apply");
  protectInputs(inputs);
  options.cpu = "native";
  options.device = deviceKind;
  options.profile = profile || !trace.empty();
  options.repeat = repeat;
  Exit status = flags.read(options);
  if (!flags.model.threads.getNumOccurrences())
    options.threads = std::min(
        llvm::hardware_concurrency().compute_thread_count(), kMostThreads);
  return status;
}

llvm::Expected<Executable> RunCommand::open(const CompilerOptions &options) {
  if (llvm::Error error = checkInputFiles(inputs))
    return error;
  StringRef path = flags.model.path;
  if (isLibrary(path)) {
    if (check || options.sanitize || !options.report.empty())
      return llvm::make_error<OptionError>(
          "--check, --sanitize and --report need the model's MLIR, and this is "
          "a compiled library");
    return Executable::load(path, options);
  }
  if (llvm::Error error = model.emplace().read(path))
    return error;
  Progress progress("compiling");
  return Executable::compile(model->getModule(), options);
}

llvm::Error RunCommand::printOutcome(Executable &executable,
                                     const Execution &execution) {
  raw_ostream &os = getLog();
  if (model) {
    llvm::Expected<Plan> plan = executable.getPlan();
    if (!plan)
      return plan.takeError();
    printText(*plan, os);
    os << "\n";
  }
  if (profile)
    os << execution.profileTable << "\n";
  os << "device: " << executable.describeDevice() << "\n";
  if (execution.transferredBytes > 0)
    os << "transfers: " << execution.transferredBytes << " B, counted\n";
  for (const Output &output : execution.outputs)
    printOutput(output, os);
  if (std::vector<double> seconds = execution.seconds; !seconds.empty()) {
    llvm::sort(seconds);
    os << llvm::formatv("time: {0:f3} ms, the median of {1} runs\n",
                        1e3 * seconds[seconds.size() / 2], seconds.size());
  }
  return llvm::Error::success();
}

llvm::Error RunCommand::writeFiles(const Execution &execution) const {
  OutputFiles files;
  for (auto [path, output] : llvm::zip(outputs, execution.outputs))
    if (llvm::Error error = files.add(
            path, [&](raw_ostream &os) { writeNpy(output.array, os); }))
      return error;
  if (!trace.empty())
    if (llvm::Error error = files.add(
            trace, [&](raw_ostream &os) { os << execution.profileTrace; }))
      return error;
  return files.commit();
}

llvm::Error RunCommand::execute(Executable &executable) {
  if (outputs.size() > executable.countOutputs())
    return llvm::createStringError(llvm::formatv(
        "'{0}' has {1} outputs, and {2} files were given",
        executable.getEntryName(), executable.countOutputs(), outputs.size()));
  llvm::Expected<std::vector<Array>> arguments = executable.makeInputs(inputs);
  if (!arguments)
    return arguments.takeError();
  llvm::Expected<Execution> execution = withProgress("running", [&] {
    return executable.run(check ? *arguments : std::move(*arguments));
  });
  if (!execution)
    return execution.takeError();
  if (llvm::Error error = printOutcome(executable, *execution))
    return error;

  if (check) {
    // It waits, so as not to meet the progress line.
    llvm::buffer_ostream log(getLog());
    Progress progress("checking");
    if (llvm::Error error =
            executable.check(std::move(*arguments), execution->outputs, log))
      return error;
  }
  return writeFiles(*execution);
}

Exit RunCommand::run() {
  CompilerOptions options;
  if (Exit status = readOptions(options); status != Exit::Done)
    return status;
  llvm::Expected<Executable> executable = open(options);
  llvm::Error error =
      executable ? execute(*executable) : executable.takeError();
  return error ? fail(std::move(error)) : Exit::Done;
}

const CommandInfo tool::kRunCommand = {
    "run", "Run a model or a library on a GPU, the simulator or the CPU",
    "  memplan run model.mlir --input=x.npy --output=y.npy --check\n"
    "  memplan run model.mlir --device=sim --target=sm_80 --random-weights\n"
    "  memplan run model.so --profile --trace=trace.json\n",
    createCommand<RunCommand>};
