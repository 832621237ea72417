//===- ArtifactFormat.cpp - The container's writer and reader -------------===//
//
//   "MEMPLAN\0" | version | bytes of the fields | their checksum | fields
//
// Every number is a little-endian 64-bit word. Text, blobs and lists start
// with their length. One description of the fields serves both directions.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Artifact.h"
#include "Runtime/Checksum.h"
#include "Runtime/Errors.h"

#include <bit>
#include <cstring>

using namespace memplan::runtime;

static_assert(std::endian::native == std::endian::little);

static constexpr std::string_view kMagic("MEMPLAN\0", 8);
static constexpr size_t kHeaderBytes = 32;
/// Blobs start at a multiple of this, so that a CPU can use weights in place.
static constexpr size_t kBlobAlignment = 256;

static size_t getBlobPadding(size_t position, size_t bytes) {
  return bytes == 0 ? 0 : -position % kBlobAlignment;
}

/// Hands each field of `record` to `visit`, in the format's order.
template <typename Visitor, typename Record>
static void visitFields(Visitor &visit, Record &record) {
  using Type = std::remove_const_t<Record>;
  if constexpr (std::same_as<Type, Dimension>)
    visit(record.size, record.bound);
  else if constexpr (std::same_as<Type, Value>)
    visit(record.name, record.elementType, record.elementBytes, record.shape,
          record.alignment, record.scalar, record.written, record.donated,
          record.aliasedArgument);
  else if constexpr (std::same_as<Type, Storage>)
    visit(record.bytes, record.alignment, record.base);
  else if constexpr (std::same_as<Type, WeightsFile>)
    visit(record.name, record.bytes, record.checksum);
  else if constexpr (std::same_as<Type, Cubin>)
    visit(record.chip, record.image);
  else if constexpr (std::same_as<Type, ConstantData>)
    visit(record.symbol, record.data);
  else if constexpr (std::same_as<Type, DeviceModule>)
    visit(record.name, record.cubins, record.ptx, record.bitcode,
          record.constants, record.isWritten);
  else if constexpr (std::same_as<Type, SharedRange>)
    visit(record.name, record.offset, record.bytes);
  else if constexpr (std::same_as<Type, Kernel>)
    visit(record.name, record.module, record.sharedBytes, record.sharedRanges);
  else if constexpr (std::same_as<Type, Signature>)
    visit(record.name, record.arguments, record.results, record.scaledDims,
          record.workspaceBytes);
  else if constexpr (std::same_as<Type, Variable>)
    visit(record.value, record.offset);
  else // What every version has.
    visit(record.workspace, record.staging, record.weights, record.weightsFile,
          record.state, record.dataAlignment, record.modules, record.kernels,
          record.assertions, record.replayable);
}

namespace {
class Writer {
public:
  std::string bytes;

  template <typename... Fields>
  void operator()(const Fields &...fields) {
    (write(fields), ...);
  }

private:
  template <typename T>
  void write(const T &field) {
    if constexpr (std::integral<T>) {
      auto word = static_cast<uint64_t>(field);
      bytes.append(reinterpret_cast<const char *>(&word), sizeof word);
    } else {
      visitFields(*this, field);
    }
  }
  void write(const std::string &text) {
    write(text.size());
    bytes += text;
  }
  void write(const Blob &blob) {
    write(blob.get().size());
    // Or the field after the weights would copy them all again.
    constexpr size_t kRoomAfter = 1 << 20;
    if (blob.get().size() > kRoomAfter)
      bytes.reserve(bytes.size() + blob.get().size() + kRoomAfter);
    bytes.append(getBlobPadding(bytes.size(), blob.get().size()), '\0');
    bytes += blob.get();
  }
  template <typename T>
  void write(const std::vector<T> &list) {
    write(list.size());
    for (const T &element : list)
      write(element);
  }
  template <typename T>
  void write(const std::optional<T> &field) {
    write(field.has_value());
    if (field)
      write(*field);
  }
};

/// Past the end it reads zeros and remembers that it did, so one check at the
/// end serves all fields.
class Reader {
public:
  Reader(std::string_view bytes, size_t position)
      : bytes(bytes), position(position) {}

