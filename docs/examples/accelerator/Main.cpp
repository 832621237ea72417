//===- Main.cpp - A compiler that embeds MemPlan --------------------------===//

#include "NPU.h"
#include "memplan/Pipelines.h"
#include "memplan/Report.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
namespace cl = llvm::cl;

static LogicalResult compile(ModuleOp module,
                             const memplan::PlanOptions &options) {
  PassManager pm(module.getContext());
  memplan::buildPlacePipeline(pm, options);
  if (failed(pm.run(module)) ||
      failed(npu::emitCommands(module, options, llvm::outs())))
    return failure();

  llvm::Expected<memplan::Plan> plan = memplan::readPlan(module, options);
  if (!plan)
    return module.emitError(toString(plan.takeError()));
  memplan::printText(*plan, llvm::outs());
  return success();
}

int main(int argc, char **argv) {
  cl::opt<std::string> chip(cl::Positional, cl::Required, cl::desc("npu.json"));
  cl::opt<std::string> input(cl::Positional, cl::Required, cl::desc("IN.mlir"));
  cl::opt<int64_t> dram("dram", cl::desc("The bytes that the board has"));
  cl::ParseCommandLineOptions(argc, argv);

  // The device has no heap, so a buffer without an address is an error.
  memplan::PlanOptions options{.target = chip, .requirePlanned = true};
  if (dram.getNumOccurrences())
    options.capacity = dram.getValue();

  DialectRegistry registry;
  registry.insert<npu::NPUDialect>();
  memplan::registerDialects(registry);
  MLIRContext context(registry);
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler handler(sources, &context);

  OwningOpRef<ModuleOp> module =
      parseSourceFile<ModuleOp>(input, sources, &context);
  return module && succeeded(compile(*module, options)) ? 0 : 1;
}
