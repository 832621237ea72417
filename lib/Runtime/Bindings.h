//===- Bindings.h - Where a context's arguments and results are -*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_BINDINGS_H
#define MEMPLAN_RUNTIME_BINDINGS_H

#include "Runtime/Scratch.h"

namespace memplan::runtime::core {

/// One argument or result.
struct Binding {
  const Value *value;
  /// Such as `argument 0`.
  std::string label;
  /// The caller's buffer, if it gave one.
  BufferRef given;
  /// Stands in for a buffer that the device cannot use, or was not given.
  BufferRef standIn;
  bool staged = false;
  /// Whether `sizes` and `bytes` are known.
  bool ready = false;
  std::vector<int64_t> sizes;
  int64_t bytes = 0;
  alignas(kMaxScalarBytes) std::array<char, kMaxScalarBytes> scalar{};

  /// What the model's code uses.
  const BufferRef &getStorage() const {
    return given && !staged ? given : standIn;
  }
};

/// Checks what the caller binds against the signature. A refused request
/// leaves the earlier binding in place.
class Bindings {
public:
  Bindings(const Signature &signature, Queue &queue, Scratch &scratch,
           bool allowStaging);

  /// `sizes` may be left out for a static shape.
  Status bindArgument(size_t index, BufferRef buffer,
                      std::span<const int64_t> sizes);
  Status setScalar(size_t index, const void *data, size_t bytes);
  /// With no buffer, the context supplies the storage.
  Status bindResult(size_t index, BufferRef buffer);

  /// Whether host code must run again before a graph can stand in for it.
  bool changed = true;
  /// Whether a size or a scalar is among those changes.
  bool hasNewNumbers = false;

  /// Before each run: all arguments are there, and are still the caller's.
  Status checkComplete() const;
  /// Of the arguments' dynamic dimensions, in order.
  std::vector<int64_t> getDynamicSizes() const;
  /// Nothing that the model writes shares bytes with anything else.
  Status checkDisjoint(const Buffer &workspace, int64_t workspaceBytes) const;

  /// Around host code, which calls `placeResult` for each result.
  const MemPlanHostArgument *beginHostCode();
  Result<void *> placeResult(size_t index, const int64_t *sizes);
  Status endHostCode() const;

  /// Queue the copies that stand in for buffers that cannot be used in place.
  Status stageIn();
  Status stageOut();
  int64_t getStagedBytes() const { return stagedBytes; }

  /// Where the latest run put a result.
  Result<const Binding *> getResult(size_t index) const;
  /// Gives up the storage that the context supplied for it.
  Result<BufferRef> takeResult(size_t index);

private:
  Result<bool> needsStaging(const Binding &binding, const Buffer &buffer) const;
  Status reserveStandIn(Binding &binding, int64_t bytes);
  Status stage(const Buffer &to, const Buffer &from, int64_t bytes);

  Queue &queue;
  Scratch &scratch;
  bool allowStaging;
  std::vector<Binding> arguments;
  std::vector<Binding> results;
  std::vector<MemPlanHostArgument> hostArguments;
  int64_t stagedBytes = 0;
};

/// Refuses a buffer of another device, or one whose loan is over.
Status checkUsable(const Buffer &buffer, const Device &device,
                   std::string_view label);

} // namespace memplan::runtime::core

#endif // MEMPLAN_RUNTIME_BINDINGS_H
