//===- Object.cpp - A freestanding object and its header ------------------===//

#include "Compiler/Object.h"

#include "Backend/Host/HostObject.h"
#include "Compiler/Packaging/CHeader.h"
#include "Compiler/Steps.h"
#include "Support/Files.h"

#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace memplan;

llvm::Error memplan::writeObject(ModuleOp module, const HostProgram &program,
                                 const CompilerOptions &options, StringRef path,
                                 Plan &plan) {
  std::string headerPath = withExtension(path, "h"), prefix = getCPrefix(path);
  if (headerPath == path)
    return llvm::make_error<OptionError>(
        "an object cannot have its header's name");
  if (llvm::Error error = checkIsOurs(
          headerPath, isOurHeader(headerPath) ||
                          !llvm::sys::fs::is_regular_file(headerPath)))
    return error;

  Processor processor =
      llvm::cantFail(Processor::lookUp(options.triple, options.cpu));
  std::unique_ptr<Backend> backend = createHostBackend(module, processor);
  if (!backend)
    return diagnosed();
  std::string entry = prefix + "_run";
  if (llvm::GlobalValue *other = backend->getModule().getNamedValue(entry);
      other && entry != kObjectEntryName)
    other->setName(entry + ".own");
  backend->getModule().getFunction(kObjectEntryName)->setName(entry);
  FailureOr<FreestandingObject> object = emitFreestandingObject(
      *backend, processor, entry, options.weightsSection);
  if (failed(object))
    return diagnosed();
  plan.stackBytes = object->stackBytes;
  plan.codeBytes = object->codeBytes;

  OutputFiles outputs;
  if (llvm::Error error =
          outputs.add(path, [&](raw_ostream &os) { os << object->bytes; }))
    return error;
  if (llvm::Error error = outputs.add(headerPath, [&](raw_ostream &os) {
        os << renderObjectHeader(program, prefix, object->stackBytes);
      }))
    return error;
  if (llvm::Error error = outputs.commit())
    return error;
  return options.report.empty() ? llvm::Error::success()
                                : writeReport(plan, options.report);
}
