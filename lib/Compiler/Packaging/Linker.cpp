//===- Linker.cpp - Linking a model with the system's compiler ------------===//

#include "Compiler/Packaging/Linker.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;

/// Looks beside this program, so that an installed prefix can be moved.
static Expected<std::string> findRuntimeArchive() {
  if (std::optional<std::string> named =
          sys::Process::GetEnv("MEMPLAN_RUNTIME"))
    return *named;
  std::string program = sys::fs::getMainExecutable(
      nullptr, reinterpret_cast<void *>(&findRuntimeArchive));
  StringRef prefix = sys::path::parent_path(sys::path::parent_path(program));
  for (StringRef folder : {"lib", MEMPLAN_INSTALL_LIBDIR}) {
    SmallString<256> path(prefix);
    sys::path::append(path, folder, "libMemPlanRuntime.a");
    if (sys::fs::exists(path))
      return path.str().str();
  }
  return createStringError("cannot find libMemPlanRuntime.a under '" + prefix +
                           "/lib'; set MEMPLAN_RUNTIME to its path");
}

static Expected<std::string> findCompiler() {
  if (std::optional<std::string> named = sys::Process::GetEnv("MEMPLAN_CXX")) {
    if (ErrorOr<std::string> path = sys::findProgramByName(*named))
      return *path;
    return createStringError("cannot find '" + *named +
                             "', which MEMPLAN_CXX names");
  }
  for (StringRef name : {"c++", "g++", "clang++", "clang++-22"})
    if (ErrorOr<std::string> path = sys::findProgramByName(name))
      return *path;
  return createStringError("linking a library needs a C++ compiler; put c++ on "
                           "the PATH, or set MEMPLAN_CXX");
}

Error memplan::linkWithRuntime(ArrayRef<std::string> inputs,
                               StringRef versionScript, StringRef output,
                               StringRef log) {
  std::string compiler, archive;
  if (Error error = findCompiler().moveInto(compiler))
    return error;
  if (Error error = findRuntimeArchive().moveInto(archive))
    return error;

  // -Xlinker, unlike -Wl, leaves the commas of a path alone. With `-z defs`, a
  // function that nothing defines is an error here, not when the model loads.
  std::string exports = ("--version-script=" + versionScript).str();
  SmallVector<StringRef> command{compiler, "-shared", "-o", output};
  command.append(inputs.begin(), inputs.end());
  command.append({"-Wl,--whole-archive", archive, "-Wl,--no-whole-archive",
                  "-Xlinker", exports, "-Wl,-z,defs", "-Wl,-z,noexecstack",
                  "-Wl,--gc-sections", "-pthread", "-ldl", "-lm"});

  std::string reason;
  if (sys::ExecuteAndWait(compiler, command, std::nullopt, {"", log, log},
                          /*SecondsToWait=*/0, /*MemoryLimit=*/0, &reason) == 0)
    return Error::success();
  if (auto messages = MemoryBuffer::getFile(log))
    reason += ("\n" + (*messages)->getBuffer().rtrim()).str();
  return createStringError("linking with '" + compiler + "' failed: " + reason);
}
