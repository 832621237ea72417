//===- Toolkit.cpp - The CUDA toolkit's assembler and maths ---------------===//

#include "Backend/CUDA/PTX/Toolkit.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace memplan;

static std::vector<std::string> getCandidateRoots() {
  if (auto chosen = sys::Process::GetEnv("MEMPLAN_CUDA_ROOT"))
    return {*chosen};
  std::vector<std::string> roots;
  for (StringRef variable : {"CUDA_ROOT", "CUDA_HOME", "CUDA_PATH"})
    roots.push_back(sys::Process::GetEnv(variable).value_or(""));
  roots.emplace_back(MEMPLAN_CUDA_ROOT);
  SmallString<128> program;
  if (ErrorOr<std::string> found = sys::findProgramByName("ptxas");
      found && !sys::fs::real_path(*found, program))
    roots.emplace_back(sys::path::parent_path(sys::path::parent_path(program)));
  roots.emplace_back("/usr/local/cuda");
  return roots;
}

std::optional<Toolkit> Toolkit::find() {
  for (const std::string &root : getCandidateRoots())
    if (!root.empty() && sys::fs::can_execute(root + "/bin/ptxas") &&
        sys::fs::exists(Toolkit(root).getLibdevicePath()))
      return Toolkit(root);
  return std::nullopt;
}

std::string Toolkit::getLibdevicePath() const {
  return root + "/nvvm/libdevice/libdevice.10.bc";
}

/// Reads the number that comes just before `label`, if the line has it.
static void readFigure(StringRef line, StringRef label, int64_t &figure) {
  if (line.contains(label))
    line.split(label).first.rsplit(' ').second.getAsInteger(10, figure);
}

/// Reads groups of lines such as these:
///
///   ptxas info    : Function properties for matmul
///       0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
///   ptxas info    : Used 40 registers, used 1 barriers
static StringMap<KernelUsage> parseUsage(StringRef log) {
  StringMap<KernelUsage> kernels;
  KernelUsage *current = nullptr;
  for (StringRef line : split(log, '\n')) {
    StringRef name = line.split("Function properties for ").second.trim();
    if (!name.empty())
      current = &kernels[name];
    if (!current)
      continue;
    readFigure(line, " bytes stack frame", current->stackBytes);
    readFigure(line, " bytes spill stores", current->spillBytes);
    readFigure(line, " registers", current->registers);
  }
  return kernels;
}

namespace {
/// A temporary file that goes with its owner.
struct ScratchFile {
  Error create(StringRef suffix, StringRef contents = "") {
    int descriptor = -1;
    if (std::error_code error =
            sys::fs::createTemporaryFile("memplan", suffix, descriptor, path))
      return createFileError(path, error);
    remover.setFile(path);
    raw_fd_ostream os(descriptor, /*shouldClose=*/true);
    os << contents;
    os.close();
    std::error_code error = os.error();
    os.clear_error();
    return error ? createFileError(path, error) : Error::success();
  }

  std::string read() const {
    auto buffer = MemoryBuffer::getFile(path);
    return buffer ? (*buffer)->getBuffer().str() : "";
  }

  SmallString<128> path;
  FileRemover remover;
};
} // namespace

/// The first few lines that are not mere information.
static std::string selectErrors(StringRef log) {
  SmallVector<StringRef> lines;
  for (StringRef line : split(log, '\n'))
    if (lines.size() < 5 && !line.starts_with("ptxas info") &&
        !line.starts_with(" ") && !line.empty())
      lines.push_back(line);
  return join(lines, "\n");
}

Expected<Assembly> Toolkit::assemble(StringRef ptx, StringRef chip) const {
  ScratchFile source, cubin, log;
  if (Error error =
          joinErrors(source.create("ptx", ptx),
                     joinErrors(cubin.create("cubin"), log.create("log"))))
    return error;

  std::string program = root + "/bin/ptxas", why;
  int status = sys::ExecuteAndWait(
      program, {program, "-v", "-arch", chip, source.path, "-o", cubin.path},
      /*Env=*/std::nullopt, {StringRef(), log.path.str(), log.path.str()},
      /*SecondsToWait=*/0, /*MemoryLimit=*/0, &why);
  if (status != 0)
    return createStringError(why + selectErrors(log.read()));
  return Assembly{cubin.read(), parseUsage(log.read())};
}
