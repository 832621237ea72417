//===- Memory.h - Memory, as a launch's services see it ---------*- C++ -*-===//

#ifndef MEMPLAN_SIMULATOR_ENGINE_MEMORY_H
#define MEMPLAN_SIMULATOR_ENGINE_MEMORY_H

#include "Simulator/Engine/Bounds.h"
#include "Simulator/Engine/GlobalChecker.h"
#include "Simulator/Engine/SharedChecker.h"

namespace memplan::sim {

/// Storage that is kept from launch to launch. Only what is used is touched.
struct Scratch {
  Scratch();

  std::unique_ptr<Record[]> sharedTrace, globalTrace;
  std::unique_ptr<char[]> shared;
  /// The stacks of a block's threads.
  std::unique_ptr<char[]> stacks;
  uint64_t stackBytes = 0;
};

/// One thread's use of a service.
struct Call {
  const Service *service = nullptr;
  uint64_t *slots = nullptr;
  uint32_t moment = 0;
  uint16_t thread = 0;
};

/// The traces and the checks of one launch, and the first fault that it meets.
class Memory {
public:
  Memory(const Code &code, const Launch &launch,
         std::span<const runtime::SharedRange> sharedBuffers,
         const DeviceView &device, Counters &counters, Scratch &scratch,
         Frame &frame);

  const Code &code;
  const DeviceView &device;
  Counters &counters;
  const Bounds bounds;

  /// Keeps the first fault. Returns true if there is none to report.
  bool report(MaybeFault fault, std::optional<unsigned> thread = std::nullopt);
  bool fail(const Call &call, cu::Result result, const std::string &message);
  const MaybeFault &getFault() const { return firstFault; }
  uint64_t getRecordCount() const { return recordCount; }

  /// Checks and traces a visit to a site. Gives its host address, or null.
  char *visit(Record record, uint64_t maxBytes = UINT64_MAX);
  /// The same for the pointer in a call's slot, which has its `site`th site.
  char *visit(const Call &call, unsigned slot, unsigned site,
              uint64_t maxBytes = UINT64_MAX) {
    Record record{call.slots[slot], call.thread, call.service->sites[site],
                  call.moment};
    return bounds.admits(record.site, record.address) ? trace(record)
                                                      : visit(record, maxBytes);
  }
  char *getShared(Address address) const { return frame.shared + address; }
  void note(Event event, uint16_t thread, Span range) {
    note(event, thread, range.bytes << 32 | range.begin);
  }
  void note(Event event, uint16_t thread, uint64_t object) {
    append(frame.sharedTrace, {object, thread, event, 0});
  }

  /// Fills shared memory with NaNs, so that a use of what nobody wrote shows.
  void beginBlock();
  /// These hand the traces to the checkers, and return false on a fault.
  bool endWarpTurn();
  bool endEpoch() { return consumeShared(true); }
  bool flushIfFull() {
    return (frame.globalTrace.cursor < frame.globalTrace.limit ||
            endWarpTurn()) &&
           (frame.sharedTrace.cursor < frame.sharedTrace.limit ||
            consumeShared(false));
  }

private:
  bool consumeShared(bool endsEpoch);
  void append(Trace &to, Record record) {
    *to.cursor++ = record;
    if (to.cursor >= to.limit)
      flushIfFull();
  }
  char *trace(Record record) {
    bool isShared = record.address < kSharedLimit;
    if (code.sites[record.site].origin.space != Space::Constant)
      append(isShared ? frame.sharedTrace : frame.globalTrace, record);
    return isShared ? getShared(record.address) : toPointer(record.address);
  }

  Scratch &scratch;
  Frame &frame;
  SharedChecker sharedChecker;
  GlobalChecker globalChecker;
  MaybeFault firstFault;
  uint64_t recordCount = 0;
};

} // namespace memplan::sim

#endif // MEMPLAN_SIMULATOR_ENGINE_MEMORY_H
