//===- Parse.cpp - Reading a model, with help where that fails ------------===//

#include "Compiler/Steps.h"
#include "Support/Nesting.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"

using namespace mlir;
using namespace memplan;

/// What bytecode says wrote it, such as `MLIR23.0.0git`. That follows four
/// magic bytes and one of version.
static StringRef getProducer(llvm::MemoryBufferRef bytecode) {
  return bytecode.getBuffer().substr(5, 40).take_while(llvm::isPrint);
}

static void explainParseError(Diagnostic &error, llvm::MemoryBufferRef source) {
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

llvm::Expected<OwningOpRef<ModuleOp>>
memplan::parseModel(const std::shared_ptr<llvm::SourceMgr> &sources,
                    MLIRContext &context) {
  llvm::MemoryBufferRef source =
      *sources->getMemoryBuffer(sources->getMainFileID());
  if (failed(checkNesting(source, &context)))
    return diagnosed();
  bool explained = false;
  ScopedDiagnosticHandler explain(&context, [&](Diagnostic &found) {
    // An error with a kind is about the program, and not its syntax.
    if (found.getSeverity() == mlir::DiagnosticSeverity::Error &&
        !found.str().starts_with('[') && !std::exchange(explained, true))
      explainParseError(found, source);
    return failure();
  });
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  if (!module)
    return diagnosed();
  return module;
}
