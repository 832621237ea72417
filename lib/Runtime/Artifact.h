//===- Artifact.h - All of a compiled model but its host code ---*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_ARTIFACT_H
#define MEMPLAN_RUNTIME_ARTIFACT_H

#include "Runtime/Driver.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace memplan::runtime {

/// Covers both the container and the host ABI. The runtime reads all that are
/// older.
inline constexpr uint32_t kArtifactVersion = 2;

/// A size that only a run knows, or a bound that was not declared.
inline constexpr int64_t kDynamic = -1;

/// The widest scalar argument, a complex double.
inline constexpr int64_t kMaxScalarBytes = 16;

/// Immutable bytes that are cheap to copy. They are owned, or a view.
class Blob {
public:
  Blob() = default;
  Blob(std::string bytes)
      : owner(std::make_shared<const std::string>(std::move(bytes))),
        bytes(*owner) {}
  static Blob view(std::string_view bytes) {
    Blob blob;
    blob.bytes = bytes;
    return blob;
  }

  /// Zeros at a multiple of `alignment`, for the caller to fill in at `data`.
  static Blob allocate(size_t count, size_t alignment, char *&data);

  std::string_view get() const { return bytes; }

private:
  std::shared_ptr<const std::string> owner;
  std::string_view bytes;
};

struct Dimension {
  int64_t size = kDynamic;
  /// The most that a dynamic size may be.
  int64_t bound = kDynamic;
};

/// An argument or a result. Buffers are dense and row-major.
struct Value {
  std::string name;
  /// As MLIR writes it: `f32`, `bf16`, `i1`, `index`.
  std::string elementType;
  int64_t elementBytes = 1;
  std::vector<Dimension> shape;
  /// What the code assumes of the buffer's address.
  int64_t alignment = 1;
  /// A plain number, not a rank-0 buffer.
  bool scalar = false;
  /// An argument that the model writes, for the caller to see.
  bool written = false;
  /// An argument that the model may overwrite with anything.
  bool donated = false;
  /// For a result: the argument of the same shape whose storage it is, or -1.
  int64_t aliasedArgument = -1;
};

/// Storage whose address must be congruent to `base` modulo `alignment`.
struct Storage {
  int64_t bytes = 0;
  int64_t alignment = 1;
  int64_t base = 0;
};

/// Weights that are kept in a file beside the library.
struct WeightsFile {
  /// With no folder.
  std::string name;
  int64_t bytes = 0;
  uint64_t checksum = 0;
};

struct Cubin {
  /// Such as `sm_90` or `sm_90a`.
  std::string chip;
  Blob image;
};

/// Bytes to upload, when the module is loaded, to one of its globals. Constant
/// memory that has an initialiser in the module needs none.
struct ConstantData {
  std::string symbol;
  Blob data;
};

/// Kernels that load together. A user's own PTX is a module with nothing else.
struct DeviceModule {
  std::string name;
  std::vector<Cubin> cubins;
  /// For chips that have no cubin here.
  Blob ptx;
  /// For the simulator.
  Blob bitcode;
  std::vector<ConstantData> constants;
  /// Whether runs write its globals, so that each context must load its own.
  bool isWritten = false;
};

struct Kernel {
  std::string name;
  /// An index into `Artifact::modules`.
  int64_t module = 0;
  /// The most dynamic shared memory that a launch asks for.
  int64_t sharedBytes = 0;
  std::vector<SharedRange> sharedRanges;
};

/// A function that a context can run.
struct Signature {
  std::string name;
  std::vector<Value> arguments;
  std::vector<Value> results;
  /// If not zero, its workspace scales with this many dynamic dimensions.
  int64_t scaledDims = 0;
  /// Where another entry's scales, how much of the workspace this one needs.
  std::optional<int64_t> workspaceBytes;
};

/// A mutable global, and its place in the state.
struct Variable {
  Value value;
  int64_t offset = 0;
};

struct Artifact {
  /// At least one.
  std::vector<Signature> entries;
  /// `cpu`, or the chip that the kernels were tiled for.
  std::string target = "cpu";

  /// The global pool: intervals, then appended storage. Where it scales, these
  /// are its bytes at the sizes that were planned for.
  Storage workspace;
  /// The host pool.
  Storage staging;

  Blob weights;
  std::optional<WeightsFile> weightsFile;
  /// What the mutable globals start as. The rest of `stateBytes` are zeros.
  Blob state;
  int64_t stateBytes = 0;
  std::vector<Variable> variables;
  /// Of both the weights and the state.
  int64_t dataAlignment = 256;

  std::vector<DeviceModule> modules;
  std::vector<Kernel> kernels;
  /// The messages of the assertions inside kernels.
  std::vector<std::string> assertions;
  /// False if host code reads device data, or itself touches the host pool. It
  /// is then run each time, since no graph can stand in for it.
  bool replayable = true;
  /// The most CPU threads that host code can use.
  int64_t threads = 1;

  bool isForCpu() const { return target == "cpu"; }
  /// The number of an entry. An empty name stands for the first.
  Result<size_t> findEntry(std::string_view name) const;
};

/// The container: a header with the version, sizes and a checksum, then the
/// fields.
std::string writeArtifact(const Artifact &artifact);

/// Refuses a newer, damaged or inconsistent container. The blobs of the result
/// are views into `bytes`.
Result<Artifact> readArtifact(std::string_view bytes);

/// Checks that sizes, alignments and indices make sense.
Status validate(const Artifact &artifact);

/// Such as `f32[?<=8, 128]`.
std::string describeType(const Value &value);

} // namespace memplan::runtime

#endif // MEMPLAN_RUNTIME_ARTIFACT_H
