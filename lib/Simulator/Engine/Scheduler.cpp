//===- Scheduler.cpp - Runs the blocks of a launch ------------------------===//

#include "Simulator/Engine/Scheduler.h"

#include "Simulator/Engine/Services.h"

#include <algorithm>

using namespace memplan;
using namespace memplan::sim;
using boost::context::detail::jump_fcontext;
using boost::context::detail::make_fcontext;

Scheduler::Scheduler(const Code &code, const Launch &launch,
                     std::span<const runtime::SharedRange> sharedBuffers,
                     const DeviceView &device, Counters &counters,
                     Scratch &scratch)
    : Frame{.blockSize = launch.block,
            .gridSize = launch.grid,
            .dynamicSharedBytes = launch.dynamicSharedBytes,
            .parameters = launch.parameters.data(),
            .serve = onServe,
            .resolve = onResolve,
            .flush = onFlush,
            .reject = onReject},
      scratch(scratch),
      memory(code, launch, sharedBuffers, device, counters, scratch, *this),
      async(memory, launch.getBlockSize()),
      warpgroups(memory, async, launch.getBlockSize()) {
  for (uint32_t z = 0; z < blockSize[2]; ++z)
    for (uint32_t y = 0; y < blockSize[1]; ++y)
      for (uint32_t x = 0; x < blockSize[0]; ++x)
        threads.push_back({{x, y, z}});
  if (std::ranges::any_of(code.services, mayWait, &Service::opcode))
    allocateStacks();
}

void Scheduler::allocateStacks() {
  // Room for the engine's own calls. An odd number of cache lines keeps the
  // stacks' tops out of each other's cache sets.
  constexpr uint64_t kReserve = 64 << 10, kLine = 64;
  stackBytes = ((memory.code.stackBytes + kReserve) / kLine | 31) * kLine;
  if (scratch.stackBytes >= stackBytes * threads.size())
    return;
  scratch.stackBytes = stackBytes * threads.size();
  scratch.stacks = std::make_unique_for_overwrite<char[]>(scratch.stackBytes);
}

MaybeFault Scheduler::runBlock(Entry code, Dim3 block) {
  entry = code;
  blockId = block;
  memory.beginBlock();
  if (stackBytes)
    runFibers();
  else
    runCalls();
  if (!memory.getFault() && memory.endEpoch()) {
    async.endBlock();
    warpgroups.endBlock();
  }
  namedBarriers = {};
  return memory.getFault();
}

void Scheduler::runCalls() {
  work += threads.size();
  for (thread = 0; thread < threads.size(); ++thread) {
    threadId = threads[thread].id;
    entry(this);
    if (memory.getFault() || !memory.flushIfFull())
      return;
    if (thread % kWarpSize == kWarpSize - 1)
      memory.endWarpTurn();
  }
  memory.endWarpTurn();
}

void Scheduler::runFibers() {
  // A thread may poll an mbarrier and do other work, but not for ever.
  constexpr unsigned kMaxFailedTests = 1 << 14;
  char *top = scratch.stacks.get();
  for (Thread &each : threads) {
    top += stackBytes;
    each.state = State::Ready;
    each.context = make_fcontext(top, stackBytes, startFiber);
  }
  exited = atBarrier = 0;
  unsigned failedTests = 0;
  while (exited < threads.size()) {
    bool ran = false;
    for (size_t first = 0; first < threads.size(); first += kWarpSize) {
      size_t lanes = std::min<size_t>(kWarpSize, threads.size() - first);
      ran |= runWarp({&threads[first], lanes});
      if (!memory.endWarpTurn())
        return;
    }
    if (atBarrier == threads.size()) {
      releaseBarrier();
      failedTests = 0;
    } else if (!ran && (++failedTests > kMaxFailedTests || !failTests())) {
      reportDeadlock();
    }
    if (memory.getFault())
      return;
  }
}

