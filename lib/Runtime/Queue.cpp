//===- Queue.cpp - One stream's ordered work ------------------------------===//

#include "Runtime/Queue.h"

#include <algorithm>

using namespace memplan::runtime;
using namespace memplan::runtime::core;

Result<std::unique_ptr<Queue>> Queue::create(std::shared_ptr<Device> device,
                                             bool profiled) {
  auto self = std::make_unique<Queue>(device);
  // A blocking stream would wait for the application's default stream, and
  // any use of that would break our captures.
  MEMPLAN_TRY(self->stream.create(*device, calls::streamCreate,
                                  cu::kStreamNonBlocking));
  if (profiled)
    self->profile.emplace(*device);
  MEMPLAN_TRY(assign(self->fence, Event::create(std::move(device))));
  return self;
}

Queue::~Queue() {
  if (getStream())
    device->cleanUp(calls::streamSynchronize, getStream());
}

/// Checks what would be lost in narrowing to the driver's 32-bit parameters.
static Status checkGeometry(const Launch &launch) {
  constexpr int64_t kMaxGrid[] = {INT32_MAX, 65535, 65535};
  constexpr int64_t kMaxBlock[] = {1024, 1024, 64};
  constexpr const char *kAxes[] = {"x", "y", "z"};
  for (size_t axis = 0; axis < 3; ++axis) {
    if (launch.grid[axis] < 0 || launch.grid[axis] > kMaxGrid[axis])
      return fail(kinds::kLaunchLimit, "kernel ", launch.name, " has grid.",
                  kAxes[axis], " = ", launch.grid[axis], "; the limit is ",
                  kMaxGrid[axis]);
    if (launch.block[axis] < 1 || launch.block[axis] > kMaxBlock[axis])
      return fail(kinds::kLaunchLimit, "kernel ", launch.name, " has block.",
                  kAxes[axis], " = ", launch.block[axis],
                  "; the range is 1 to ", kMaxBlock[axis]);
  }
  if (launch.sharedBytes < 0 || launch.sharedBytes > INT32_MAX)
    return fail(kinds::kLaunchLimit, "kernel ", launch.name, " asks for ",
                launch.sharedBytes, " bytes of shared memory");
  return {};
}

Status Queue::launch(const Launch &launch) {
  if (std::ranges::count(launch.grid, 0) > 0)
    return {};
  MEMPLAN_TRY(checkGeometry(launch));
  int64_t bytes = 0;
  for (const MemPlanExtent &extent : launch.extents)
    bytes += extent.bytes;

  Status status = measure(Activity::Kernel, launch.name, bytes, [&] {
    const SimulatorHooks *simulator = device->getSimulator();
    if (simulator && !launch.extents.empty())
      MEMPLAN_TRY(device->check(
          "describeLaunch",
          simulator->describeLaunch(getStream(), launch.extents.data(),
                                    launch.extents.size())));
    return device->call(calls::launchKernel, launch.function, launch.grid[0],
                        launch.grid[1], launch.grid[2], launch.block[0],
                        launch.block[1], launch.block[2], launch.sharedBytes,
                        getStream(), launch.parameters, nullptr);
  });
  if (status.ok())
    return status;
  return {status.getKind(),
          concat("launching ", launch.name, ": ", status.getDetail()),
          status.getDriverResult()};
}

Status Queue::fill(void *to, uint32_t pattern, int64_t elementBytes,
                   int64_t count) {
  if (count == 0)
    return {};
  auto set = [&](auto function) {
    return measure(Activity::Fill, "fill memory", elementBytes * count, [&] {
      return device->call(function, toAddress(to), pattern, count, getStream());
    });
  };
  if (count > 0 && elementBytes == 1)
    return set(calls::memsetD8Async);
  if (count > 0 && elementBytes == 2)
    return set(calls::memsetD16Async);
  if (count > 0 && elementBytes == 4)
    return set(calls::memsetD32Async);
  return fail(kinds::kUnsupported, "cannot fill ", count, " elements of ",
              elementBytes, " bytes");
}

template <typename Function, typename To, typename From>
Status Queue::transfer(std::string_view name, Call<Function> function, To to,
                       From from, int64_t bytes) {
  if (bytes < 0)
    return fail(kinds::kInvalidSize, "cannot copy ", bytes, " bytes");
  if (bytes == 0)
    return {};
  MEMPLAN_TRY(measure(Activity::Transfer, name, bytes, [&] {
    return device->call(function, to, from, bytes, getStream());
  }));
  copiedBytes += bytes;
  return {};
}

Status Queue::upload(void *to, const void *host, int64_t bytes) {
  return transfer("host to device", calls::memcpyHtoDAsync, toAddress(to), host,
                  bytes);
}

Status Queue::download(void *host, const void *from, int64_t bytes) {
  return transfer("device to host", calls::memcpyDtoHAsync, host,
                  toAddress(from), bytes);
}

Status Queue::copy(void *to, const void *from, int64_t bytes) {
  return transfer("device to device", calls::memcpyAsync, toAddress(to),
                  toAddress(from), bytes);
}

Status Queue::copy(const Buffer &to, const Buffer &from, int64_t bytes) {
  if (to.getMemory() != Memory::Device && from.getMemory() == Memory::Device)
    return download(to.getHostData(), from.getAddress(), bytes);
  if (from.getMemory() != Memory::Device && to.getMemory() == Memory::Device)
    return upload(to.getAddress(), from.getHostData(), bytes);
  if (to.getMemory() == Memory::Device)
    return copy(to.getAddress(), from.getAddress(), bytes);
  return transfer("host to host", calls::memcpyAsync,
                  toAddress(to.getHostData()), toAddress(from.getHostData()),
                  bytes);
}

Result<BufferRef> Queue::allocate(Memory memory, Storage storage,
                                  std::string_view purpose) {
  Result<BufferRef> buffer = Buffer::allocate(device, memory, storage, purpose);
  if (buffer.ok())
    (*buffer)->addUser(fence);
  return buffer;
}

Status Queue::waitFor(const Event &event) {
  return device->call(calls::streamWaitEvent, getStream(), event.get(), 0U);
}

Status Queue::drain() {
  MEMPLAN_TRY(device->call(calls::streamSynchronize, getStream()));
  return profile ? profile->collect() : Status();
}
