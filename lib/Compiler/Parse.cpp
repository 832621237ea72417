//===- Parse.cpp - Reading a model, with help where that fails ------------===//

#include "Compiler/Steps.h"
#include "Compiler/TMTensor.h"
#include "Support/Nesting.h"
#include "memplan/Pipelines.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/DialectResourceBlobManager.h"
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
                          "dialect of its own; print it in the generic form, "
                          "or let the Python package export the model";
  else if (isBytecode(source))
    error.attachNote() << "this bytecode is from " << getProducer(source)
                       << ", and MemPlan reads that of MLIR "
                       << LLVM_VERSION_MAJOR << "; export the model as text";
  else
    error.attachNote() << "MemPlan reads the upstream dialects of MLIR "
                       << LLVM_VERSION_MAJOR
                       << "; another version's syntax may differ";
}

void memplan::prepareContext(MLIRContext &context) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.allowUnregisteredDialects();
  context.printOpOnDiagnostic(false);
}

/// What the file is, if only the Python package reads that, and its extra.
static std::pair<StringRef, StringRef>
findForeignFormat(llvm::MemoryBufferRef source) {
  StringRef bytes = source.getBuffer(), name = source.getBufferIdentifier();
  if (name.ends_with_insensitive(".onnx"))
    return {"an ONNX model", "onnx"};
  if (bytes.substr(4).starts_with("TFL3"))
    return {"a TFLite model", "tflite"};
  if (name.ends_with_insensitive(".pt2"))
    return {"a program from torch.export", "torch"};
  if (isBytecode(source)
          ? getProducer(source).starts_with("StableHLO")
          : bytes.contains("= stablehlo.") || bytes.contains("= \"stablehlo."))
    return {"StableHLO", "jax"};
  return {};
}

llvm::Error memplan::setResource(MLIRContext &context, StringRef key,
                                 ArrayRef<char> bytes) {
  auto *entry = DenseResourceElementsHandle::getManagerInterface(&context)
                    .getBlobManager()
                    .lookup(key);
  if (!entry)
    return llvm::createStringError("the model has no resource '" + key + "'");
  entry->setBlob(UnmanagedAsmResourceBlob::allocateWithAlign(
      bytes, llvm::MinAlign(reinterpret_cast<uintptr_t>(bytes.data()), 64)));
  return llvm::Error::success();
}

llvm::Expected<OwningOpRef<ModuleOp>>
memplan::parseModel(const std::shared_ptr<llvm::SourceMgr> &sources,
                    MLIRContext &context) {
  llvm::MemoryBufferRef source =
      *sources->getMemoryBuffer(sources->getMainFileID());
  if (auto [format, extra] = findForeignFormat(source); !format.empty())
    return llvm::createStringError("'" + source.getBufferIdentifier() +
                                   "' is " + format +
                                   ", which the command of the Python package "
                                   "reads: pip install 'memplan[" +
                                   extra + "]'");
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
  explained = true;
  if (!module || failed(convertTMTensorOps(*module)))
    return diagnosed();
  return module;
}
