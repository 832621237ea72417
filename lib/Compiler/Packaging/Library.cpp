//===- Library.cpp - A compiled model as a shared library -----------------===//
//
// A library holds the host code, the runtime, and the artifact as read-only
// data. It exports the C API and one MemPlanProgram, under the model's own name
// for linking and under a fixed one for dlsym.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Packaging/Library.h"

#include "Compiler/Packaging/CHeader.h"
#include "Compiler/Packaging/Linker.h"
#include "Runtime/Checksum.h"
#include "Support/Files.h"
#include "memplan/Runtime/Runtime.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>
#include <fcntl.h>

using namespace llvm;
using namespace memplan;
using runtime::Artifact;

static constexpr char kProgramSymbol[] = "memplanProgram";
static constexpr size_t kAutoInlineBytes = size_t{256} << 20;
/// Well inside the 2 GiB that the small code model spans.
static constexpr size_t kMaxInlineBytes = size_t{1} << 30;

static auto printing(StringRef bytes) {
  return [bytes](raw_ostream &os) { os << bytes; };
}

/// Assembly that defines the MemPlanProgram around the artifact's file.
static std::string renderProgram(StringRef symbol, StringRef artifactPath) {
  std::string escaped;
  for (unsigned char letter : artifactPath)
    escaped += formatv("\\{0}{1}{2}", letter >> 6, letter >> 3 & 7, letter & 7);
  static_assert(sizeof(MemPlanProgram) == 24);
  return formatv(R"(
  .section .rodata.memplan, "a", %progbits
  .balign 4096
.Lbegin:
  .incbin "{0}"
.Lend:
  .section .data.rel.ro, "aw", %progbits
  .balign 8
  .irp symbol, {1}, {2}
  .globl \symbol
  .type \symbol, %object
  .size \symbol, 24
\symbol:
  .endr
  .quad .Lbegin, .Lend - .Lbegin, {3}
)",
                 escaped, symbol, kProgramSymbol, runtime::kHostEntryName);
}

namespace {
/// Files that are removed with this, and also if a signal ends the process.
class ScratchFiles {
public:
  ~ScratchFiles() {
    for (sys::fs::TempFile &file : files)
      consumeError(file.discard());
  }

  /// Sets `path` to that of a new file that holds `bytes`.
  Error add(std::string &path, StringRef suffix, StringRef bytes = "") {
    SmallString<256> model;
    sys::path::system_temp_directory(/*erasedOnReboot=*/true, model);
    sys::path::append(model, "memplan-%%%%%%%%" + suffix);
    Expected<sys::fs::TempFile> file = sys::fs::TempFile::create(
        model, sys::fs::owner_read | sys::fs::owner_write);
    if (!file)
      return createFileError(sys::path::parent_path(model), file.takeError());
    raw_fd_ostream os(file->FD, /*shouldClose=*/false);
    path = files.emplace_back(std::move(*file)).TmpName;
    os << bytes;
    return finishWriting(os, path);
  }

private:
  std::vector<sys::fs::TempFile> files;
};
} // namespace

/// Links, and returns the library's bytes.
static Expected<std::unique_ptr<MemoryBuffer>>
buildLibrary(const Artifact &artifact, StringRef hostObject, StringRef prefix) {
  std::string symbol = (prefix + "_program").str();
  std::string container, object, program, exports, library;
  ScratchFiles scratch;
  if (Error error =
          scratch.add(container, "", runtime::writeArtifact(artifact)))
    return error;
  std::string assembled;
  if (Error error =
          assemble(renderProgram(symbol, container)).moveInto(assembled))
    return error;
  std::string script = "{ global: memplan[A-Z]*; " + symbol + "; local: *; };";
  const std::tuple<std::string &, StringRef, StringRef> files[] = {
      {object, ".o", hostObject},
      {program, ".o", assembled},
      {exports, ".map", script},
      {library, ".so", ""}};
  for (auto [path, suffix, bytes] : files)
    if (Error error = scratch.add(path, suffix, bytes))
      return error;
  if (Error error = linkWithRuntime({object, program}, exports, library))
    return error;
  return readFile(library, INT32_MAX);
}

