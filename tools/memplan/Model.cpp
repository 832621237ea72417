//===- Model.cpp - The program that a subcommand works on -----------------===//

#include "Model.h"

#include "DiagnosticPrinter.h"
#include "Progress.h"
#include "Support/Files.h"
#include "memplan/Pipelines.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tool;

static constexpr int64_t kLargestModel = int64_t{8} << 30;

// One thread gives diagnostics in order, and all passes the command's stack.
Model::Model()
    : sources(std::make_shared<llvm::SourceMgr>()),
      context(MLIRContext::Threading::DISABLED) {
  prepareContext(context);
  context.getDiagEngine().registerHandler(
      [this](Diagnostic &found) { printDiagnostic(found, *sources); });
}

llvm::Error Model::read(StringRef path) {
  auto source = readFile(path, kLargestModel);
  if (!source)
    return source.takeError();
  Progress progress("reading the model");
  sources->AddNewSourceBuffer(prepareForParsing(std::move(*source)), SMLoc());
  return parseModel(sources, context).moveInto(module);
}
