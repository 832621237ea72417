//===- AsyncUnit.cpp - cp.async, TMA and mbarriers ------------------------===//

#include "Simulator/Engine/AsyncUnit.h"

#include <cstring>

#include <algorithm>

using namespace memplan::sim;

void AsyncUnit::serve(const Call &call) {
  isIdle = false;
  Queue &queue = queues[call.thread];
  Variant variant = call.service->variant;
  switch (call.service->opcode) {
  case Opcode::Copy:
    return issueCopy(call);
  case Opcode::TensorLoad:
  case Opcode::TensorStore:
    return issueTensorCopy(call);
  case Opcode::CommitCopies:
    ++(variant == Variant::Bulk ? queue.storeGroups : queue.copyGroups);
    return;
  case Opcode::WaitCopies:
    if (variant == Variant::Bulk)
      return landStores(call.thread, call.slots[0]);
    if (variant != Variant::All)
      return landCopies(call.thread, call.slots[0]);
    ++queue.copyGroups;
    return landCopies(call.thread, 0);
  case Opcode::ProxyFence:
    loaded.clear();
    stored.clear();
    hasFenced = true;
    return;
  case Opcode::MBarrierInit:
    return initialize(call);
  case Opcode::MBarrierExpect:
    if (MBarrier *barrier = findBarrier(call, 0))
      barrier->pendingBytes += call.slots[1];
    return;
  default:
    return arrive(call);
  }
}

/// Slots: the destination, the source, and how much of it a partial copy reads.
void AsyncUnit::issueCopy(const Call &call) {
  Span to{call.slots[0], call.service->count};
  uint64_t bytes =
      call.service->variant == Variant::Partial ? call.slots[2] : to.bytes;
  if (bytes > to.bytes) {
    memory.fail(call, cu::Result::IllegalInstruction,
                concat("[out-of-bounds] a cp.async of ", to.bytes,
                       " bytes is told to read ", bytes));
    return;
  }
  const char *from = bytes ? memory.visit(call, 1, 1, bytes) : "";
  if (!from || !memory.visit(call, 0, 0))
    return;
  hasCopied = true;
  memory.note(kCopyBegins, call.thread, to);
  Queue &queue = queues[call.thread];
  queue.copies.emplace_back(to, from, bytes, queue.copyGroups);
}

void AsyncUnit::landCopies(unsigned thread, uint64_t keptGroups) {
  Queue &queue = queues[thread];
  auto copy = queue.copies.begin();
  for (; copy != queue.copies.end() &&
         copy->group + keptGroups < queue.copyGroups;
       ++copy) {
    char *to = memory.getShared(copy->to.begin);
    // Whole words are by far the most usual, and need no call.
    uint64_t done = 0;
    for (; done + 4 <= copy->bytes; done += 4)
      std::memcpy(to + done, copy->from + done, 4);
    for (; done < copy->to.bytes; ++done)
      to[done] = done < copy->bytes ? copy->from[done] : 0;
    memory.note(kCopyEnds, thread, copy->to);
  }
  queue.copies.erase(queue.copies.begin(), copy);
}

/// The copy engine sees the threads' accesses only past a proxy fence. A tile
/// that has landed is taken to be read, and one that is stored to be written.
void AsyncUnit::checkProxyFence(const Call &call, Span tile) {
  auto meets = [&](const std::vector<Span> &tiles) {
    return std::ranges::any_of(tiles, [&](Span other) {
      return other.begin < tile.end() && tile.begin < other.end();
    });
  };
  bool isLoad = call.service->opcode == Opcode::TensorLoad;
  if (isLoad ? meets(loaded) : meets(stored) || (!hasFenced && !meets(loaded)))
    memory.fail(call, cu::Result::LaunchFailed,
                concat("[missing-barrier] a tensor ", isLoad ? "load" : "store",
                       " uses a tile that threads have used, with no "
                       "fence.proxy.async between"));
}

bool AsyncUnit::readByProxy(const Call &call, Span tile) {
  auto holdsTile = [&](Span other) { return other.contains(tile); };
  if (auto found = std::ranges::find_if(loaded, holdsTile);
      found != loaded.end()) {
    if (std::ranges::none_of(multiplied, holdsTile))
      multiplied.push_back(*found);
    loaded.erase(found);
  }
  // Triton puts no fence after a cp.async, so none is asked for.
  return hasFenced || hasCopied || std::ranges::any_of(multiplied, holdsTile) ||
         memory.fail(call, cu::Result::LaunchFailed,
                     "[missing-barrier] a wgmma reads a tile that threads have "
                     "written, with no fence.proxy.async between");
}

