//===- Backend.cpp - LLVM's optimiser and code generators -----------------===//

#include "Backend/Host/Backend.h"

#include "Backend/Host/Processor.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Transforms/IPO/Internalize.h"

#include <mutex>

using namespace mlir;
using namespace memplan;

int memplan::catchCrash(function_ref<void()> work) {
  llvm::CrashRecoveryContext::Enable();
  llvm::CrashRecoveryContext recovery;
  // A shell's way to encode a signal is also LLVM's.
  return recovery.RunSafely(work) ? 0 : recovery.RetCode - 128;
}

/// Translation warns of each attribute of a parameter that is not for LLVM.
static void dropForeignAttributes(LLVM::LLVMFuncOp function) {
  auto filter = [](Attribute attributes) -> Attribute {
    return DictionaryAttr::get(
        attributes.getContext(),
        llvm::filter_to_vector(
            cast<DictionaryAttr>(attributes), [](NamedAttribute attribute) {
              return isa_and_present<LLVM::LLVMDialect, NVVM::NVVMDialect>(
                  attribute.getNameDialect());
            }));
  };
  if (ArrayAttr arguments = function.getArgAttrsAttr())
    function.setAllArgAttrs(llvm::map_to_vector(arguments, filter));
  if (ArrayAttr results = function.getResAttrsAttr())
    function.setAllResultAttrs(llvm::map_to_vector(results, filter));
}

Backend::Backend(Location loc) : loc(loc) {
  // The default handler exits.
  context.setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo *info, void *self) {
        auto *backend = static_cast<Backend *>(self);
        if (auto *frame = dyn_cast<llvm::DiagnosticInfoStackSize>(info))
          backend->frames[frame->getFunction().getName()] =
              frame->getStackSize();
        if (info->getSeverity() != llvm::DS_Error)
          return;
        llvm::raw_string_ostream os(backend->errors);
        llvm::DiagnosticPrinterRawOStream printer(os);
        info->print(printer);
      },
      this);
}

std::unique_ptr<Backend> Backend::create(Operation *op, StringRef tripleName,
                                         StringRef processor,
                                         StringRef features) {
  initializeTargets();
  llvm::Triple triple(tripleName);
  std::string why;
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(triple, why);
  if (!target) {
    emitError(op->getLoc()) << why;
    return nullptr;
  }
  if (!std::unique_ptr<llvm::MCSubtargetInfo>(
           target->createMCSubtargetInfo(triple, "", ""))
           ->isCPUStringValid(processor)) {
    emitError(op->getLoc())
        << "LLVM knows no processor called '" << processor << "'";
    return nullptr;
  }
  bool isBareMetal = triple.getOS() == llvm::Triple::UnknownOS;
  llvm::TargetOptions options;
  // With that, Arm code calls `memcpy` and `memset` by those names.
  options.EABIVersion = llvm::EABI::GNU;

  std::unique_ptr<Backend> backend(new Backend(op->getLoc()));
  backend->machine.reset(target->createTargetMachine(
      triple, processor, features, options,
      isBareMetal ? llvm::Reloc::Static : llvm::Reloc::PIC_));
  for (auto function : op->getRegion(0).getOps<LLVM::LLVMFuncOp>())
    dropForeignAttributes(function);
  backend->module = translateModuleToLLVMIR(op, backend->context, "memplan");
  if (!backend->module)
    return nullptr;
  backend->module->setTargetTriple(triple);
  backend->module->setDataLayout(backend->machine->createDataLayout());
  return backend;
}

LogicalResult Backend::guard(function_ref<void()> step) {
  if (catchCrash(step) != 0) {
    // What LLVM was changing cannot safely be destroyed.
    std::ignore = module.release();
    return emitError(loc) << "LLVM gave up on this code";
  }
  if (errors.empty())
    return success();
  return emitError(loc) << "LLVM refused this code: " << errors;
}

LogicalResult Backend::link(std::unique_ptr<llvm::Module> other, bool library) {
  other->setTargetTriple(module->getTargetTriple());
  other->setDataLayout(module->getDataLayout());
  auto internalize = [](llvm::Module &linked, const llvm::StringSet<> &added) {
    llvm::internalizeModule(linked, [&](const llvm::GlobalValue &value) {
      return !added.contains(value.getName());
    });
  };
  return guard([&] {
    if (library)
      llvm::Linker::linkModules(*module, std::move(other),
                                llvm::Linker::LinkOnlyNeeded, internalize);
    else
      llvm::Linker::linkModules(*module, std::move(other));
  });
}

LogicalResult Backend::optimize(StringRef pipeline) {
  // A GPU's threads are its vector lanes.
  llvm::PipelineTuningOptions tuning;
  tuning.LoopVectorization = !module->getTargetTriple().isNVPTX();
  tuning.SLPVectorization = false;
  // This pass splits a vector load whose lanes are used one by one, and on a
  // GPU each part is a transaction of its own.
  llvm::PassInstrumentationCallbacks filter;
  if (module->getTargetTriple().isNVPTX())
    filter.registerShouldRunOptionalPassCallback(
        [](StringRef pass, const llvm::Any &) {
          return pass != "VectorCombinePass";
        });
  return guard([&] {
    llvm::LoopAnalysisManager loops;
    llvm::FunctionAnalysisManager functions;
    llvm::CGSCCAnalysisManager components;
    llvm::ModuleAnalysisManager modules;
    llvm::PassBuilder builder(machine.get(), tuning, std::nullopt, &filter);
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(components);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, components, modules);
    llvm::ModulePassManager passes;
    llvm::cantFail(builder.parsePassPipeline(passes, pipeline));
    passes.run(*module, modules);
  });
}

FailureOr<std::string> Backend::emit(llvm::CodeGenFileType type,
                                     llvm::CodeGenOptLevel level) {
  machine->setOptLevel(level);
  SmallString<0> bytes;
  if (failed(guard([&] {
        llvm::raw_svector_ostream os(bytes);
        llvm::legacy::PassManager passes;
        if (machine->addPassesToEmitFile(passes, os, nullptr, type))
          errors = "the target cannot write such a file";
        else
          passes.run(*module);
      })))
    return failure();
  return std::string(bytes);
}
