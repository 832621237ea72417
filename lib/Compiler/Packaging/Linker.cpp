//===- Linker.cpp - Linking a model with the runtime ----------------------===//
//
// It takes no compiler and no development files: the C and C++ libraries are
// those that this process has loaded.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Packaging/Linker.h"

#include "Backend/Host/Processor.h"
#include "lld/Common/Driver.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <mutex>

LLD_HAS_DRIVER(elf)

using namespace llvm;

Expected<std::string> memplan::assemble(StringRef text) {
  initializeTargets();
  Triple triple(sys::getProcessTriple());
  std::string why;
  const Target *target = TargetRegistry::lookupTarget(triple, why);
  if (!target)
    return createStringError(why);
  std::unique_ptr<TargetMachine> machine(
      target->createTargetMachine(triple, "", "", {}, Reloc::PIC_));
  LLVMContext context;
  Module module("program", context);
  module.setTargetTriple(triple);
  module.setDataLayout(machine->createDataLayout());
  module.setModuleInlineAsm(text);
  SmallString<0> bytes;
  raw_svector_ostream os(bytes);
  legacy::PassManager passes;
  machine->addPassesToEmitFile(passes, os, nullptr,
                               CodeGenFileType::ObjectFile);
  passes.run(module);
  return std::string(bytes);
}

/// Looks beside the file that holds this code, so that a prefix can be moved.
static Expected<std::string> findRuntimeArchive() {
  if (std::optional<std::string> named =
          sys::Process::GetEnv("MEMPLAN_RUNTIME"))
    return *named;
  Dl_info info{};
  link_map *self = nullptr;
  dladdr1(reinterpret_cast<void *>(&findRuntimeArchive), &info,
          reinterpret_cast<void **>(&self), RTLD_DL_LINKMAP);
  // A program has no name there.
  std::string file =
      *self->l_name ? self->l_name : sys::fs::getMainExecutable(nullptr, self);
  StringRef prefix = sys::path::parent_path(sys::path::parent_path(file));
  // The Python package keeps it in its own folder.
  for (StringRef folder : {"lib", MEMPLAN_INSTALL_LIBDIR, "memplan"}) {
    SmallString<256> path(prefix);
    sys::path::append(path, folder, "libMemPlanRuntime.a");
    if (sys::fs::exists(path))
      return path.str().str();
  }
  return createStringError("cannot find libMemPlanRuntime.a under '" + prefix +
                           "/lib'; set MEMPLAN_RUNTIME to its path");
}

Error memplan::linkWithRuntime(ArrayRef<std::string> inputs,
                               StringRef versionScript,
                               const std::string &output) {
  std::string archive;
  if (Error error = findRuntimeArchive().moveInto(archive))
    return error;
  std::string exports = ("--version-script=" + versionScript).str();
  // With `-z defs`, a function that nothing defines is an error here, and not
  // when the model loads.
  SmallVector<const char *> command = {"ld.lld",        "-shared",
                                       "-zdefs",        "-znoexecstack",
                                       "--gc-sections", "--eh-frame-hdr",
                                       "--threads=1",   "--no-mmap-output-file",
                                       exports.c_str(), "-o",
                                       output.c_str(),  "--whole-archive",
                                       archive.c_str(), "--as-needed"};
  for (const std::string &input : inputs)
    command.push_back(input.c_str());
  for (const char *name :
       {"libstdc++.so.6", LIBM_SO, LIBGCC_S_SO, LIBC_SO, LD_SO}) {
    link_map *loaded = nullptr;
    void *library = dlopen(name, RTLD_LAZY);
    if (!library ||
        dlinfo(library, RTLD_DI_LINKMAP, static_cast<void *>(&loaded)) != 0)
      return createStringError(dlerror());
    command.push_back(loaded->l_name);
  }

  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  std::string messages;
  raw_string_ostream os(messages);
  if (lld::lldMain(command, os, os, {{lld::Gnu, &lld::elf::link}}).retCode == 0)
    return Error::success();
  return createStringError("linking failed:\n" + StringRef(messages).rtrim());
}