/// Returns whether any lane ran.
bool Scheduler::runWarp(std::span<Thread> warp) {
  bool ran = false;
  for (bool joined = true; joined;) {
    for (Thread &lane : warp) {
      if (lane.state == State::AtMBarrier && async.test(lane.call)) {
        lane.call.slots[0] = true;
        lane.state = State::Ready;
      }
      if (lane.state == State::Ready) {
        resume(lane);
        ran = true;
      }
      if (memory.getFault() || !memory.flushIfFull())
        return ran;
    }
    joined = false;
    for (const Thread &lane : warp)
      if (lane.state == State::InWarp)
        joined |= joinLanes(warp, lane);
    if (memory.getFault())
      return ran;
  }
  return ran;
}

/// Runs the warp instruction that `leader` is at, if all its lanes are there.
bool Scheduler::joinLanes(std::span<Thread> warp, const Thread &leader) {
  const Service &service = *leader.call.service;
  uint32_t mask = getMemberMask(leader.call);
  if (!(mask >> leader.call.thread % kWarpSize & 1))
    return memory.fail(leader.call, cu::Result::IllegalInstruction,
                       concat("[divergent-barrier] ", service.name,
                              " is run by a lane that its mask leaves out"));
  WarpCalls calls{};
  for (unsigned index = 0; index < warp.size(); ++index) {
    const Thread &lane = warp[index];
    if (!(mask >> index & 1) || lane.state == State::Exited)
      continue;
    if (lane.state != State::InWarp || getMemberMask(lane.call) != mask ||
        (lane.call.service != &service &&
         lane.call.service->name != service.name))
      return false;
    calls[index] = &lane.call;
  }
  if (service.opcode >= Opcode::LoadMatrix &&
      !std::ranges::all_of(calls, std::identity()))
    return memory.fail(leader.call, cu::Result::IllegalInstruction,
                       concat("[divergent-barrier] ", service.name,
                              " needs all 32 lanes of the warp"));
  if (isForWarpgroup(service.opcode))
    warpgroups.serve(calls);
  else
    runWarpInstruction(calls, memory);
  for (unsigned index = 0; index < warp.size(); ++index)
    if (calls[index])
      warp[index].state = State::Ready;
  return true;
}

/// Slots: the barrier's number, and a reducing barrier's predicate.
void Scheduler::releaseBarrier() {
  const Service *service = threads[0].call.service;
  for (Thread &each : threads) {
    if (each.call.service != service) {
      memory.fail(each.call, cu::Result::IllegalInstruction,
                  "[divergent-barrier] this thread and thread 0 wait at "
                  "different barriers");
      return;
    }
    each.state = State::Ready;
  }
  atBarrier = 0;
  if (service->variant != Variant::None) {
    uint64_t result = std::ranges::count_if(
        threads, [](const Thread &each) { return each.call.slots[1] != 0; });
    if (service->variant == Variant::And)
      result = result == threads.size();
    else if (service->variant == Variant::Or)
      result = result != 0;
    for (Thread &each : threads)
      each.call.slots[0] = result;
  }
  if (memory.endEpoch()) {
    async.beginEpoch();
    warpgroups.beginEpoch();
  }
}

/// Slots: the barrier's number, and the threads that complete it.
void Scheduler::arriveAtNamedBarrier(const Call &call) {
  uint64_t number = call.slots[0], count = call.slots[1];
  if (number >= namedBarriers.size() || count == 0 || count % kWarpSize) {
    memory.fail(call, cu::Result::IllegalInstruction,
                concat("[contract-mismatch] barrier ", number, " for ", count,
                       " threads: there are 16, each for whole warps"));
    return;
  }
  // No mbarrier has an address so low.
  memory.note(kRelease, call.thread, number);
  if (++namedBarriers[number] < count)
    return;
  namedBarriers[number] = 0;
  for (Thread &each : threads)
    if (each.state == State::AtNamedBarrier && each.call.slots[0] == number) {
      memory.note(kAcquire, each.call.thread, number);
      each.state = State::Ready;
    }
}

/// A test of an mbarrier fails only when nothing else can happen.
bool Scheduler::failTests() {
  bool found = false;
  for (Thread &each : threads) {
    if (each.state != State::AtMBarrier ||
        each.call.service->variant == Variant::BlockOnParity)
      continue;
    each.call.slots[0] = false;
    each.state = State::Ready;
    found = true;
  }
  return found;
}

