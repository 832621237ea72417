//===- memplan-opt.cpp - mlir-opt with MemPlan built in -------------------===//

#include "Support/Files.h"
#include "Support/Nesting.h"
#include "memplan/Pipelines.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;

static LogicalResult fail(const Twine &message) {
  llvm::errs() << "error: " << message << "\n";
  return failure();
}

/// As upstream's driver, but input that would overflow the parser's stack is
/// refused first.
static LogicalResult run(StringRef inputPath, StringRef outputPath,
                         DialectRegistry &registry,
                         const MlirOptMainConfig &config) {
  std::string why;
  std::unique_ptr<llvm::MemoryBuffer> input = openInputFile(inputPath, &why);
  if (!input)
    return fail(why);
  MLIRContext context(MLIRContext::Threading::DISABLED);
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler printer(sources, &context);
  if (failed(memplan::checkNesting(*input, &context)))
    return failure();

  std::unique_ptr<llvm::ToolOutputFile> output =
      openOutputFile(outputPath, &why);
  if (!output)
    return fail(why);
  if (failed(MlirOptMain(output->os(),
                         memplan::prepareForParsing(std::move(input)), registry,
                         config)))
    return failure();
  output->keep();
  return success();
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  memplan::registerDialects(registry);
  registerAllPasses();
  memplan::registerPasses();
  auto [input, output] = registerAndParseCLIOptions(
      argc, argv, "MemPlan's pass driver\n", registry);

  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));
  llvm::InitLLVM process(argc, argv);
  return asMainReturnCode(run(input, output, registry, config));
}
