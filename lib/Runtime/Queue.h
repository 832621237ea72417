//===- Queue.h - One stream's ordered work ----------------------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_QUEUE_H
#define MEMPLAN_RUNTIME_QUEUE_H

#include "Runtime/Buffer.h"
#include "Runtime/Profile.h"

#include <array>
#include <span>

namespace memplan::runtime::core {

struct Launch {
  std::string_view name;
  cu::Function function;
  std::array<int64_t, 3> grid;
  std::array<int64_t, 3> block;
  int64_t sharedBytes;
  void **parameters;
  std::span<const MemPlanExtent> extents;
};

/// A stream that counts, and may time, what is put on it. It drains before it
/// is destroyed.
class Queue {
public:
  static Result<std::unique_ptr<Queue>> create(std::shared_ptr<Device> device,
                                               bool profiled);
  explicit Queue(std::shared_ptr<Device> device) : device(std::move(device)) {}
  ~Queue();

  Status launch(const Launch &launch);
  Status fill(void *to, uint32_t pattern, int64_t elementBytes, int64_t count);
  Status upload(void *to, const void *host, int64_t bytes);
  Status download(void *host, const void *from, int64_t bytes);
  /// Between two addresses that the device can see.
  Status copy(void *to, const void *from, int64_t bytes);
  /// Whichever of the three suits the buffers.
  Status copy(const Buffer &to, const Buffer &from, int64_t bytes);

  /// A buffer that will not be freed under this queue's fenced work.
  Result<BufferRef> allocate(Memory memory, Storage storage,
                             std::string_view purpose);

  /// Makes later work wait for `event`.
  Status waitFor(const Event &event);
  /// Runs `enqueue`, then moves the fence past its work. If either fails, it
  /// drains the stream, so that no work is ever left beyond the fence.
  template <typename Enqueue>
  Status fenced(Enqueue &&enqueue) {
    Status status = catchingBadAlloc(enqueue);
    if (status.ok())
      status = fence->record(getStream());
    if (!status.ok())
      device->cleanUp(calls::streamSynchronize, getStream());
    return status;
  }
  Status drain();

  /// Runs `enqueue`, and times it if there is a profile.
  template <typename Enqueue>
  Status measure(Activity activity, std::string_view name, int64_t bytes,
                 Enqueue &&enqueue) {
    return profile
               ? profile->measure(getStream(), activity, name, bytes, enqueue)
               : enqueue();
  }

  Device &getDevice() const { return *device; }
  cu::Stream getStream() const { return stream.get(); }
  const std::shared_ptr<Event> &getFence() const { return fence; }
  const Profile *getProfile() const { return profile ? &*profile : nullptr; }

  /// By every transfer so far.
  int64_t copiedBytes = 0;
  /// By the DMA of the accelerator that the CPU stands in for.
  int64_t transferredBytes = 0;

private:
  template <typename Function, typename To, typename From>
  Status transfer(std::string_view name, Call<Function> function, To to,
                  From from, int64_t bytes);

  std::shared_ptr<Device> device;
  Owned<cu::Stream, calls::streamDestroy> stream;
  std::shared_ptr<Event> fence;
  std::optional<Profile> profile;
};

} // namespace memplan::runtime::core

#endif // MEMPLAN_RUNTIME_QUEUE_H