/// Takes the weights out of `artifact`, if they belong in the file at `path`.
static Expected<runtime::Blob>
detachWeights(Artifact &artifact, WeightsPlacement placement, StringRef path) {
  std::string_view weights = artifact.weights.get();
  if (placement == WeightsPlacement::Inline && weights.size() > kMaxInlineBytes)
    return createStringError(formatv("{0} bytes of weights do not fit in a "
                                     "library, which takes {1}; use a file",
                                     weights.size(), kMaxInlineBytes));
  if (weights.empty() || placement == WeightsPlacement::Inline ||
      (placement == WeightsPlacement::Auto &&
       weights.size() <= kAutoInlineBytes))
    return runtime::Blob();
  artifact.weightsFile = {sys::path::filename(path).str(), std::ssize(weights),
                          runtime::computeChecksum(weights)};
  return std::exchange(artifact.weights, {});
}

/// A library needs a folder for its header, and a name that leaves room for it.
static Error checkLibraryPath(StringRef path) {
  if (is_contained({".h", ".weights"}, sys::path::extension(path)))
    return createStringError("a library cannot be named '" + path +
                             "', as a file beside it may be; end it in .so");
  if (path == "-" || (sys::fs::exists(path) && !sys::fs::is_regular_file(path)))
    return createStringError("cannot write a library to '" + path +
                             "': it is not a regular file");
  return Error::success();
}

Error memplan::writeLibrary(Artifact artifact, StringRef hostObject,
                            StringRef path, WeightsPlacement placement) {
  if (runtime::Status status = runtime::validate(artifact); !status.ok())
    return createStringError(status.getMessage());
  if (Error error = checkLibraryPath(path))
    return error;
  std::string weightsPath = withExtension(path, "weights");
  runtime::Blob weights;
  if (Error error =
          detachWeights(artifact, placement, weightsPath).moveInto(weights))
    return error;
  std::string headerPath = withExtension(path, "h");
  bool hasOurHeader = isOurHeader(headerPath);
  if (Error error = checkIsOurs(
          headerPath, hasOurHeader || !sys::fs::is_regular_file(headerPath)))
    return error;
  if (artifact.weightsFile)
    if (Error error = checkIsOurs(weightsPath, hasOurHeader || isLibrary(path)))
      return error;
  std::string prefix = getCPrefix(path);
  std::unique_ptr<MemoryBuffer> library;
  if (Error error =
          buildLibrary(artifact, hostObject, prefix).moveInto(library))
    return error;

  OutputFiles outputs;
  if (Error error = outputs.add(path, printing(library->getBuffer())))
    return error;
  if (Error error =
          outputs.add(headerPath, printing(renderCHeader(artifact, prefix))))
    return error;
  if (artifact.weightsFile)
    if (Error error = outputs.add(weightsPath, printing(weights.get())))
      return error;
  return outputs.commit();
}

bool memplan::isLibrary(StringRef path) {
  file_magic magic;
  return sys::fs::is_regular_file(path) && !identify_magic(path, magic) &&
         magic == file_magic::elf_shared_object;
}

Expected<LoadedLibrary> memplan::loadLibrary(StringRef path) {
  auto refuse = [&](const Twine &why) {
    return createFileError(path, createStringError(why));
  };
  // dlopen would map a truncated file, and die of SIGBUS.
  if (auto object = object::ObjectFile::createObjectFile(path); !object)
    return refuse("[bad-artifact] the library is damaged: " +
                  toString(object.takeError()));

  SmallString<256> absolute(path);
  if (std::error_code code = sys::fs::make_absolute(absolute))
    return createFileError(path, code);
  // Given a name that it knows, dlopen would not see that the file is new. The
  // descriptor stays open, so that its name is never given again.
  std::string unique = formatv("/proc/self/fd/{0}",
                               open(absolute.c_str(), O_RDONLY | O_CLOEXEC));
  void *library = dlopen(unique.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return refuse(Twine("[bad-artifact] ") + dlerror());
  const auto *program =
      static_cast<const MemPlanProgram *>(dlsym(library, kProgramSymbol));
  if (!program)
    return refuse("[bad-artifact] this is not a compiled MemPlan model");

  runtime::Result<Artifact> artifact = runtime::readArtifact(
      {static_cast<const char *>(program->artifact), program->artifactBytes});
  if (!artifact.ok())
    return refuse(artifact.status().getMessage());
  return LoadedLibrary{*std::move(artifact), program->entry,
                       sys::path::parent_path(absolute).str()};
}
