//===- AsyncUnit.h - cp.async, TMA and mbarriers ----------------*- C++ -*-===//
//
// A copy lands as late as the PTX manual allows: when it is waited for. Until
// then the race detector knows its destination to be in flight.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_SIMULATOR_ENGINE_ASYNCUNIT_H
#define MEMPLAN_SIMULATOR_ENGINE_ASYNCUNIT_H

#include "Simulator/Engine/TensorCopy.h"

namespace memplan::sim {

/// The asynchronous state of one block.
class AsyncUnit {
public:
  AsyncUnit(Memory &memory, unsigned threads)
      : memory(memory), queues(threads) {}

  /// Carries out a call that does not wait.
  void serve(const Call &call);
  /// Whether the phase that a call waits for is complete.
  bool test(const Call &call);

  /// Notes that a wgmma reads `tile`. Fails if threads wrote it, and no proxy
  /// fence has followed.
  bool readByProxy(const Call &call, Span tile);

  /// Tells the next epoch what is still in flight.
  void beginEpoch();
  void endBlock();

private:
  struct Copy {
    Span to;
    const char *from;
    /// The rest of `to` is filled with zeros.
    uint64_t bytes;
    uint64_t group;
  };
  struct Store {
    TensorCopy copy;
    uint64_t group;
  };
  /// One thread's copies, oldest first. The two kinds have separate groups.
  struct Queue {
    std::vector<Copy> copies;
    std::vector<Store> stores;
    uint64_t copyGroups = 0, storeGroups = 0;
  };
  struct MBarrier {
    int64_t expected, pending, pendingBytes = 0;
    uint64_t phase = 0;
    std::vector<TensorCopy> loads;
  };

  void issueCopy(const Call &call);
  void issueTensorCopy(const Call &call);
  void checkProxyFence(const Call &call, Span tile);
  void landCopies(unsigned thread, uint64_t keptGroups);
  void landStores(unsigned thread, uint64_t keptGroups);
  void initialize(const Call &call);
  void arrive(const Call &call);
  MBarrier *findBarrier(const Call &call, unsigned slot);
  static void advance(MBarrier &barrier);

  Memory &memory;
  std::vector<Queue> queues;
  std::map<Address, MBarrier> barriers;
  /// The tiles that tensor copies have handed to the threads since the last
  /// proxy fence, and whether the block has had such a fence at all.
  std::vector<Span> loaded, stored;
  /// Those that a wgmma has read, and so threads need not have.
  std::vector<Span> multiplied;
  bool hasFenced = false, hasCopied = false;
  bool isIdle = true;
};

} // namespace memplan::sim

#endif // MEMPLAN_SIMULATOR_ENGINE_ASYNCUNIT_H
