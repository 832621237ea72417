//===- Compile.cpp - From a model to its plan and its files ---------------===//

#include "Backend/CUDA/PTX/Toolkit.h"
#include "Compiler/Object.h"
#include "Compiler/Packaging/Library.h"
#include "Compiler/Steps.h"
#include "Pipelines/Stages.h"
#include "Support/Files.h"
#include "memplan/Passes/ToMemRef.h"
#include "memplan/Pipelines.h"

using namespace mlir;
using namespace memplan;

static llvm::Error place(ModuleOp module, const CompilerOptions &options) {
  return runPasses(module, options,
                   [&](OpPassManager &pm) { buildPlacePipeline(pm, options); });
}

llvm::Expected<Plan> memplan::planModel(ModuleOp module,
                                        CompilerOptions options) {
  if (options.target.empty())
    options.target = "cpu";
  options.emitsCode = options.target == "cpu";
  if (failed(findProcessor(module.getLoc(), options.triple, options.cpu)))
    return diagnosed();
  if (llvm::Error error = resolveEntry(module, options))
    return error;
  if (llvm::Error error = place(module, options))
    return error;
  return readPlan(module, options);
}

/// Takes `module` as far as `options.emit` needs.
static llvm::Error lower(ModuleOp module, const CompilerOptions &options,
                         CompiledModel &compiled) {
  Emit emit = options.emit;
  if (emit != Emit::Placed && (emit != Emit::MLIR || targetsGPU(options)))
    return runPasses(module, options, [&](OpPassManager &pm) {
      addCompilePass(pm, options, &compiled);
    });
  if (llvm::Error error = place(module, options))
    return error;
  compiled.placed = module.clone();
  return runPasses(module, options, [&](OpPassManager &pm) {
    addSanitizeStage(pm, options);
    if (emit == Emit::MLIR)
      pm.addPass(createConvertToMemRefPass());
  });
}

static llvm::Error writeText(ModuleOp module, StringRef path) {
  return writeFile(path, [&](raw_ostream &os) {
    module.print(os);
    os << "\n";
  });
}

static llvm::Error needToolkit(StringRef need) {
  return llvm::createStringError(need + ", but " + Toolkit::kNotFound);
}

static llvm::Error writeDeviceCode(const runtime::Artifact &artifact, Emit emit,
                                   StringRef path) {
  if (artifact.modules.empty())
    return llvm::createStringError("the model needs no kernel for '" +
                                   artifact.target +
                                   "', so there is no device code to write");
  const runtime::DeviceModule &code = artifact.modules.front();
  if (emit == Emit::Cubin && code.cubins.empty())
    return needToolkit("a cubin needs ptxas");
  StringRef bytes =
      emit == Emit::Cubin ? code.cubins.front().image.get() : code.ptx.get();
  if (bytes.empty())
    return needToolkit("the kernels' maths needs libdevice");
  return writeFile(path, [&](raw_ostream &os) { os << bytes; });
}

static llvm::Error writeModelLibrary(ModuleOp module, HostProgram &program,
                                     const CompilerOptions &options,
                                     StringRef path) {
  options.onActivity("writing the library");
  for (runtime::DeviceModule &code : program.artifact.modules) {
    if (code.ptx.get().empty() && !options.bitcode)
      return needToolkit("the kernels' maths needs libdevice");
    if (code.cubins.empty())
      emitWarning(module.getLoc())
          << (code.ptx.get().empty()
                  ? "the library can only be simulated"
                  : "the driver will assemble the library's PTX as it loads")
          << ", since " << Toolkit::kNotFound;
    if (!options.bitcode)
      code.bitcode = {};
  }
  FailureOr<std::string> object = finishModel(module, program, options.cpu);
  if (failed(object))
    return diagnosed();
  return writeLibrary(program.artifact, *object, path, options.weights);
}

static llvm::Expected<Plan>
compileObject(ModuleOp module, CompilerOptions options, StringRef path) {
  if (targetsGPU(options) || options.sanitize || options.threads > 1)
    return llvm::make_error<OptionError>(
        "an object runs with no runtime, and so with no GPU, sanitizer or "
        "threads");
  options.io = IOMode::Workspace;
  options.requirePlanned = options.isFreestanding = options.emitsCode = true;
  CompiledModel compiled;
  if (llvm::Error error = lower(module, options, compiled))
    return error;
  llvm::Expected<Plan> plan = readPlan(*compiled.placed, options);
  options.onActivity("writing the object");
  if (plan)
    if (llvm::Error error =
            writeObject(module, compiled.program, options, path, *plan))
      return error;
  return plan;
}

llvm::Expected<Plan> memplan::compileModel(ModuleOp module,
                                           CompilerOptions options,
                                           StringRef path) {
  bool isText = options.emit == Emit::MLIR || options.emit == Emit::Placed;
  bool isDeviceCode = options.emit == Emit::PTX || options.emit == Emit::Cubin;
  if (!isText && !isDeviceCode && path == "-")
    return llvm::make_error<OptionError>(
        "a library or an object cannot be written to standard output");
  if (!options.triple.empty() && !isText && options.emit != Emit::Object)
    return llvm::make_error<OptionError>("--triple needs --emit=object");
  if (failed(findProcessor(module.getLoc(), options.triple, options.cpu)))
    return diagnosed();
  if (llvm::Error error = prepareModel(module, options, !isText))
    return error;
  if (options.target.empty())
    options.target = isDeviceCode || hasKernels(module) ? kDefaultChip : "cpu";
  if (isDeviceCode && options.target == "cpu")
    return llvm::make_error<OptionError>(
        "--emit=ptx and --emit=cubin need a GPU target");

  if (options.emit == Emit::Object)
    return compileObject(module, std::move(options), path);
  options.emitsCode = options.target == "cpu" && options.emit != Emit::MLIR;
  CompiledModel compiled;
  if (llvm::Error error = lower(module, options, compiled))
    return error;
  if (llvm::Error error =
          isText ? writeText(module, path)
          : isDeviceCode
              ? writeDeviceCode(compiled.program.artifact, options.emit, path)
              : writeModelLibrary(module, compiled.program, options, path))
    return error;
  return readPlan(*compiled.placed, options);
}