  template <typename... Fields>
  void operator()(Fields &...fields) {
    (read(fields), ...);
  }
  bool endedExactly() const { return !overran && position == bytes.size(); }

private:
  std::string_view take(uint64_t count) {
    overran |= count > bytes.size() - position;
    if (overran)
      return {};
    position += count;
    return bytes.substr(position - count, count);
  }
  uint64_t takeWord() {
    uint64_t word = 0;
    take(sizeof word).copy(reinterpret_cast<char *>(&word), sizeof word);
    return word;
  }

  template <typename T>
  void read(T &field) {
    if constexpr (std::integral<T>)
      field = static_cast<T>(takeWord());
    else
      visitFields(*this, field);
  }
  void read(std::string &text) { text = take(takeWord()); }
  void read(Blob &blob) {
    uint64_t count = takeWord();
    take(getBlobPadding(position, count));
    blob = Blob::view(take(count));
  }
  /// Grows with what is really there, whatever length is claimed.
  template <typename T>
  void read(std::vector<T> &list) {
    for (uint64_t left = takeWord(); left > 0 && !overran; --left)
      read(list.emplace_back());
  }
  template <typename T>
  void read(std::optional<T> &field) {
    if (takeWord() != 0)
      read(field.emplace());
  }

  std::string_view bytes;
  size_t position;
  bool overran = false;
};
} // namespace

std::string memplan::runtime::writeArtifact(const Artifact &artifact) {
  Writer whole{std::string(kHeaderBytes, '\0')};
  whole(artifact.entries, artifact.target, artifact, artifact.threads,
        artifact.stateBytes, artifact.variables);
  std::string_view fields = std::string_view(whole.bytes).substr(kHeaderBytes);
  Writer header{std::string(kMagic)};
  header(kArtifactVersion, fields.size(), computeChecksum(fields));
  whole.bytes.replace(0, kHeaderBytes, header.bytes);
  return std::move(whole.bytes);
}

Result<Artifact> memplan::runtime::readArtifact(std::string_view bytes) {
  if (bytes.size() < kHeaderBytes || !bytes.starts_with(kMagic))
    return fail(kinds::kBadArtifact, "this is not a compiled MemPlan model");

  Reader reader(bytes, kMagic.size());
  uint64_t version = 0, fieldBytes = 0, checksum = 0;
  reader(version, fieldBytes, checksum);
  if (version < 1 || version > kArtifactVersion)
    return fail(kinds::kBadArtifact, "the model has format version ", version,
                ", and this runtime reads up to version ", kArtifactVersion,
                version > kArtifactVersion ? "; use a newer runtime"
                                           : "; compile the model again");
  std::string_view fields = bytes.substr(kHeaderBytes);
  if (fields.size() != fieldBytes)
    return fail(kinds::kBadArtifact, "the model is damaged: it has ",
                fields.size(), " bytes where its header says ", fieldBytes);
  if (computeChecksum(fields) != checksum)
    return fail(kinds::kBadArtifact,
                "the model is damaged: its checksum does not match");

  Artifact artifact;
  if (version == 1) {
    Signature &entry = artifact.entries.emplace_back();
    reader(entry.name, artifact.target, entry.arguments, entry.results,
           artifact);
    artifact.stateBytes = std::ssize(artifact.state.get());
  } else {
    reader(artifact.entries, artifact.target, artifact, artifact.threads,
           artifact.stateBytes, artifact.variables);
  }
  if (!reader.endedExactly())
    return fail(kinds::kBadArtifact,
                "the model is damaged: its fields do not fill its ",
                fields.size(), " bytes");
  MEMPLAN_TRY(validate(artifact));
  return artifact;
}
