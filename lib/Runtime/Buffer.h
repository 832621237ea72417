//===- Buffer.h - Memory that outlives the work that uses it ----*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_BUFFER_H
#define MEMPLAN_RUNTIME_BUFFER_H

#include "Runtime/Artifact.h"
#include "Runtime/Event.h"

#include <atomic>
#include <functional>

namespace memplan::runtime::core {

enum class Memory : uint8_t {
  Device,
  /// Pinned host memory, which kernels use in place.
  Mapped,
  /// Ordinary host memory, which only a CPU uses in place.
  Pageable
};

class Buffer;
using BufferRef = std::shared_ptr<Buffer>;

/// Each stream that uses a buffer leaves it an event that follows the stream's
/// work. The buffer waits for those before it lets its memory go.
class Buffer {
public:
  /// `purpose` names the storage if there is no room for it.
  static Result<BufferRef> allocate(std::shared_ptr<Device> device,
                                    Memory memory, Storage storage,
                                    std::string_view purpose);
  /// Uses the caller's memory, and pins it if it is to be mapped. On success,
  /// `release` is called once nothing uses the memory. Without one, the memory
  /// is only borrowed.
  static Result<BufferRef> wrap(std::shared_ptr<Device> device, Memory memory,
                                void *data, int64_t bytes,
                                std::function<void()> release = {});

  Buffer(std::shared_ptr<Device> device, Memory memory, int64_t bytes)
      : device(std::move(device)), memory(memory), bytes(bytes) {}
  ~Buffer();

  void addUser(const std::shared_ptr<Event> &fence);

  /// The caller has dropped its handle, and may next free memory that is only
  /// borrowed: waits for its users, and refuses later ones.
  void endLoan();
  bool isLoanOver() const { return loanOver; }

  Device &getDevice() const { return *device; }
  Memory getMemory() const { return memory; }
  int64_t getBytes() const { return bytes; }
  /// Null for a GPU's own memory.
  char *getHostData() const { return host; }
  bool isDeviceVisible() const {
    return memory != Memory::Pageable || device->isCpu();
  }
  /// What a kernel uses, if the buffer is visible to the device.
  char *getAddress() const { return address; }

private:
  Status reserve(int64_t size);
  Status map();
  void waitForUsers();

  std::shared_ptr<Device> device;
  Memory memory;
  int64_t bytes;
  char *host = nullptr;
  char *address = nullptr;

  Owned<cu::Address, calls::memFree> deviceMemory;
  Owned<void *, calls::memFreeHost> pinnedMemory;
  Owned<void *, calls::memHostUnregister> registration;
  std::function<void()> release;
  bool borrowed = false;
  std::atomic<bool> loanOver = false;

  std::mutex mutex;
  std::vector<std::weak_ptr<Event>> users;
};

/// How far `address` lies above the last one that suits `storage`.
int64_t getMisalignment(const void *address, const Storage &storage);

} // namespace memplan::runtime::core

#endif // MEMPLAN_RUNTIME_BUFFER_H
