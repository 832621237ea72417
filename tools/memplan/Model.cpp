//===- Model.cpp - The program that a subcommand works on -----------------===//

#include "Model.h"

#include "Command.h"
#include "DiagnosticPrinter.h"
#include "Progress.h"
#include "Support/Entry.h"
#include "Support/Files.h"
#include "Support/Nesting.h"
#include "memplan/Pipelines.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tool;

static constexpr int64_t kLargestModel = int64_t{8} << 30;

namespace {
/// Names the running pass on the progress line.
struct PassProgress : PassInstrumentation {
  explicit PassProgress(Progress &progress) : progress(progress) {}

  void runBeforePass(Pass *pass, Operation *) override {
    if (!pass->getArgument().empty())
      progress.setActivity(pass->getArgument().str());
  }

  Progress &progress;
};
} // namespace

/// What bytecode says wrote it, such as `MLIR23.0.0git`. That follows four
/// magic bytes and one of version.
static StringRef getProducer(llvm::MemoryBufferRef bytecode) {
  return bytecode.getBuffer().substr(5, 40).take_while(llvm::isPrint);
}

// One thread gives diagnostics in order, and all passes the command's stack.
Model::Model()
    : sources(std::make_shared<llvm::SourceMgr>()),
      context(MLIRContext::Threading::DISABLED) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  // Exporters leave attributes of their own dialects behind.
  context.allowUnregisteredDialects();
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler(
      [this](Diagnostic &found) { printDiagnostic(found, *sources); });
}

llvm::MemoryBufferRef Model::getSource() {
  return *sources->getMemoryBuffer(sources->getMainFileID());
}

void Model::explainParseError(Diagnostic &error) {
  llvm::MemoryBufferRef source = getSource();
  StringRef text = source.getBuffer();
  if (text.contains("!torch.vtensor"))
    error.attachNote() << "this is the torch dialect; export it with "
                          "output_type=\"linalg-on-tensors\"";
  else if (StringRef(error.str()).contains("tm_tensor"))
    error.attachNote() << "torch-mlir keeps scans, sorts and scatters in a "
                          "dialect of its own; decompose the op when exporting";
  else if (isBytecode(source))
    error.attachNote() << "this bytecode is from " << getProducer(source)
                       << ", and MemPlan reads that of MLIR "
                       << LLVM_VERSION_MAJOR << "; export the model as text";
  else
    error.attachNote() << "MemPlan reads the upstream dialects of MLIR "
                       << LLVM_VERSION_MAJOR
                       << "; another version's syntax may differ";
}

LogicalResult Model::parse() {
  Progress progress("reading the model");
  if (failed(checkNesting(getSource(), &context)))
    return failure();
  bool explained = false;
  ScopedDiagnosticHandler explain(&context, [&](Diagnostic &found) {
    // An error with a kind is about the program, and not its syntax.
    if (found.getSeverity() == mlir::DiagnosticSeverity::Error &&
        !found.str().starts_with('[') && !std::exchange(explained, true))
      explainParseError(found);
    return failure();
  });
  module = parseSourceFile<ModuleOp>(sources, &context);
  return success(static_cast<bool>(module));
}

std::unique_ptr<Model> Model::load(StringRef path, std::string &entry) {
  auto source = readFile(path, kLargestModel);
  if (!source) {
    fail(source.takeError());
    return nullptr;
  }
  std::unique_ptr<Model> model(new Model());
  model->sources->AddNewSourceBuffer(std::move(*source), SMLoc());
  if (failed(model->parse()))
    return nullptr;

  llvm::Expected<func::FuncOp> function = findEntry(*model->module, entry);
  if (!function) {
    emitError(model->module->getLoc(), toString(function.takeError()));
    return nullptr;
  }
  entry = function->getSymName();
  return model;
}

LogicalResult Model::run(llvm::function_ref<void(OpPassManager &)> build) {
  Progress progress("planning");
  PassManager pm(&context, ModuleOp::getOperationName());
  pm.addInstrumentation(std::make_unique<PassProgress>(progress));
  build(pm);
  return pm.run(*module);
}
