//===- GlobalChecker.cpp - Follows global accesses ------------------------===//

#include "Simulator/Engine/GlobalChecker.h"

#include <algorithm>

using namespace memplan::sim;

GlobalChecker::GlobalChecker(const Code &code, const Launch &launch,
                             Counters &counters)
    : code(code), counters(counters) {
  for (const Buffer &buffer : launch.buffers) {
    auto readsIt = [&](const Site &site) {
      return site.isNonCoherent && (site.origin.kind != Origin::Parameter ||
                                    site.origin.parameter == buffer.parameter);
    };
    auto writesIt = [&](const Buffer &other) {
      return other.writable && other.span.overlaps(buffer.span);
    };
    if (std::ranges::any_of(launch.buffers, writesIt) &&
        std::ranges::any_of(code.sites, readsIt))
      watches.push_back({&buffer, std::vector<uint8_t>(buffer.span.bytes)});
  }
}

MaybeFault GlobalChecker::mark(Watch &watch, const Record &record) const {
  constexpr uint8_t kCached = 1, kWritten = 2;
  const Site &site = code.sites[record.site];
  for (const Access &access : site.accesses) {
    bool reads = access.kind == AccessKind::Read;
    if (reads && !site.isNonCoherent)
      continue;
    uint64_t first = record.address + access.offset - watch.buffer->span.begin;
    for (uint64_t at = first; at != first + access.bytes; ++at) {
      if (at >= watch.marks.size())
        continue;
      watch.marks[at] |= reads ? kCached : kWritten;
      if (watch.marks[at] == (kCached | kWritten))
        return Fault{cu::Result::LaunchFailed,
                     concat("[stale-read] byte ", at, " of ",
                            watch.buffer->name,
                            " is read with ld.global.nc, and written by the "
                            "same kernel",
                            site.location)};
    }
  }
  return std::nullopt;
}

MaybeFault GlobalChecker::consume(std::span<const Record> trace) {
  if (trace.empty())
    return std::nullopt;
  matcher.forEachRequest(trace, [&](const Request &request) {
    countGlobalBytes(code.sites[request.site], request, counters);
  });
  for (Watch &watch : watches)
    for (const Record &record : trace)
      if (MaybeFault fault = mark(watch, record))
        return fault;
  return std::nullopt;
}
