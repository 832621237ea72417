//===- Compilation.cpp - What compile and run share -----------------------===//

#include "Compilation.h"

#include "Compiler/Runner/RandomValues.h"
#include "Progress.h"
#include "memplan/Report.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tool;

Exit CompilationFlags::read(PlanOptions &options) const {
  options.sanitize = sanitize;
  return model.read(options);
}

std::unique_ptr<Model> CompilationFlags::load(PlanOptions &options,
                                              bool needsWeights) const {
  std::unique_ptr<Model> loaded = Model::load(model.path, options.entry);
  if (!loaded)
    return nullptr;
  ModuleOp module = loaded->getModule();
  for (auto function : module.getOps<func::FuncOp>())
    function.setVisibility(function.getName() == options.entry
                               ? SymbolTable::Visibility::Public
                               : SymbolTable::Visibility::Private);
  if (failed(loaded->run(
          [](OpPassManager &pm) { pm.addPass(createSymbolDCEPass()); })))
    return nullptr;

  if (randomWeights != RandomWeights::None &&
      failed(
          fillRandomWeights(module, seed, randomWeights == RandomWeights::All)))
    return nullptr;
  if (needsWeights && failed(checkWeightsArePresent(module)))
    return nullptr;
  return loaded;
}

bool tool::hasKernels(ModuleOp module) {
  return module
      .walk([](Operation *op) {
        return isa_and_present<gpu::GPUDialect>(op->getDialect())
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

std::optional<LoadedObject> tool::loadHostCode(ModuleOp module,
                                               CompiledModel &compiled) {
  Progress progress("compiling host code");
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

Exit tool::toExit(llvm::Error error) {
  return error ? fail(std::move(error)) : Exit::Done;
}

Exit tool::printPlan(ModuleOp placed, const PlanOptions &options,
                     raw_ostream &os) {
  llvm::Expected<Plan> plan = readPlan(placed, options);
  if (!plan)
    return fail(plan.takeError());
  printText(*plan, os);
  return Exit::Done;
}
