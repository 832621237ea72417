//===- SharedChecker.cpp - Follows shared accesses ------------------------===//

#include "Simulator/Engine/SharedChecker.h"

#include "Simulator/Engine/Bounds.h"

#include <algorithm>
#include <bit>
#include <numeric>

using namespace memplan;
using namespace memplan::sim;

SharedChecker::SharedChecker(const Code &code, const Launch &launch,
                             std::span<const runtime::SharedRange> ranges,
                             Counters &counters)
    : code(code), launch(launch), counters(counters) {
  for (const runtime::SharedRange &range : ranges)
    buffers.push_back({{code.dynamicSharedBegin + range.offset,
                        static_cast<uint64_t>(range.bytes)},
                       true,
                       "shared " + quoteBuffer(range.name)});
  for (const Site &site : code.sites)
    hulls.emplace_back(site.accesses.size());
}

/// Leaves the moments out: they differ from one step of a loop to the next.
static uint64_t hashTrace(std::span<const Record> trace) {
  std::array<uint64_t, 4> lanes{1, 2, 3, 4};
  for (size_t index = 0; index < trace.size(); ++index) {
    const Record &record = trace[index];
    uint64_t who = uint64_t{record.site} << 16 | record.thread;
    uint64_t &lane = lanes[index % lanes.size()];
    lane = (std::rotl(lane, 29) ^ record.address) * 0x9e3779b97f4a7c15 +
           who * 0xc2b2ae3d27d4eb4f;
  }
  uint64_t hash = trace.size();
  for (uint64_t lane : lanes)
    hash = (std::rotl(hash, 29) ^ lane) * 0x9e3779b97f4a7c15;
  return hash;
}

MaybeFault SharedChecker::consume(std::span<const Record> trace,
                                  bool endsEpoch) {
  constexpr size_t kMaxRemembered = 1 << 20;
  bool continues = std::exchange(isMidEpoch, !endsEpoch);
  if (continues)
    return examine(trace);
  if (trace.empty() && endsEpoch)
    return std::nullopt;
  uint64_t hash = hashTrace(trace);
  if (auto known = passed.find(hash); known != passed.end() && endsEpoch) {
    counters.bankConflicts += known->second;
    return std::nullopt;
  }

  if (!races) {
    unsigned cellBytes = 4;
    for (const Site &site : code.sites)
      if (site.origin.space == Space::Shared ||
          site.origin.space == Space::Generic)
        for (const Access &access : site.accesses)
          cellBytes =
              std::gcd(cellBytes, std::gcd(access.bytes, access.alignment));
    races.emplace(launch.getBlockSize(),
                  code.dynamicSharedBegin + launch.dynamicSharedBytes,
                  cellBytes);
  }
  races->beginEpoch();
  int64_t before = counters.bankConflicts;
  MaybeFault fault = examine(trace);
  if (!fault && passed.size() < kMaxRemembered)
    passed[hash] = counters.bankConflicts - before;
  return fault;
}

MaybeFault SharedChecker::examine(std::span<const Record> trace) {
  for (const Record &record : trace)
    if (MaybeFault fault =
            record.site < kMaxSites ? replaySite(record) : replayEvent(record))
      return fault;
  matcher.forEachRequest(trace, [&](const Request &request) {
    counters.bankConflicts +=
        countBankConflicts(code.sites[request.site], request);
  });
  return std::nullopt;
}

MaybeFault SharedChecker::replaySite(const Record &record) {
  const Site &site = code.sites[record.site];
  Span *hull = hulls[record.site].data();
  for (const Access &access : site.accesses) {
    Span range{record.address + access.offset, access.bytes};
    if (MaybeFault fault = checkBuffer(site, *hull++, range, access.kind))
      return fault;
    if (auto race = races->access(record.thread, range, access.kind,
                                  access.uniformValue))
      return explain(*race, site.location);
  }
  return std::nullopt;
}

MaybeFault SharedChecker::replayEvent(const Record &record) {
  Span range{record.address & UINT32_MAX, record.address >> 32};
  switch (record.site) {
  case kCopyBegins:
    races->beginCopy(range);
    return std::nullopt;
  case kCopyEnds:
    races->endCopy(record.thread, range);
    return std::nullopt;
  case kRelease:
    races->release(record.thread, record.address);
    return std::nullopt;
  case kAcquire:
    races->acquire(record.thread, record.address);
    return std::nullopt;
  default:
    break;
  }
  auto kind = record.site == kBulkRead ? AccessKind::Read : AccessKind::Write;
  Span hull;
  if (MaybeFault fault = checkBuffer({}, hull, range, kind))
    return fault;
  if (auto race = races->access(record.thread, range, kind))
    return explain(*race, "");
  return std::nullopt;
}

/// The buffers of dynamic shared memory are offsets from one symbol, so the
/// bitcode does not say which an access is meant for. But it is meant for one:
/// some buffer must hold all that it ever touches.
MaybeFault SharedChecker::checkBuffer(const Site &site, Span &hull, Span range,
                                      AccessKind kind) const {
  if (hull.contains(range) || buffers.empty() ||
      range.begin < code.dynamicSharedBegin)
    return std::nullopt;
  auto findHolder = [&](Span span) {
    return std::ranges::find_if(buffers, [&](const Buffer &buffer) {
      return buffer.span.contains(span);
    });
  };
  Span earlier = hull.bytes && !site.isSelected ? hull : range;
  hull.begin = std::min(earlier.begin, range.begin);
  hull.bytes = std::max(earlier.end(), range.end()) - hull.begin;
  if (findHolder(hull) != buffers.end())
    return std::nullopt;

  std::string what = "[out-of-bounds] " + describeAccess(kind, range.bytes);
  auto holder = findHolder(earlier);
  if (holder == buffers.end())
    what += concat(" at ", describeByte(range.begin), " is in no one buffer");
  else
    what += concat(
        " at offset ", static_cast<int64_t>(range.begin - holder->span.begin),
        " of ", holder->name, ", which has ", holder->span.bytes, " bytes");
  return Fault{cu::Result::IllegalAddress, what + site.location};
}

std::string SharedChecker::describeByte(Address address) const {
  for (const Site &site : code.sites)
    if (site.origin.kind == Origin::Variable &&
        site.origin.span.contains({address, 1}))
      return concat("byte ", address - site.origin.span.begin, " of ",
                    site.origin.name);
  std::string holders;
  for (const Buffer &buffer : buffers)
    if (buffer.span.contains({address, 1}))
      holders += concat(holders.empty() ? "" : " and ", "byte ",
                        address - buffer.span.begin, " of ", buffer.name);
  if (!holders.empty())
    return holders;
  return concat("byte ", address - code.dynamicSharedBegin,
                " of dynamic shared memory");
}

Fault SharedChecker::explain(const Race &race,
                             const std::string &location) const {
  constexpr const char *does[] = {"reads", "writes", "updates"};
  constexpr const char *did[] = {"read", "wrote", "updated"};
  std::string what =
      concat("thread ", race.thread, " ", does[static_cast<int>(race.kind)],
             " ", describeByte(race.address), location);
  if (!race.otherThread || race.otherThread == launch.getBlockSize())
    return {cu::Result::LaunchFailed,
            concat("[missing-wait] ", what,
                   " without waiting for the asynchronous copy to it")};
  return {cu::Result::LaunchFailed,
          concat("[missing-barrier] ", what, ", which thread ",
                 *race.otherThread, " ", did[static_cast<int>(race.otherKind)],
                 " with no barrier between")};
}
