//===- KernelSource.cpp - Kernels that were compiled elsewhere ------------===//

#include "Support/KernelSource.h"

#include "Support/Files.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace memplan;

static constexpr int64_t kMaxSourceBytes = 256 << 20;

std::optional<std::string> memplan::getSourcePath(Operation *kernel) {
  auto name = kSourceAttr.get(kernel);
  if (!name)
    return std::nullopt;
  SmallString<128> path;
  if (auto place = kernel->getLoc()->findInstanceOf<FileLineColLoc>();
      place && llvm::sys::path::is_relative(name.getValue()))
    path = llvm::sys::path::parent_path(place.getFilename());
  llvm::sys::path::append(path, name.getValue());
  // Not standard input.
  return path == "-" ? "./-" : path.str().str();
}

FailureOr<std::string> memplan::readKernelSource(StringRef path, Location loc) {
  auto file = readFile(path, kMaxSourceBytes);
  if (!file)
    return emitError(loc) << toString(file.takeError());
  return (*file)->getBuffer().str();
}

std::unique_ptr<llvm::Module>
memplan::parseKernelModule(StringRef path, Location loc,
                           llvm::LLVMContext &context) {
  FailureOr<std::string> contents = readKernelSource(path, loc);
  if (failed(contents))
    return nullptr;
  llvm::SMDiagnostic error;
  std::unique_ptr<llvm::Module> module =
      llvm::parseIR(llvm::MemoryBufferRef(*contents, path), error, context);
  std::string why = error.getMessage().str();
  llvm::raw_string_ostream os(why);
  if (module && !module->getTargetTriple().isNVPTX())
    why = "its target is '" + module->getTargetTriple().str() + "'";
  else if (module && !llvm::verifyModule(*module, &os))
    return module;
  emitError(loc) << "'" << path
                 << "' is neither a .ptx file nor LLVM code for NVPTX: "
                 << StringRef(why).split('\n').first;
  return nullptr;
}
