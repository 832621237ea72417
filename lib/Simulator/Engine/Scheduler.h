//===- Scheduler.h - Runs the blocks of a launch ----------------*- C++ -*-===//
//
// Blocks run one after another. Warps take turns, and a turn lasts until every
// lane waits for another warp or has exited. A thread is a fiber, unless the
// kernel never waits: then it is a plain call.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_SIMULATOR_ENGINE_SCHEDULER_H
#define MEMPLAN_SIMULATOR_ENGINE_SCHEDULER_H

#include "Simulator/Engine/WarpgroupUnit.h"

#include <boost/context/detail/fcontext.hpp>

namespace memplan::sim {

class Scheduler : private Frame {
public:
  Scheduler(const Code &code, const Launch &launch,
            std::span<const runtime::SharedRange> sharedBuffers,
            const DeviceView &device, Counters &counters, Scratch &scratch);

  MaybeFault runBlock(Entry entry, Dim3 block);
  /// The threads, waits and accesses so far: a measure of the code's run time.
  uint64_t getWork() const { return work + memory.getRecordCount(); }

private:
  // A bare context, since a fiber that owns its stack is destroyed by throwing
  // through it, and a kernel that has faulted must simply be left.
  using Context = boost::context::detail::fcontext_t;

  enum class State {
    Ready,
    AtBarrier,
    AtNamedBarrier,
    InWarp,
    AtMBarrier,
    Exited
  };
  struct Thread {
    Dim3 id;
    State state = State::Ready;
    Context context = nullptr;
    Call call;
  };

  void allocateStacks();
  void runCalls();
  void runFibers();
  bool runWarp(std::span<Thread> warp);
  bool joinLanes(std::span<Thread> warp, const Thread &leader);
  void releaseBarrier();
  void arriveAtNamedBarrier(const Call &call);
  bool failTests();
  void reportDeadlock();
  void resume(Thread &resumed);
  void suspend(State state);
  void dispatch(const Call &call);

  static void startFiber(boost::context::detail::transfer_t transfer);
  static bool onServe(Frame *frame, uint32_t service, uint32_t moment,
                      uint64_t *slots);
  static char *onResolve(Frame *frame, uint32_t site, uint32_t moment,
                         Address address);
  static bool onFlush(Frame *frame);
  static void onReject(Frame *frame, uint32_t site, Address address);

  Scratch &scratch;
  Memory memory;
  AsyncUnit async;
  WarpgroupUnit warpgroups;
  /// The threads that have come to each.
  std::array<uint64_t, 16> namedBarriers = {};
  std::vector<Thread> threads;
  Entry entry = nullptr;
  Context home = nullptr;
  /// Zero for a kernel that needs no fibers.
  uint64_t stackBytes = 0;
  unsigned exited = 0, atBarrier = 0;
  uint64_t work = 0;
};

} // namespace memplan::sim

#endif // MEMPLAN_SIMULATOR_ENGINE_SCHEDULER_H
