//===- Steps.cpp - What planning, compiling and running share -------------===//

#include "Compiler/Steps.h"

#include "Compiler/Runner/RandomValues.h"
#include "Support/Entry.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace memplan;

char DiagnosedError::ID;
char OptionError::ID;

DiagnosedError::DiagnosedError()
    : ErrorInfo("see the diagnostics", llvm::inconvertibleErrorCode()) {}

OptionError::OptionError(const Twine &message)
    : ErrorInfo(message, std::make_error_code(std::errc::invalid_argument)) {}

llvm::Error memplan::diagnosed(LogicalResult result) {
  return failed(result) ? llvm::make_error<DiagnosedError>()
                        : llvm::Error::success();
}

namespace {
struct PassAnnouncer : PassInstrumentation {
  explicit PassAnnouncer(const CompilerOptions &options) : options(options) {}

  void runBeforePass(Pass *pass, Operation *) override {
    if (!pass->getArgument().empty())
      options.onActivity(pass->getArgument());
  }

  const CompilerOptions &options;
};
} // namespace

llvm::Error
memplan::runPasses(ModuleOp module, const CompilerOptions &options,
                   llvm::function_ref<void(OpPassManager &)> build) {
  PassManager pm(module->getName());
  pm.addInstrumentation(std::make_unique<PassAnnouncer>(options));
  build(pm);
  return diagnosed(pm.run(module));
}

llvm::Error memplan::resolveEntry(ModuleOp module, CompilerOptions &options) {
  llvm::Expected<func::FuncOp> entry = findEntry(module, options.entry);
  if (!entry)
    return diagnosed(emitError(module.getLoc(), toString(entry.takeError())));
  options.entry = entry->getSymName();
  return llvm::Error::success();
}

llvm::Error memplan::prepareModel(ModuleOp module, CompilerOptions &options,
                                  bool needsWeights) {
  if (llvm::Error error = resolveEntry(module, options))
    return error;
  for (auto function : module.getOps<func::FuncOp>())
    function.setVisibility(function.getName() == options.entry
                               ? SymbolTable::Visibility::Public
                               : SymbolTable::Visibility::Private);
  if (llvm::Error error = runPasses(module, options, [](OpPassManager &pm) {
        pm.addPass(createSymbolDCEPass());
      }))
    return error;

  if (options.randomWeights != RandomWeights::None &&
      failed(fillRandomWeights(module, options.seed,
                               options.randomWeights == RandomWeights::All)))
    return diagnosed();
  return diagnosed(needsWeights ? checkWeightsArePresent(module) : success());
}

bool memplan::hasKernels(ModuleOp module) {
  return module
      .walk([](Operation *op) {
        return isa_and_present<gpu::GPUDialect>(op->getDialect())
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

std::optional<LoadedObject> memplan::loadHostCode(ModuleOp module,
                                                  CompiledModel &compiled) {
  FailureOr<std::string> object =
      finishModel(module, compiled.program, "native");
  if (failed(object))
    return std::nullopt;
  llvm::Expected<LoadedObject> code =
      LoadedObject::load(*object, runtime::kHostEntryName);
  if (code)
    return std::move(*code);
  emitError(module.getLoc()) << toString(code.takeError());
  return std::nullopt;
}
