//===- Bounds.cpp - Which bytes each site may touch -----------------------===//

#include "Simulator/Engine/Bounds.h"

#include <algorithm>

using namespace memplan::sim;

bool Site::writes() const {
  return std::ranges::any_of(accesses, [](const Access &access) {
    return access.kind != AccessKind::Read;
  });
}

std::string memplan::sim::describeAccess(AccessKind kind, uint64_t bytes) {
  constexpr const char *names[] = {"a read", "a write", "an atomic update"};
  return concat(names[static_cast<int>(kind)], " of ", bytes, " bytes");
}

Bounds::Bounds(const Code &code, const Launch &launch, const DeviceView &device)
    : launch(launch), device(device) {
  dynamicShared = {{code.dynamicSharedBegin, launch.dynamicSharedBytes},
                   true,
                   "dynamic shared memory"};
  shared = {{kSharedBegin, dynamicShared.span.end() - kSharedBegin},
            true,
            "shared memory"};
  for (const Site &site : code.sites) {
    Buffer buffer = getBuffer(site.origin);
    bool fits =
        site.bytes <= buffer.span.bytes && (buffer.writable || !site.writes());
    windows.push_back(
        {buffer.span.begin, fits ? buffer.span.bytes - site.bytes + 1 : 0});
    alignmentMasks.push_back(site.accesses.front().alignment - 1);
  }
}

Buffer Bounds::getBuffer(const Origin &origin) const {
  switch (origin.kind) {
  case Origin::Parameter:
    for (const Buffer &buffer : launch.buffers)
      if (buffer.parameter == origin.parameter)
        return buffer;
    return {{}, true, concat("parameter ", origin.parameter)};
  case Origin::Variable:
  case Origin::Stack:
    return {origin.span, origin.space != Space::Constant, origin.name};
  case Origin::DynamicShared:
    return dynamicShared;
  case Origin::Unknown:
    break;
  }
  return shared;
}

/// The best candidate for a pointer of unknown origin. In an allocation that
/// the launch has buffers in, it must be in one of them.
Buffer Bounds::findBuffer(Span range, bool writes) const {
  if (range.begin < kSharedLimit)
    return shared;
  Span allocation = device.findAllocation(range.begin);
  const Buffer *nearest = nullptr;
  auto distance = [&](const Buffer &to) { return range.begin - to.span.begin; };
  for (const Buffer &buffer : launch.buffers) {
    if (buffer.span.contains(range) && (buffer.writable || !writes))
      return {buffer.span, buffer.writable};
    if (buffer.span.overlaps(allocation) &&
        (!nearest || distance(buffer) < distance(*nearest)))
      nearest = &buffer;
  }
  return nearest ? *nearest : Buffer{allocation, true, "an allocation"};
}

static MaybeFault checkWithin(const Buffer &buffer, Span range,
                              AccessKind kind) {
  bool isInside = buffer.span.contains(range);
  if (isInside && (buffer.writable || kind == AccessKind::Read))
    return std::nullopt;
  std::string what = describeAccess(kind, range.bytes);
  if (!buffer.span.begin && !buffer.span.bytes)
    return Fault{cu::Result::IllegalAddress,
                 concat("[out-of-bounds] ", what, " at 0x", std::hex,
                        range.begin, ", where the device has no memory")};
  what += concat(" at offset ",
                 static_cast<int64_t>(range.begin - buffer.span.begin), " of ",
                 buffer.name);
  if (isInside)
    return Fault{cu::Result::IllegalAddress,
                 concat("[contract-mismatch] ", what, ", which is read-only")};
  return Fault{cu::Result::IllegalAddress,
               concat("[out-of-bounds] ", what, ", which has ",
                      buffer.span.bytes, " bytes")};
}

MaybeFault Bounds::checkMapped(Span range, AccessKind kind) const {
  Buffer buffer = findBuffer(range, kind != AccessKind::Read);
  if (!buffer.span.overlaps(range))
    buffer = {device.findAllocation(range.begin), true, "an allocation"};
  return checkWithin(buffer, range, kind);
}

MaybeFault Bounds::check(const Site &site, Address address,
                         uint64_t maxBytes) const {
  bool isKnown =
      site.origin.kind != Origin::Unknown || site.origin.space == Space::Shared;
  for (const Access &access : site.accesses) {
    Span range{address + access.offset,
               std::min<uint64_t>(access.bytes, maxBytes)};
    Buffer buffer = isKnown
                        ? getBuffer(site.origin)
                        : findBuffer(range, access.kind != AccessKind::Read);
    MaybeFault fault = checkWithin(buffer, range, access.kind);
    if (uint64_t excess = range.begin % access.alignment; excess && !fault)
      fault = {cu::Result::MisalignedAddress,
               concat("[misaligned] ",
                      describeAccess(access.kind, access.bytes), " starts ",
                      excess, " bytes past a multiple of ", access.alignment,
                      isKnown ? ", in " + buffer.name : "")};
    if (fault) {
      fault->message += site.location;
      return fault;
    }
  }
  return std::nullopt;
}
