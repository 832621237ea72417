//===- RuntimeCxx.h - The runtime's C API, with ownership -------*- C++ -*-===//
//
// Each class owns one handle of Runtime.h, which documents what it does. This
// layer is all inline, so a model's library is all that there is to link.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_RUNTIME_RUNTIMECXX_H
#define MEMPLAN_RUNTIME_RUNTIMECXX_H

#include "memplan/Runtime/AlignedAllocator.h"
#include "memplan/Runtime/Runtime.h"
#include "memplan/Runtime/Status.h"

#include <initializer_list>
#include <memory>

namespace memplan::runtime {

/// Consumes an error of the C API.
inline Status takeStatus(MemPlanError *error) {
  if (!error)
    return {};
  std::unique_ptr<MemPlanError, void (*)(MemPlanError *)> owner(
      error, memplanErrorDestroy);
  std::string kind = memplanErrorKind(error);
  const char *detail = memplanErrorMessage(error) + kind.size() + sizeof "[]";
  return {kind, detail, memplanErrorDriverResult(error)};
}

template <typename Self, typename Raw, void (*Destroy)(Raw *)>
class Handle {
public:
  /// Takes over a handle of the C API.
  explicit Handle(Raw *raw = nullptr) : raw(raw, Destroy) {}
  Raw *get() const { return raw.get(); }

protected:
  template <typename Create, typename... Arguments>
  static Result<Self> make(Create create, Arguments... arguments) {
    Raw *raw = nullptr;
    if (MemPlanError *error = create(arguments..., &raw))
      return takeStatus(error);
    return Self(raw);
  }

private:
  std::unique_ptr<Raw, void (*)(Raw *)> raw;
};

class Device : public Handle<Device, MemPlanDevice, memplanDeviceDestroy> {
public:
  using Handle::Handle;
  static Result<Device> openCuda(int ordinal = 0,
                                 const char *driver = nullptr) {
    return make(memplanDeviceOpenCuda, ordinal, driver);
  }
  static Result<Device> openCpu() { return make(memplanDeviceOpenCpu); }

  const char *getName() const { return memplanDeviceName(get()); }
  Status takeCleanupError() const {
    return takeStatus(memplanDeviceTakeCleanupError(get()));
  }
};

class Buffer : public Handle<Buffer, MemPlanBuffer, memplanBufferDestroy> {
public:
  using Handle::Handle;
  static Result<Buffer> allocate(const Device &device, MemPlanMemory memory,
                                 size_t bytes, size_t alignment = 0) {
    return make(memplanBufferAllocate, device.get(), memory, bytes, alignment);
  }
  /// The memory must outlive the buffer, whose destructor waits for its users.
  static Result<Buffer> borrow(const Device &device, MemPlanMemory memory,
                               void *data, size_t bytes) {
    return make(memplanBufferWrap, device.get(), memory, data, bytes, nullptr,
                nullptr);
  }
  /// Maps a vector's elements where they are, and keeps them while in use.
  template <typename T>
  static Result<Buffer> adopt(const Device &device, HostVector<T> elements) {
    auto *owner = new HostVector<T>(std::move(elements));
    auto release = [](void *vector) {
      delete static_cast<HostVector<T> *>(vector);
    };
    return make(memplanBufferWrap, device.get(), MemPlanMemoryMapped,
                owner->data(), owner->size() * sizeof(T), release, owner);
  }

  size_t getBytes() const { return memplanBufferBytes(get()); }
  template <typename T>
  T *getHostData() const {
    return static_cast<T *>(memplanBufferHostData(get()));
  }
  void *getDeviceAddress() const { return memplanBufferDeviceAddress(get()); }
};

class Event : public Handle<Event, MemPlanEvent, memplanEventDestroy> {
public:
  using Handle::Handle;
  static Result<Event> create(const Device &device) {
    return make(memplanEventCreate, device.get());
  }

  Status record(void *stream) const {
    return takeStatus(memplanEventRecord(get(), stream));
  }
  Status wait() const { return takeStatus(memplanEventWait(get())); }
  Result<bool> isReached() const {
    bool reached = false;
    if (MemPlanError *error = memplanEventQuery(get(), &reached))
      return takeStatus(error);
    return reached;
  }
};

class Model : public Handle<Model, MemPlanModel, memplanModelDestroy> {
public:
  using Handle::Handle;
  static Result<Model> load(const Device &device, const MemPlanProgram &program,
                            const char *weightsPath = nullptr) {
    return make(memplanModelLoad, device.get(), &program, weightsPath);
  }
};

class Context : public Handle<Context, MemPlanContext, memplanContextDestroy> {
public:
  using Handle::Handle;
  static Result<Context> create(const Model &model,
                                const MemPlanContextOptions &options = {}) {
    return make(memplanContextCreate, model.get(), &options);
  }

  Status bindArgument(size_t index, const Buffer &buffer,
                      const std::vector<int64_t> &sizes = {}) {
    return takeStatus(memplanContextBindArgument(get(), index, buffer.get(),
                                                 sizes.data(), sizes.size()));
  }
  template <typename T>
  Status setScalar(size_t index, const T &value) {
    return takeStatus(memplanContextSetScalar(get(), index, &value, sizeof(T)));
  }
  Status bindResult(size_t index, const Buffer &buffer) {
    return takeStatus(memplanContextBindResult(get(), index, buffer.get()));
  }

  Status setThreads(size_t count) {
    return takeStatus(memplanContextSetThreads(get(), count));
  }
  Status setParallelFor(MemPlanParallelFor parallelFor, void *user) {
    return takeStatus(memplanContextSetParallelFor(get(), parallelFor, user));
  }

  Status prepare() { return takeStatus(memplanContextPrepare(get())); }
  Status run(std::initializer_list<MemPlanEvent *> after = {},
             MemPlanEvent *done = nullptr) {
    return takeStatus(
        memplanContextRun(get(), after.begin(), after.size(), done));
  }
  Status copy(const Buffer &to, const Buffer &from, size_t bytes) {
    return takeStatus(memplanContextCopy(get(), to.get(), from.get(), bytes));
  }
  Status wait() { return takeStatus(memplanContextWait(get())); }

  Result<std::vector<int64_t>> getResultSizes(size_t index, size_t rank) {
    std::vector<int64_t> sizes(rank);
    if (MemPlanError *error =
            memplanContextResultSizes(get(), index, sizes.data(), rank))
      return takeStatus(error);
    return sizes;
  }
  Status readResult(size_t index, void *host, size_t bytes) {
    return takeStatus(memplanContextReadResult(get(), index, host, bytes));
  }

  MemPlanCounters getCounters() const { return memplanContextCounters(get()); }
  Result<std::string> getProfile(MemPlanProfileFormat format) {
    const char *text = nullptr;
    if (MemPlanError *error = memplanContextProfile(get(), format, &text))
      return takeStatus(error);
    return std::string(text);
  }
  void *getStream() { return memplanContextStream(get()); }
};

} // namespace memplan::runtime

#endif // MEMPLAN_RUNTIME_RUNTIMECXX_H
