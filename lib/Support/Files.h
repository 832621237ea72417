//===- Files.h - Bounded input and all-or-nothing output --------*- C++ -*-===//

#ifndef MEMPLAN_SUPPORT_FILES_H
#define MEMPLAN_SUPPORT_FILES_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

namespace memplan {

/// Reads a file of at most `limit` bytes, or standard input for `-`. The buffer
/// ends in a null byte, and is named after the file.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readFile(llvm::StringRef path, int64_t limit);

/// `text`, without the mark that some editors start a UTF-8 file with. MLIR's
/// bytecode is moved to the start of a page, since its weights must be aligned.
std::unique_ptr<llvm::MemoryBuffer>
prepareForParsing(std::unique_ptr<llvm::MemoryBuffer> text);

/// From now on, this process writes over none of these files, nor over any that
/// `readFile` reads. It is for a command, which does one job and ends.
void protectInputs(llvm::ArrayRef<std::string> paths);

/// Files that appear together at `commit`, or not at all. Until then, whatever
/// is at their paths is left alone. The path `-` is standard output.
class OutputFiles {
public:
  using Writer = llvm::function_ref<void(llvm::raw_ostream &)>;

  OutputFiles() = default;
  OutputFiles(const OutputFiles &) = delete;
  ~OutputFiles();

  llvm::Error add(llvm::StringRef path, Writer write);
  llvm::Error commit();

private:
  /// Each temporary file lies beside its destination, and is renamed to it.
  std::vector<std::pair<std::string, llvm::sys::fs::TempFile>> files;
  /// Devices and pipes cannot be renamed over, so their bytes wait here.
  std::vector<std::pair<std::string, std::string>> streams;
};

/// Flushes `os`, and gives any error that writing to it met.
llvm::Error finishWriting(llvm::raw_fd_ostream &os, llvm::StringRef path);

/// Writes one file, whole or not at all.
llvm::Error writeFile(llvm::StringRef path, OutputFiles::Writer write);

} // namespace memplan

#endif // MEMPLAN_SUPPORT_FILES_H
