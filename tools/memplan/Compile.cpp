//===- Compile.cpp - memplan compile --------------------------------------===//

#include "Flags.h"
#include "Model.h"
#include "Progress.h"

using namespace memplan;
using namespace memplan::tool;

namespace {
struct CompileCommand : Command {
  Exit run() override;

  CompilationFlags flags;
  cl::opt<std::string> output{"o", cl::Required, cl::value_desc("file"),
                              cl::desc("Where to write")};
  cl::opt<Emit> emit{
      "emit", cl::desc("What to write"), cl::init(Emit::Library),
      cl::values(
          clEnumValN(Emit::Library, "library", "A shared library and a header"),
          clEnumValN(Emit::Object, "object",
                     "A freestanding object and a header"),
          clEnumValN(Emit::MLIR, "mlir",
                     "What memplan-plan or memplan-to-nvvm gives"),
          clEnumValN(Emit::Placed, "placed", "The plan, in memplan IR"),
          clEnumValN(Emit::PTX, "ptx", "The kernels, as one PTX module"),
          clEnumValN(Emit::Cubin, "cubin", "The kernels, assembled"))};
  cl::opt<WeightsPlacement> weights{
      "weights", cl::desc("Where a library's weights go"),
      cl::init(WeightsPlacement::Auto),
      cl::values(
          clEnumValN(WeightsPlacement::Auto, "auto", "Beside it if large"),
          clEnumValN(WeightsPlacement::Inline, "inline", "Inside it"),
          clEnumValN(WeightsPlacement::File, "file", "Beside it"))};
  cl::opt<bool> bitcode{
      "bitcode", cl::init(true),
      cl::desc("Keep what the simulator runs in the library (default true)")};
  cl::opt<std::string> section{
      "weights-section", cl::value_desc("name"),
      cl::desc("The section of an object's weights (default .rodata)")};
  cl::opt<std::string> processor{
      "cpu", cl::init("generic"), cl::value_desc("name"),
      cl::desc("The processor for host code: generic, native or LLVM's name")};
};
} // namespace

Exit CompileCommand::run() {
  CompilerOptions options;
  if (Exit status = flags.read(options); status != Exit::Done)
    return status;
  options.emit = emit;
  options.weights = weights;
  options.bitcode = bitcode;
  options.cpu = processor;
  options.weightsSection = section;

  // Linking resets the options.
  std::string path = output;
  Model model;
  if (llvm::Error error = model.read(flags.model.path))
    return fail(std::move(error));
  llvm::Expected<Plan> plan = withProgress("compiling", [&] {
    return compileModel(model.getModule(), options, path);
  });
  if (!plan)
    return fail(plan.takeError());
  if (path != "-")
    printText(*plan, llvm::outs());
  return Exit::Done;
}

const CommandInfo tool::kCompileCommand = {
    "compile", "Compile a model to a library, or to its kernels",
    "  memplan compile model.mlir --target=sm_90 -o model.so\n"
    "  memplan compile model.mlir --target=cpu --cpu=native -o model.so\n"
    "  memplan compile model.mlir --random-weights --emit=ptx -o model.ptx\n",
    createCommand<CompileCommand>};
