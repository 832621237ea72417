//===- Buffer.cpp - Memory that outlives the work that uses it ------------===//

#include "Runtime/Buffer.h"

#include "memplan/Range/CheckedInt.h"

#include <algorithm>
#include <cstdlib>

using namespace memplan;
using namespace memplan::runtime;
using namespace memplan::runtime::core;

int64_t core::getMisalignment(const void *address, const Storage &storage) {
  auto unit = static_cast<uint64_t>(storage.alignment);
  return (toAddress(address) % unit + unit - storage.base % unit) % unit;
}

/// The bytes to allocate so that an address that suits `storage` is among them.
static CheckedInt getPaddedBytes(const Storage &storage, Memory memory) {
  // CUDA refuses to allocate nothing, and states no alignment for the host.
  CheckedInt bytes = std::max<int64_t>(storage.bytes, 1);
  int64_t guaranteed = memory == Memory::Device ? cu::kAllocationAlignment : 1;
  bool alwaysSuits = guaranteed % storage.alignment == 0 &&
                     storage.base % storage.alignment == 0;
  return alwaysSuits ? bytes : bytes + (storage.alignment - 1);
}

static Status explainShortage(Device &device, Memory memory, int64_t bytes,
                              std::string_view purpose, const Status &cause) {
  std::string detail = concat(purpose, " needs ", bytes, " bytes of ");
  size_t free = 0, total = 0;
  if (device.isCpu() || memory == Memory::Pageable)
    return fail(kinds::kCapacity, detail, "host memory, which were refused");
  if (memory == Memory::Mapped)
    detail += "pinned host memory";
  else if (device.call(calls::memGetInfo, &free, &total).ok())
    detail += concat("device memory; ", free, " of ", total, " are free on ",
                     device.getProperties().name);
  else
    detail += "device memory";
  return {kinds::kCapacity, concat(detail, "; ", cause.getDetail()),
          cause.getDriverResult()};
}

Status Buffer::reserve(int64_t size) {
  if (memory == Memory::Device) {
    MEMPLAN_TRY(deviceMemory.create(*device, calls::memAlloc, size));
    address = reinterpret_cast<char *>(deviceMemory.get());
  } else if (memory == Memory::Mapped) {
    MEMPLAN_TRY(pinnedMemory.create(*device, calls::memHostAlloc, size,
                                    cu::kHostPortable | cu::kHostDeviceMap));
    // Unified addressing gives this memory one address on both sides.
    address = static_cast<char *>(pinnedMemory.get());
  } else {
    address = static_cast<char *>(std::malloc(size));
    if (!address)
      return device->check("malloc", cu::Result::OutOfMemory);
    release = [start = address] { std::free(start); };
  }
  return {};
}

Result<BufferRef> Buffer::allocate(std::shared_ptr<Device> device,
                                   Memory memory, Storage storage,
                                   std::string_view purpose) {
  std::optional<int64_t> size = getPaddedBytes(storage, memory).get();
  if (!size)
    return fail(kinds::kOverflow, purpose, " of ", storage.bytes,
                " bytes cannot be aligned to ", storage.alignment);

  auto self =
      std::make_shared<Buffer>(std::move(device), memory, storage.bytes);
  Status status = self->reserve(*size);
  if (status.getDriverResult() == static_cast<int>(cu::Result::OutOfMemory))
    return explainShortage(*self->device, memory, *size, purpose, status);
  MEMPLAN_TRY(status);

  if (int64_t above = getMisalignment(self->address, storage))
    self->address += storage.alignment - above;
  if (memory != Memory::Device || self->device->isCpu())
    self->host = self->address;
  return self;
}

Status Buffer::map() {
  MEMPLAN_TRY(device->call(calls::memHostRegister, host, bytes,
                           cu::kHostPortable | cu::kHostDeviceMap));
  registration = {*device, host};
  // Unlike allocated memory, registered memory may have a second address.
  cu::Address mapped = 0;
  MEMPLAN_TRY(device->call(calls::memHostGetDevicePointer, &mapped, host, 0U));
  address = reinterpret_cast<char *>(mapped);
  return {};
}

Result<BufferRef> Buffer::wrap(std::shared_ptr<Device> device, Memory memory,
                               void *data, int64_t bytes,
                               std::function<void()> release) {
  if (!data && bytes > 0)
    return fail(kinds::kBadUsage, "cannot wrap ", bytes, " bytes at null");
  auto self = std::make_shared<Buffer>(std::move(device), memory, bytes);
  self->address = static_cast<char *>(data);
  if (memory != Memory::Device || self->device->isCpu())
    self->host = self->address;
  if (memory == Memory::Mapped && bytes > 0)
    MEMPLAN_TRY(self->map());
  self->borrowed = !release;
  self->release = std::move(release);
  return self;
}

Buffer::~Buffer() {
  waitForUsers();
  registration = {};
  if (release)
    release();
}

void Buffer::addUser(const std::shared_ptr<Event> &fence) {
  std::lock_guard lock(mutex);
  // A stream drains before its fence goes.
  std::erase_if(users, [&](const std::weak_ptr<Event> &user) {
    return user.expired() || user.lock() == fence;
  });
  users.push_back(fence);
}

void Buffer::waitForUsers() {
  std::lock_guard lock(mutex);
  for (const std::weak_ptr<Event> &user : users)
    if (std::shared_ptr<Event> fence = user.lock())
      device->cleanUp(calls::eventSynchronize, fence->get());
  users.clear();
}

void Buffer::endLoan() {
  if (!borrowed)
    return;
  loanOver = true;
  waitForUsers();
  registration = {};
}
