//===- DeviceCode.cpp - Kernels as bitcode, PTX and cubins ----------------===//

#include "Backend/CUDA/PTX/DeviceCode.h"

#include "Backend/CUDA/PTX/Rounding.h"
#include "Backend/Host/Backend.h"
#include "Dialect/Diagnostics.h"
#include "Support/KernelSource.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace memplan;

namespace {
class DeviceCompiler {
public:
  DeviceCompiler(const Chip &chip, GPUProgram &program)
      : chip(chip), program(program) {}

  LogicalResult addGeneratedModule(gpu::GPUModuleOp device);
  LogicalResult addPTXFiles();

  llvm::StringMap<KernelUsage> usage;

private:
  LogicalResult linkUserCode(Backend &backend);
  LogicalResult linkLibdevice(Backend &backend);
  LogicalResult assemble(runtime::DeviceModule &module, Location loc);

  const Chip &chip;
  GPUProgram &program;
  std::optional<Toolkit> toolkit = Toolkit::find();
};
} // namespace

static bool callsLibdevice(const llvm::Module &module) {
  return llvm::any_of(module, [](const llvm::Function &function) {
    return function.isDeclaration() && function.getName().starts_with("__nv_");
  });
}

LogicalResult DeviceCompiler::linkUserCode(Backend &backend) {
  llvm::StringSet<> linked;
  for (const ExternalKernel &kernel : program.externalKernels) {
    if (isPTXPath(kernel.path) || !linked.insert(kernel.path).second)
      continue;
    std::unique_ptr<llvm::Module> code = parseKernelModule(
        kernel.path, kernel.loc, backend.getModule().getContext());
    if (!code)
      return failure();
    // It is compiled for our chip, whichever its own compiler was told of.
    for (llvm::Function &function : *code) {
      function.removeFnAttr("target-cpu");
      function.removeFnAttr("target-features");
    }
    if (failed(backend.link(std::move(code), /*library=*/false)))
      return failure();
  }
  return success();
}

LogicalResult DeviceCompiler::linkLibdevice(Backend &backend) {
  if (!toolkit || !callsLibdevice(backend.getModule()))
    return success();
  llvm::SMDiagnostic error;
  std::unique_ptr<llvm::Module> library = llvm::getLazyIRFileModule(
      toolkit->getLibdevicePath(), error, backend.getModule().getContext());
  if (!library)
    return emitError(backend.getLoc())
           << "cannot read '" << toolkit->getLibdevicePath()
           << "': " << error.getMessage();
  return backend.link(std::move(library), /*library=*/true);
}

LogicalResult DeviceCompiler::assemble(runtime::DeviceModule &module,
                                       Location loc) {
  if (!toolkit)
    return success();
  llvm::Expected<Assembly> assembly =
      toolkit->assemble(module.ptx.get(), chip.name);
  if (!assembly)
    return emitError(loc) << "ptxas refused '" << module.name << "' for "
                          << chip.name << ":\n"
                          << toString(assembly.takeError());
  module.cubins.push_back({chip.name.str(), std::move(assembly->cubin)});
  for (const auto &[name, figures] : assembly->kernels)
    usage[name] = figures;
  return success();
}

LogicalResult DeviceCompiler::addGeneratedModule(gpu::GPUModuleOp device) {
  auto target = cast<NVVM::NVVMTargetAttr>(device.getTargetsAttr()[0]);
  std::unique_ptr<Backend> backend = Backend::create(
      device, target.getTriple(), target.getChip(), target.getFeatures());
  if (!backend || failed(linkUserCode(*backend)) ||
      failed(linkLibdevice(*backend)))
    return failure();
  askForExactRoots(backend->getModule());
  if (failed(backend->optimize("default<O3>")))
    return failure();
  fuseMultiplyAdds(backend->getModule());

  std::string bitcode;
  llvm::raw_string_ostream os(bitcode);
  llvm::WriteBitcodeToFile(backend->getModule(), os);
  runtime::DeviceModule &module = program.artifact.modules.emplace_back();
  module.name = device.getName();
  module.bitcode = std::move(bitcode);
  module.isWritten =
      program.stagesConstants ||
      llvm::any_of(backend->getModule().globals(), [](auto &global) {
        return !global.isConstant() &&
               global.getAddressSpace() <=
                   static_cast<unsigned>(NVVM::NVVMMemorySpace::Global);
      });
  if (callsLibdevice(backend->getModule()) && !toolkit)
    return success();

  FailureOr<std::string> ptx = backend->emit(
      llvm::CodeGenFileType::AssemblyFile, llvm::CodeGenOptLevel::Aggressive);
  if (failed(ptx))
    return failure();
  module.ptx = std::move(*ptx);
  return assemble(module, device.getLoc());
}

LogicalResult DeviceCompiler::addPTXFiles() {
  std::vector<runtime::DeviceModule> &modules = program.artifact.modules;
  llvm::StringMap<size_t> indices;
  for (const ExternalKernel &kernel : program.externalKernels) {
    if (!isPTXPath(kernel.path))
      continue;
    auto [index, isNew] = indices.try_emplace(kernel.path, modules.size());
    program.artifact.kernels[kernel.index].module = index->second;
    if (!isNew)
      continue;
    FailureOr<std::string> ptx = readKernelSource(kernel.path, kernel.loc);
    if (failed(ptx))
      return failure();
    modules.push_back({.name = llvm::sys::path::filename(kernel.path).str(),
                       .ptx = std::move(*ptx)});
    if (failed(assemble(modules.back(), kernel.loc)))
      return failure();
  }
  return success();
}

FailureOr<llvm::StringMap<KernelUsage>>
memplan::compileDeviceCode(gpu::GPUModuleOp device, const Chip &chip,
                           GPUProgram &program) {
  DeviceCompiler compiler(chip, program);
  if (failed(compiler.addGeneratedModule(device)) ||
      failed(compiler.addPTXFiles()))
    return failure();
  return std::move(compiler.usage);
}
