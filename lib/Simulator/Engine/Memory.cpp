//===- Memory.cpp - Memory, as a launch's services see it -----------------===//

#include "Simulator/Engine/Memory.h"

#include <cstring>

using namespace memplan;
using namespace memplan::sim;

/// The records that a trace holds before it is flushed. Between two checks of
/// that, a thread visits each site at most once.
constexpr size_t kTraceRecords = 1 << 23, kTraceSlack = 2 * kMaxSites;

Scratch::Scratch()
    : sharedTrace(new Record[kTraceRecords + kTraceSlack]),
      globalTrace(new Record[kTraceRecords + kTraceSlack]),
      shared(new char[kSharedLimit]) {}

Memory::Memory(const Code &code, const Launch &launch,
               std::span<const runtime::SharedRange> sharedBuffers,
               const DeviceView &device, Counters &counters, Scratch &scratch,
               Frame &frame)
    : code(code), device(device), counters(counters),
      bounds(code, launch, device), scratch(scratch), frame(frame),
      sharedChecker(code, launch, sharedBuffers, counters),
      globalChecker(code, launch, counters) {
  auto open = [](Record *first) { return Trace{first, first + kTraceRecords}; };
  frame.shared = scratch.shared.get();
  frame.windows = bounds.getWindows();
  frame.sharedTrace = open(scratch.sharedTrace.get());
  frame.globalTrace = open(scratch.globalTrace.get());
}

bool Memory::report(MaybeFault fault, std::optional<unsigned> thread) {
  if (fault && !firstFault) {
    auto [x, y, z] = frame.blockId;
    fault->message += "; in ";
    if (thread)
      fault->message += concat("thread ", *thread, " of ");
    fault->message += concat("block (", x, ", ", y, ", ", z, ")");
    firstFault = std::move(fault);
  }
  return !firstFault;
}

bool Memory::fail(const Call &call, cu::Result result,
                  const std::string &message) {
  return report(Fault{result, message}, call.thread);
}

void Memory::append(Trace &trace, const Record &record) {
  *trace.cursor++ = record;
  flushIfFull();
}

char *Memory::visit(const Record &record, uint64_t maxBytes) {
  const Site &site = code.sites[record.site];
  if (!report(bounds.check(site, record.address, maxBytes), record.thread))
    return nullptr;
  if (record.address < kSharedLimit) {
    append(frame.sharedTrace, record);
    return getShared(record.address);
  }
  if (site.origin.space != Space::Constant)
    append(frame.globalTrace, record);
  return toPointer(record.address);
}

char *Memory::visit(const Call &call, unsigned slot, unsigned site,
                    uint64_t maxBytes) {
  return visit(
      {call.slots[slot], call.thread, call.service->sites[site], call.moment},
      maxBytes);
}

void Memory::note(Event event, unsigned thread, Span range) {
  note(event, thread, range.bytes << 32 | range.begin);
}

void Memory::note(Event event, unsigned thread, uint64_t object) {
  append(frame.sharedTrace, {object, static_cast<uint16_t>(thread), event, 0});
}

void Memory::beginBlock() {
  std::memset(getShared(kSharedBegin), 0xff,
              bounds.getSharedEnd() - kSharedBegin);
}

bool Memory::endWarpTurn() {
  Record *first = scratch.globalTrace.get();
  Record *end = std::exchange(frame.globalTrace.cursor, first);
  recordCount += end - first;
  return report(globalChecker.consume({first, end}));
}

bool Memory::consumeShared(bool endsEpoch) {
  Record *first = scratch.sharedTrace.get();
  Record *end = std::exchange(frame.sharedTrace.cursor, first);
  recordCount += end - first;
  return report(sharedChecker.consume({first, end}, endsEpoch));
}
