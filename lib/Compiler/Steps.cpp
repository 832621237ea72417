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
  auto entries = findEntries(module, options.entry);
  if (!entries)
    return diagnosed(emitError(module.getLoc(), toString(entries.takeError())));
  options.entry = llvm::join(
      llvm::map_range(*entries, [](func::FuncOp it) { return it.getName(); }),
      ",");
  return llvm::Error::success();
}

llvm::Error memplan::prepareModel(ModuleOp module, CompilerOptions &options,
                                  bool needsWeights) {
  if (llvm::Error error = resolveEntry(module, options))
    return error;
  auto entries = llvm::cantFail(findEntries(module, options.entry));
  for (auto function : module.getOps<func::FuncOp>())
    function.setVisibility(llvm::is_contained(entries, function)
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

std::optional<LoadedObject>
memplan::loadHostCode(Location loc, const FailureOr<std::string> &object) {
  if (failed(object))
    return std::nullopt;
  llvm::Expected<LoadedObject> code =
      LoadedObject::load(*object, runtime::kHostEntryName);
  if (code)
    return std::move(*code);
  emitError(loc) << toString(code.takeError());
  return std::nullopt;
}
