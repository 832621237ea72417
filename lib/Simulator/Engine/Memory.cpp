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

char *Memory::visit(Record record, uint64_t maxBytes) {
  const Site &site = code.sites[record.site];
  if (!report(bounds.check(site, record.address, maxBytes), record.thread))
    return nullptr;
  return trace(record);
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
