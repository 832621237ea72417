//===- Compile.cpp - memplan compile --------------------------------------===//

#include "Backend/CUDA/PTX/Toolkit.h"
#include "Compilation.h"
#include "Compiler/Packaging/Library.h"
#include "Pipelines/Stages.h"
#include "Progress.h"
#include "Support/Files.h"
#include "memplan/Passes/ToMemRef.h"
#include "memplan/Pipelines.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tool;

namespace {
enum class Emit : uint8_t { Library, MLIR, Placed, PTX, Cubin };

struct CompileCommand : Command {
  Exit run() override;

  bool emitsDeviceCode() const {
    return emit == Emit::PTX || emit == Emit::Cubin;
  }
  Exit chooseTarget(PlanOptions &options, ModuleOp module) const;
  LogicalResult compile(Model &model, const PlanOptions &options,
                        CompiledModel &compiled) const;
  Exit writeText(ModuleOp module) const;
  Exit writeDeviceCode(const runtime::Artifact &artifact) const;
  Exit writeModelLibrary(ModuleOp module, HostProgram &program) const;

  CompilationFlags flags;
  cl::opt<std::string> output{"o", cl::Required, cl::value_desc("file"),
                              cl::desc("Where to write")};
  cl::opt<Emit> emit{
      "emit", cl::desc("What to write"), cl::init(Emit::Library),
      cl::values(
          clEnumValN(Emit::Library, "library", "A shared library and a header"),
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
  cl::opt<std::string> processor{
      "cpu", cl::init("generic"), cl::value_desc("name"),
      cl::desc("The processor for host code: generic, native or LLVM's name")};
};
} // namespace

Exit CompileCommand::chooseTarget(PlanOptions &options, ModuleOp module) const {
  if (!flags.hasTarget() && (emitsDeviceCode() || hasKernels(module)))
    options.target = kDefaultChip;
  if (emitsDeviceCode() && options.target == "cpu")
    return failUsage("--emit=ptx and --emit=cubin need a GPU target");
  return Exit::Done;
}

LogicalResult CompileCommand::compile(Model &model, const PlanOptions &options,
                                      CompiledModel &compiled) const {
  if (emit != Emit::Placed && (emit != Emit::MLIR || targetsGPU(options)))
    return model.run(
        [&](OpPassManager &pm) { addCompilePass(pm, options, &compiled); });
  if (failed(model.run(
          [&](OpPassManager &pm) { buildPlacePipeline(pm, options); })))
    return failure();
  compiled.placed = model.getModule().clone();
  return model.run([&](OpPassManager &pm) {
    addSanitizeStage(pm, options);
    if (emit == Emit::MLIR)
      pm.addPass(createConvertToMemRefPass());
  });
}

Exit CompileCommand::writeText(ModuleOp module) const {
  return toExit(writeFile(output, [&](raw_ostream &os) {
    module.print(os);
    os << "\n";
  }));
}

static Exit failWithoutToolkit(StringRef need) {
  return fail(need + ", but " + Toolkit::kNotFound);
}

Exit CompileCommand::writeDeviceCode(const runtime::Artifact &artifact) const {
  if (artifact.modules.empty())
    return fail("the model needs no kernel for '" + artifact.target +
                "', so there is no device code to write");
  const runtime::DeviceModule &code = artifact.modules.front();
  if (emit == Emit::Cubin && code.cubins.empty())
    return failWithoutToolkit("a cubin needs ptxas");
  StringRef bytes =
      emit == Emit::Cubin ? code.cubins.front().image.get() : code.ptx.get();
  if (bytes.empty())
    return failWithoutToolkit("the kernels' maths needs libdevice");
  return toExit(writeFile(output, [&](raw_ostream &os) { os << bytes; }));
}

Exit CompileCommand::writeModelLibrary(ModuleOp module,
                                       HostProgram &program) const {
  Progress progress("writing the library");
  for (runtime::DeviceModule &code : program.artifact.modules) {
    if (code.ptx.get().empty() && !bitcode)
      return failWithoutToolkit("the kernels' maths needs libdevice");
    if (code.cubins.empty())
      emitWarning(module.getLoc())
          << (code.ptx.get().empty()
                  ? "the library can only be simulated"
                  : "the driver will assemble the library's PTX as it loads")
          << ", since " << Toolkit::kNotFound;
    if (!bitcode)
      code.bitcode = {};
  }
  FailureOr<std::string> object = finishModel(module, program, processor);
  if (failed(object))
    return Exit::Failed;
  return toExit(writeLibrary(program.artifact, *object, output, weights));
}

Exit CompileCommand::run() {
  PlanOptions options;
  if (Exit status = flags.read(options); status != Exit::Done)
    return status;
  if (emit == Emit::Library && output == "-")
    return failUsage("a library cannot be written to standard output");
  bool emitsText = emit == Emit::MLIR || emit == Emit::Placed;
  std::unique_ptr<Model> model = flags.load(options, !emitsText);
  if (!model)
    return Exit::Failed;
  ModuleOp module = model->getModule();
  if (Exit status = chooseTarget(options, module); status != Exit::Done)
    return status;

  CompiledModel compiled;
  if (failed(compile(*model, options, compiled)))
    return Exit::Failed;
  Exit status = emitsText ? writeText(module)
                : emitsDeviceCode()
                    ? writeDeviceCode(compiled.program.artifact)
                    : writeModelLibrary(module, compiled.program);
  if (status != Exit::Done || output == "-")
    return status;
  return printPlan(*compiled.placed, options, llvm::outs());
}

const CommandInfo tool::kCompileCommand = {
    "compile", "Compile a model to a library, or to its kernels",
    "  memplan compile model.mlir --target=sm_90 -o model.so\n"
    "  memplan compile model.mlir --target=cpu --cpu=native -o model.so\n"
    "  memplan compile model.mlir --random-weights --emit=ptx -o model.ptx\n",
    createCommand<CompileCommand>};