void Scheduler::reportDeadlock() {
  auto find = [&](State state) {
    return std::ranges::find(threads, state, &Thread::state);
  };
  auto result = cu::Result::IllegalInstruction;
  if (auto stuck = find(State::AtMBarrier); stuck != threads.end())
    memory.fail(stuck->call, result,
                "[deadlock] the phase of an mbarrier can never complete: it "
                "lacks an arrival, or expects other bytes than are copied");
  else if (stuck = find(State::AtNamedBarrier); stuck != threads.end())
    memory.fail(stuck->call, result,
                concat("[deadlock] barrier ", stuck->call.slots[0],
                       " waits for ", stuck->call.slots[1],
                       " threads, and only ",
                       namedBarriers[stuck->call.slots[0]], " come"));
  else if (stuck = find(State::InWarp); stuck != threads.end())
    memory.fail(stuck->call, result,
                concat("[divergent-barrier] ", stuck->call.service->name,
                       " waits for a lane that never reaches it"));
  else
    memory.fail(find(State::AtBarrier)->call, result,
                concat("[divergent-barrier] ", atBarrier, " of ",
                       threads.size(), " threads reach a barrier, and thread ",
                       find(State::Exited) - threads.begin(),
                       " exits without it"));
}

void Scheduler::resume(Thread &resumed) {
  ++work;
  thread = &resumed - threads.data();
  threadId = resumed.id;
  resumed.context = jump_fcontext(resumed.context, this).fctx;
}

void Scheduler::suspend(State state) {
  threads[thread].state = state;
  home = jump_fcontext(home, nullptr).fctx;
}

void Scheduler::startFiber(boost::context::detail::transfer_t transfer) {
  auto &self = *static_cast<Scheduler *>(transfer.data);
  self.home = transfer.fctx;
  self.entry(&self);
  ++self.exited;
  self.suspend(State::Exited);
}

void Scheduler::dispatch(const Call &call) {
  switch (call.service->opcode) {
  case Opcode::ArriveAtBarrier:
    return arriveAtNamedBarrier(call);
  case Opcode::Sample:
    return sampleTexture(call, memory);
  case Opcode::Print:
    return printFormatted(call, memory);
  case Opcode::Assert:
    return failAssertion(call, memory);
  case Opcode::Trap:
    memory.fail(call, cu::Result::LaunchFailed,
                "[trap] the kernel reached " + call.service->name);
    return;
  default:
    return async.serve(call);
  }
}

bool Scheduler::onServe(Frame *frame, uint32_t service, uint32_t moment,
                        uint64_t *slots) {
  auto &self = *static_cast<Scheduler *>(frame);
  Call &call = self.threads[self.thread].call;
  call = {&self.memory.code.services[service], slots, moment,
          static_cast<uint16_t>(self.thread)};
  Opcode opcode = call.service->opcode;
  if (!mayWait(opcode)) {
    self.dispatch(call);
    return !self.memory.getFault();
  }
  if (opcode == Opcode::NamedBarrier) {
    State &own = self.threads[self.thread].state;
    own = State::AtNamedBarrier;
    self.arriveAtNamedBarrier(call);
    self.suspend(own);
    return true;
  }
  State state = State::InWarp;
  if (opcode == Opcode::MBarrierWait)
    state = State::AtMBarrier;
  else if (opcode == Opcode::Barrier)
    state = State::AtBarrier;
  self.atBarrier += state == State::AtBarrier;
  self.suspend(state);
  return true;
}

char *Scheduler::onResolve(Frame *frame, uint32_t site, uint32_t moment,
                           Address address) {
  return static_cast<Scheduler *>(frame)->memory.visit(
      {address, static_cast<uint16_t>(frame->thread),
       static_cast<uint16_t>(site), moment});
}

bool Scheduler::onFlush(Frame *frame) {
  return static_cast<Scheduler *>(frame)->memory.flushIfFull();
}

void Scheduler::onReject(Frame *frame, uint32_t site, Address address) {
  Memory &memory = static_cast<Scheduler *>(frame)->memory;
  // The engine sees only an offset into a stack array, not its alignment.
  memory.report(memory.bounds.check(memory.code.sites[site], address)
                    .value_or(Fault{cu::Result::MisalignedAddress,
                                    "[misaligned] an access needs more "
                                    "alignment than its local array has"}),
                frame->thread);
}
