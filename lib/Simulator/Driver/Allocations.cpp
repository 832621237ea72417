//===- Allocations.cpp - Memory, copies and fills -------------------------===//

#include "Simulator/Driver/Device.h"

#include <algorithm>
#include <cstring>

using namespace memplan::sim;

const Allocation *Device::findHolder(Address address) const {
  auto next = allocations.upper_bound(address);
  if (next == allocations.begin())
    return nullptr;
  const Allocation &allocation = std::prev(next)->second;
  return allocation.span.contains({address, 1}) ? &allocation : nullptr;
}

Span Device::findAllocation(Address address) const {
  const Allocation *holder = findHolder(address);
  return holder ? holder->span : Span();
}

MaybeFault Device::memGetInfo(size_t *free, size_t *total) {
  *total = model.memoryBytes;
  *free = model.memoryBytes - deviceBytesInUse;
  return std::nullopt;
}

MaybeFault Device::allocate(Allocation::Kind kind, size_t bytes,
                            Address &address) {
  if (MaybeFault fault = checkCaptureAllows())
    return fault;
  if (!bytes)
    return invalidValue("an allocation must have at least one byte");
  bool isOnDevice = kind == Allocation::DeviceMemory;
  uint64_t alignment = isOnDevice ? cu::kAllocationAlignment : 4096;
  std::unique_ptr<char[]> storage;
  if (bytes <= model.memoryBytes - (isOnDevice ? deviceBytesInUse : 0))
    storage.reset(new (std::nothrow) char[bytes + 2 * alignment]);
  if (!storage)
    return Fault{cu::Result::OutOfMemory,
                 concat("there is no room for ", bytes, " bytes")};
  // An odd multiple, so that nothing can rely on more than is promised.
  address =
      ((toAddress(storage.get()) + alignment - 1) / alignment | 1) * alignment;
  std::memset(toPointer(address), 0xff, bytes);
  allocations[address] = {kind, {address, bytes}, std::move(storage)};
  deviceBytesInUse += isOnDevice ? bytes : 0;
  ++statistics.allocations;
  ++statistics.objectsCreated;
  return std::nullopt;
}

MaybeFault Device::release(Allocation::Kind kind, Address address) {
  if (MaybeFault fault = checkCaptureAllows())
    return fault;
  auto found = allocations.find(address);
  if (found == allocations.end() || found->second.kind != kind)
    return Fault{kind == Allocation::Registered
                     ? cu::Result::HostMemoryNotRegistered
                     : cu::Result::InvalidValue,
                 "the address is not the start of such an allocation"};
  // CUDA only says that these calls may wait for the device.
  Span span = found->second.span;
  if (const Work *user = timeline.findUnfinished([&](const Work &work) {
        return std::ranges::any_of(work.buffers, [&](const Buffer &buffer) {
          return buffer.span.overlaps(span);
        });
      }))
    return Fault{cu::Result::IllegalState,
                 concat("[missing-wait] memory is freed while ", user->name,
                        " may still use it")};
  deviceBytesInUse -= kind == Allocation::DeviceMemory ? span.bytes : 0;
  allocations.erase(found);
  return std::nullopt;
}

MaybeFault Device::memAlloc(cu::Address *address, size_t bytes) {
  Address allocated = 0;
  MaybeFault fault = allocate(Allocation::DeviceMemory, bytes, allocated);
  *address = allocated;
  return fault;
}

MaybeFault Device::memFree(cu::Address address) {
  return address ? release(Allocation::DeviceMemory, address) : std::nullopt;
}

MaybeFault Device::memHostAlloc(void **host, size_t bytes, unsigned flags) {
  if (flags & ~(cu::kHostPortable | cu::kHostDeviceMap))
    return invalidValue("flags ", flags, " are not simulated");
  Address allocated = 0;
  MaybeFault fault = allocate(Allocation::Pinned, bytes, allocated);
  *host = toPointer(allocated);
  return fault;
}

MaybeFault Device::memFreeHost(void *host) {
  return release(Allocation::Pinned, toAddress(host));
}

MaybeFault Device::memHostRegister(void *host, size_t bytes, unsigned flags) {
  if (MaybeFault fault = checkCaptureAllows())
    return fault;
  Span span{toAddress(host), bytes};
  if (!host || !bytes || flags & ~(cu::kHostPortable | cu::kHostDeviceMap))
    return invalidValue("the range is empty, or the flags are not simulated");
  for (const auto &[begin, allocation] : allocations)
    if (allocation.span.overlaps(span))
      return Fault{cu::Result::HostMemoryAlreadyRegistered,
                   "the range overlaps memory that the driver already has"};
  allocations[span.begin] = {Allocation::Registered, span};
  ++statistics.objectsCreated;
  return std::nullopt;
}

MaybeFault Device::memHostUnregister(void *host) {
  return release(Allocation::Registered, toAddress(host));
}

