//===- LoadedObject.cpp - An object file in this process ------------------===//

#include "Compiler/Runner/LoadedObject.h"

#include "Backend/Host/Backend.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"

#include <csignal>
#include <cstring>

using namespace llvm;
using namespace memplan;

/// Programs that were written for mlir-runner print through these.
static void addRunnerLibraries(orc::LLJIT &jit) {
  for (const char *path : {MEMPLAN_LLVM_LIBRARIES "/libmlir_c_runner_utils.so",
                           MEMPLAN_LLVM_LIBRARIES "/libmlir_runner_utils.so"})
    if (auto library = expectedToOptional(
            orc::DynamicLibrarySearchGenerator::Load(path, '\0')))
      jit.getMainJITDylib().addGenerator(std::move(*library));
}

Expected<LoadedObject>
LoadedObject::load(StringRef object, StringRef entry,
                   const StringMap<const void *> &symbols) {
  Expected<std::unique_ptr<orc::LLJIT>> created = orc::LLJITBuilder().create();
  if (!created)
    return created.takeError();
  LoadedObject loaded;
  loaded.jit = std::move(*created);
  orc::LLJIT &jit = *loaded.jit;
  addRunnerLibraries(jit);

  // A lookup says only that it failed. The cause is reported apart.
  auto cause = std::make_shared<std::string>();
  jit.getExecutionSession().setErrorReporter(
      [cause](Error error) { *cause = toString(std::move(error)); });
  orc::SymbolMap addresses;
  for (const auto &[name, address] : symbols)
    addresses[jit.mangleAndIntern(name)] = {orc::ExecutorAddr::fromPtr(address),
                                            JITSymbolFlags::Exported};
  if (Error error = joinErrors(
          jit.getMainJITDylib().define(orc::absoluteSymbols(addresses)),
          jit.addObjectFile(MemoryBuffer::getMemBufferCopy(object))))
    return error;
  Expected<orc::ExecutorAddr> address = jit.lookup(entry);
  if (!address) {
    std::string failure = toString(address.takeError());
    return createStringError("cannot link the program: " +
                             (cause->empty() ? failure : *cause));
  }
  loaded.entry = address->toPtr<void *>();
  return loaded;
}

Error memplan::runUntrusted(function_ref<void()> work) {
  int signal = catchCrash(work);
  if (signal == 0)
    return Error::success();
  StringRef hint = signal == SIGFPE    ? "; it may have divided by zero"
                   : signal == SIGABRT ? "; an assertion may have failed"
                                       : "; an index may be out of bounds";
  return createStringError("the program stopped with '" +
                           Twine(strsignal(signal)) + "'" + hint);
}