void AsyncUnit::issueTensorCopy(const Call &call) {
  std::optional<TensorCopy> copy = TensorCopy::decode(call, memory);
  if (!copy)
    return;
  checkProxyFence(call, copy->getTile());
  if (call.service->opcode == Opcode::TensorStore) {
    memory.note(kBulkRead, call.thread, copy->getTile());
    Queue &queue = queues[call.thread];
    queue.stores.push_back({*copy, queue.storeGroups});
  } else if (MBarrier *barrier = findBarrier(call, 1)) {
    memory.note(kBulkWrite, call.thread, copy->getTile());
    memory.note(kCopyBegins, call.thread, copy->getTile());
    barrier->loads.push_back(*copy);
  }
}

void AsyncUnit::landStores(unsigned thread, uint64_t keptGroups) {
  Queue &queue = queues[thread];
  auto store = queue.stores.begin();
  for (; store != queue.stores.end() &&
         store->group + keptGroups < queue.storeGroups;
       ++store) {
    store->copy.perform(memory);
    stored.push_back(store->copy.getTile());
    memory.note(kBulkRead, thread, store->copy.getTile());
  }
  queue.stores.erase(queue.stores.begin(), store);
}

/// Slots: the mbarrier, and the arrivals that complete a phase.
void AsyncUnit::initialize(const Call &call) {
  auto count = static_cast<int64_t>(call.slots[1]);
  if (count < 1 || count >= 1 << 20)
    memory.fail(call, cu::Result::IllegalInstruction,
                concat("[contract-mismatch] an mbarrier expects ", count,
                       " arrivals, and the range is 1 to 2^20 - 1"));
  else if (memory.visit(call, 0, 0))
    barriers[call.slots[0]] = {count, count};
}

AsyncUnit::MBarrier *AsyncUnit::findBarrier(const Call &call, unsigned slot) {
  auto found = barriers.find(call.slots[slot]);
  if (found != barriers.end())
    return &found->second;
  memory.fail(call, cu::Result::IllegalInstruction,
              concat("[missing-barrier] ", call.service->name,
                     " uses an mbarrier that has not been initialised"));
  return nullptr;
}

void AsyncUnit::advance(MBarrier &barrier) {
  if (barrier.pending || barrier.pendingBytes)
    return;
  ++barrier.phase;
  barrier.pending = barrier.expected;
}

/// Slots: the mbarrier, and the bytes to expect or, if `count`, the arrivals.
void AsyncUnit::arrive(const Call &call) {
  MBarrier *barrier = findBarrier(call, 0);
  if (!barrier)
    return;
  if (call.service->variant == Variant::Expecting)
    barrier->pendingBytes += call.slots[1];
  barrier->pending -= call.service->count ? call.slots[1] : 1;
  if (barrier->pending < 0)
    memory.fail(call, cu::Result::IllegalInstruction,
                concat("[contract-mismatch] more than ", barrier->expected,
                       " arrivals in one phase of an mbarrier"));
  memory.note(kRelease, call.thread, call.slots[0]);
  call.slots[0] = barrier->phase;
  advance(*barrier);
}

/// Slots: the mbarrier, and a parity or what an arrival returned.
bool AsyncUnit::test(const Call &call) {
  MBarrier *barrier = findBarrier(call, 0);
  if (!barrier)
    return false;
  auto isComplete = [&] {
    return call.service->variant == Variant::TestState
               ? barrier->phase != call.slots[1]
               : (barrier->phase ^ call.slots[1]) & 1;
  };
  unsigned engine = queues.size();
  while (!isComplete() && !barrier->pending && !barrier->loads.empty()) {
    const TensorCopy &load = barrier->loads.front();
    load.perform(memory);
    loaded.push_back(load.getTile());
    memory.note(kCopyEnds, engine, load.getTile());
    memory.note(kRelease, engine, call.slots[0]);
    barrier->pendingBytes -= load.getTile().bytes;
    barrier->loads.erase(barrier->loads.begin());
    advance(*barrier);
  }
  if (!isComplete())
    return false;
  memory.note(kAcquire, call.thread, call.slots[0]);
  return true;
}

void AsyncUnit::beginEpoch() {
  if (isIdle)
    return;
  for (unsigned thread = 0; thread < queues.size(); ++thread) {
    for (const Copy &copy : queues[thread].copies)
      memory.note(kCopyBegins, thread, copy.to);
    for (const Store &store : queues[thread].stores)
      memory.note(kBulkRead, thread, store.copy.getTile());
  }
  for (const auto &[address, barrier] : barriers)
    for (const TensorCopy &load : barrier.loads)
      memory.note(kCopyBegins, 0, load.getTile());
}

void AsyncUnit::endBlock() {
  if (std::exchange(isIdle, true))
    return;
  for (unsigned thread = 0; thread < queues.size(); ++thread) {
    if (!queues[thread].stores.empty())
      memory.report(Fault{cu::Result::LaunchFailed,
                          "[missing-wait] the block ends while a tensor store "
                          "may still read its shared memory"},
                    thread);
    queues[thread].copies.clear();
  }
  barriers.clear();
  loaded.clear();
  stored.clear();
  multiplied.clear();
  hasFenced = hasCopied = false;
}
