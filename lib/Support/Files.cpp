//===- Files.cpp - Bounded input and all-or-nothing output ----------------===//

#include "Support/Files.h"

#include "memplan/Range/Units.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace memplan;
namespace fs = llvm::sys::fs;

using BufferOrError = Expected<std::unique_ptr<MemoryBuffer>>;

static Error cannot(StringRef verb, StringRef path, const Twine &why) {
  return createStringError("cannot " + verb + " '" + path + "': " + why);
}

static Error refuseSize(StringRef name, int64_t limit) {
  return cannot("read", name, "it is above the limit of " + formatSize(limit));
}

static std::optional<std::vector<std::string>> &getProtectedInputs() {
  static std::optional<std::vector<std::string>> paths;
  return paths;
}

void memplan::protectInputs(ArrayRef<std::string> paths) {
  auto &known = getProtectedInputs();
  append_range(known ? *known : known.emplace(), paths);
}

/// Reads what has no size until it ends: a pipe or a terminal.
static BufferOrError readStream(fs::file_t file, StringRef name,
                                int64_t limit) {
  SmallVector<char, 0> bytes;
  SmallVector<char, 0> chunk(size_t{1} << 16);
  while (true) {
    Expected<size_t> count = fs::readNativeFile(file, chunk);
    if (!count)
      return cannot("read", name, toString(count.takeError()));
    if (*count == 0)
      return std::make_unique<SmallVectorMemoryBuffer>(std::move(bytes), name);
    if (static_cast<int64_t>(bytes.size() + *count) > limit)
      return refuseSize(name, limit);
    bytes.append(chunk.begin(), chunk.begin() + *count);
  }
}

BufferOrError memplan::readFile(StringRef path, int64_t limit) {
  if (path == "-")
    return readStream(fs::getStdinHandle(), "<stdin>", limit);
  Expected<fs::file_t> file = fs::openNativeFileForRead(path);
  if (!file)
    return cannot("read", path, toString(file.takeError()));
  scope_exit close([&] { std::ignore = fs::closeFile(*file); });

  fs::file_status status;
  if (std::error_code code = fs::status(*file, status))
    return cannot("read", path, code.message());
  if (status.type() == fs::file_type::character_file)
    return cannot("read", path, "it is a device");
  if (!fs::is_regular_file(status))
    return readStream(*file, path, limit);
  if (getProtectedInputs())
    protectInputs(path.str());
  if (status.getSize() > static_cast<uint64_t>(limit))
    return refuseSize(path, limit);
  auto buffer = MemoryBuffer::getOpenFile(*file, path, status.getSize());
  if (!buffer)
    return cannot("read", path, buffer.getError().message());
  return std::move(*buffer);
}

std::unique_ptr<MemoryBuffer>
memplan::prepareForParsing(std::unique_ptr<MemoryBuffer> text) {
  if (StringRef rest = text->getBuffer(); rest.consume_front("\xEF\xBB\xBF"))
    return MemoryBuffer::getMemBufferCopy(rest, text->getBufferIdentifier());
  const Align page(4096);
  if (!text->getBuffer().starts_with("ML\xEFR") ||
      isAddrAligned(page, text->getBufferStart()))
    return text;
  auto aligned = WritableMemoryBuffer::getNewUninitMemBuffer(
      text->getBufferSize(), text->getBufferIdentifier(), page);
  llvm::copy(text->getBuffer(), aligned->getBufferStart());
  return aligned;
}

/// A stream that is destroyed with an error in it ends the process.
Error memplan::finishWriting(raw_fd_ostream &os, StringRef path) {
  os.flush();
  std::error_code code = os.error();
  os.clear_error();
  return code ? cannot("write", path, code.message()) : Error::success();
}

OutputFiles::~OutputFiles() {
  for (auto &[path, file] : files)
    consumeError(file.discard());
}

Error OutputFiles::add(StringRef path, Writer write) {
  if (fs::is_directory(path))
    return cannot("write", path, "it is a folder");
  if (path == "-" || (fs::exists(path) && !fs::is_regular_file(path))) {
    raw_string_ostream os(streams.emplace_back(path, "").second);
    write(os);
    return Error::success();
  }

  if (const auto &inputs = getProtectedInputs())
    for (const std::string &input : *inputs)
      if (fs::equivalent(input, path))
        return cannot("write", path, "this command reads that file");
  // A symbolic link stays one.
  SmallString<128> destination;
  if (fs::real_path(path, destination))
    destination = path;
  Expected<fs::TempFile> file = fs::TempFile::create(destination + ".%%%%%%");
  if (!file)
    return cannot("write", path, toString(file.takeError()));
  raw_fd_ostream os(file->FD, /*shouldClose=*/false);
  files.emplace_back(destination.str(), std::move(*file));
  write(os);
  return finishWriting(os, path);
}

Error OutputFiles::commit() {
  for (const auto &[path, bytes] : std::exchange(streams, {})) {
    outs().flush();
    std::error_code code;
    raw_fd_ostream os(path, code);
    if (code)
      return cannot("write", path, code.message());
    os << bytes;
    if (Error error = finishWriting(os, path))
      return error;
  }
  for (; !files.empty(); files.pop_back()) {
    auto &[path, file] = files.back();
    if (Error error = file.keep(path))
      return cannot("write", path, toString(std::move(error)));
  }
  return Error::success();
}

Error memplan::writeFile(StringRef path, OutputFiles::Writer write) {
  OutputFiles output;
  if (Error error = output.add(path, write))
    return error;
  return output.commit();
}
