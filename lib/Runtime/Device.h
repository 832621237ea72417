//===- Device.h - A device, and checked calls to its driver -----*- C++ -*-===//
//
// The classes of `core` are what the C API's handles stand for. Their methods
// expect the device's context to be current: the API enters through
// `Device::whileCurrent`. Destructors make it current themselves.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_RUNTIME_DEVICE_H
#define MEMPLAN_RUNTIME_DEVICE_H

#include "Runtime/Driver.h"
#include "Runtime/Errors.h"

#include <memory>
#include <mutex>

namespace memplan::runtime::core {

/// An entry of the driver table, with its name for messages.
template <typename Function>
struct Call {
  Function Driver::*member;
  const char *symbol;
};

namespace calls {
// NOLINTBEGIN(bugprone-macro-parentheses)
#define MEMPLAN_NAME(member, symbol, parameters)                               \
  inline constexpr Call<decltype(Driver::member)> member{&Driver::member,      \
                                                         #symbol};
MEMPLAN_DRIVER_FUNCTIONS(MEMPLAN_NAME)
#undef MEMPLAN_NAME
// NOLINTEND(bugprone-macro-parentheses)
} // namespace calls

struct DeviceProperties {
  std::string name;
  int major = 0;
  int minor = 0;
  int maxSharedBytes = 0;
  int textureAlignment = 1;
  int texturePitchAlignment = 1;
};

/// Safe to share between threads.
class Device {
public:
  /// Retains the primary context, which the CUDA runtime API uses too.
  static Result<std::shared_ptr<Device>> open(const Driver &driver,
                                              int ordinal);
  static std::shared_ptr<Device> openCpu();

  explicit Device(const Driver &driver) : driver(driver) {}
  Device(const Device &) = delete;
  ~Device();

  bool isCpu() const { return context == nullptr; }
  const SimulatorHooks *getSimulator() const { return driver.simulator; }
  const DeviceProperties &getProperties() const { return properties; }

  Status check(const char *symbol, cu::Result result) const {
    return result == cu::Result::Success ? Status() : explain(symbol, result);
  }

  template <typename Function, typename... Arguments>
  Status call(Call<Function> function, Arguments... arguments) const {
    return check(function.symbol, (driver.*function.member)(arguments...));
  }

  /// Runs `body` in the device's context, then restores the thread's own.
  template <typename Body>
  Status whileCurrent(Body &&body) const {
    MEMPLAN_TRY(call(calls::ctxPushCurrent, context));
    Status status = catchingBadAlloc(body);
    cu::Context popped = nullptr;
    Status restored = call(calls::ctxPopCurrent, &popped);
    return status.ok() ? restored : status;
  }

  /// A call from a destructor. Its failure is kept for `takeCleanupFailure`.
  template <typename Function, typename Handle>
  void cleanUp(Call<Function> function, Handle handle) {
    bool pushed = note(call(calls::ctxPushCurrent, context));
    // Worth trying even so: the context may be current already.
    note(call(function, handle));
    cu::Context popped = nullptr;
    if (pushed)
      note(call(calls::ctxPopCurrent, &popped));
  }

  /// The first failure of a destructor since this was last called.
  Status takeCleanupFailure();

private:
  Status describe();
  Status explain(const char *symbol, cu::Result result) const;
  /// Whether `status` is a success. Keeps it if it is the first failure.
  bool note(Status status);

  Driver driver;
  cu::Device device = 0;
  cu::Context context = nullptr;
  DeviceProperties properties;
  std::mutex mutex;
  Status cleanupFailure;
};

/// A driver's handle, which `Release` gives back. The device must outlive it.
template <typename Handle, const auto &Release>
class Owned {
public:
  Owned() = default;
  Owned(Device &device, Handle handle) : device(&device), handle(handle) {}
  Owned(Owned &&other) noexcept { *this = std::move(other); }
  Owned &operator=(Owned &&other) noexcept {
    std::swap(device, other.device);
    std::swap(handle, other.handle);
    return *this;
  }
  ~Owned() {
    if (handle)
      device->cleanUp(Release, handle);
  }

  /// Takes what `function` writes to its first parameter.
  template <typename Function, typename... Arguments>
  Status create(Device &owner, Call<Function> function,
                Arguments... arguments) {
    Handle created{};
    MEMPLAN_TRY(owner.call(function, &created, arguments...));
    *this = Owned(owner, created);
    return {};
  }

  Handle get() const { return handle; }

private:
  Device *device = nullptr;
  Handle handle{};
};

inline cu::Address toAddress(const void *pointer) {
  return reinterpret_cast<cu::Address>(pointer);
}

} // namespace memplan::runtime::core

#endif // MEMPLAN_RUNTIME_DEVICE_H