static bool isOnHost(const Allocation *allocation) {
  return !allocation || allocation->kind == Allocation::Pinned ||
         allocation->kind == Allocation::Registered;
}

MaybeFault Device::memHostGetDevicePointer(cu::Address *address, void *host,
                                           unsigned flags) {
  const Allocation *holder = findHolder(toAddress(host));
  if (flags || !holder || !isOnHost(holder))
    return invalidValue("the memory is not pinned, or the flags are not 0");
  *address = toAddress(host);
  return std::nullopt;
}

MaybeFault Device::checkReachable(Span span, const char *role) const {
  Span allocation = findAllocation(span.begin);
  if (!span.bytes || allocation.contains(span))
    return std::nullopt;
  if (!allocation.bytes)
    return invalidValue(role, " is not memory that the device can reach");
  return invalidValue("[out-of-bounds] ", role, " has ", span.bytes,
                      " bytes at offset ", span.begin - allocation.begin,
                      " of an allocation of ", allocation.bytes);
}

MaybeFault Device::checkHostAccess(Span span, bool writes) const {
  const Work *rival = timeline.findUnfinished(
      [&](const Work &work) { return findConflict(work, {span, writes}); });
  if (!rival)
    return std::nullopt;
  return Fault{cu::Result::IllegalState,
               concat("the host ", writes ? "writes" : "reads", " bytes that ",
                      rival->name, " may still use")};
}

/// Pageable memory is staged: a copy has read it, or written it, on return.
MaybeFault Device::memcpyAsync(cu::Address to, cu::Address from, size_t bytes,
                               cu::Stream handle) {
  Stream *stream = findStream(handle);
  if (!stream)
    return invalidHandle("stream");
  if (!bytes)
    return std::nullopt;
  if (!to || !from)
    return invalidValue("a copy has a null address");
  Work work{Work::Copy, "a copy"};
  const Allocation *source = findHolder(from), *target = findHolder(to);
  if (source)
    work.buffers.push_back({{from, bytes}, false, "its source"});
  if (target)
    work.buffers.push_back({{to, bytes}, true, "its destination"});
  for (const Buffer &buffer : work.buffers)
    if (MaybeFault fault = checkReachable(buffer.span, buffer.name.c_str()))
      return fault;
  if (Span{to, bytes}.overlaps({from, bytes}))
    return invalidValue("the source and the destination of a copy overlap");

  std::string staged;
  if (!source && !stream->capture)
    staged.assign(toPointer(from), bytes);
  double bandwidth =
      isOnHost(source) || isOnHost(target) ? kHostBandwidth : kBandwidth / 2;
  work.run = [=, this, staged = std::move(staged)](double &microseconds) {
    std::memcpy(toPointer(to), staged.empty() ? toPointer(from) : staged.data(),
                bytes);
    statistics.bytesCopied += bytes;
    microseconds += kLatency + bytes / bandwidth;
    return MaybeFault();
  };
  MaybeFault fault = submit(handle, std::move(work));
  return fault || target || stream->capture ? fault : streamSynchronize(handle);
}

MaybeFault Device::memcpyHtoDAsync(cu::Address to, const void *from,
                                   size_t bytes, cu::Stream stream) {
  if (MaybeFault fault = checkReachable({to, bytes}, "the destination"))
    return fault;
  return memcpyAsync(to, toAddress(from), bytes, stream);
}

MaybeFault Device::memcpyDtoHAsync(void *to, cu::Address from, size_t bytes,
                                   cu::Stream stream) {
  if (MaybeFault fault = checkReachable({from, bytes}, "the source"))
    return fault;
  return memcpyAsync(toAddress(to), from, bytes, stream);
}

template <typename T>
MaybeFault Device::fill(Address to, T value, size_t count, cu::Stream stream) {
  if (to % sizeof(T) || count > SIZE_MAX / sizeof(T))
    return invalidValue("a fill is misaligned, or too long");
  Span span{to, count * sizeof(T)};
  if (MaybeFault fault = checkReachable(span, "the destination"))
    return fault;
  auto run = [=](double &microseconds) {
    std::fill_n(reinterpret_cast<T *>(to), count, value);
    microseconds += kLatency + span.bytes / kBandwidth;
    return MaybeFault();
  };
  return submit(stream,
                {Work::Fill, "a fill", {{span, true, "its destination"}}, run});
}

MaybeFault Device::memsetD8Async(cu::Address to, unsigned char value,
                                 size_t count, cu::Stream stream) {
  return fill(to, value, count, stream);
}

MaybeFault Device::memsetD16Async(cu::Address to, unsigned short value,
                                  size_t count, cu::Stream stream) {
  return fill(to, value, count, stream);
}

MaybeFault Device::memsetD32Async(cu::Address to, unsigned value, size_t count,
                                  cu::Stream stream) {
  return fill(to, value, count, stream);
}
