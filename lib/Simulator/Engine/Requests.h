//===- Requests.h - What a warp asks of memory, and its cost ----*- C++ -*-===//

#ifndef MEMPLAN_SIMULATOR_ENGINE_REQUESTS_H
#define MEMPLAN_SIMULATOR_ENGINE_REQUESTS_H

#include "Simulator/Engine/Code.h"

namespace memplan::sim {

/// The lanes of one warp that reach a site together.
struct Request {
  uint16_t site;
  uint32_t lanes;
  /// By lane.
  std::array<Address, kWarpSize> addresses;
};

/// Threads run one at a time, so their records must be put back together.
class RequestMatcher {
public:
  void forEachRequest(std::span<const Record> trace,
                      const std::function<void(const Request &)> &visit);

private:
  /// A request's records, as a list threaded through `previous`.
  struct Group {
    uint64_t key;
    uint32_t lanes, last;
  };

  uint32_t &findSlot(uint64_t key);
  /// `lane` is a mask.
  uint32_t findGroup(uint64_t key, uint32_t lane);

  std::vector<Group> groups;
  std::vector<uint32_t> previous;
  /// An open-addressed table of indices into `groups`, counted from one.
  std::vector<uint32_t> slots;
};

/// Shared memory has 32 banks of 4-byte words, and serves 128 bytes a pass: a
/// warp of 4-byte accesses, half a warp of 8, or a quarter of 16. Each further
/// word that the lanes of a pass want from its busiest bank is a conflict.
int64_t countBankConflicts(const Site &site, const Request &request);

/// Adds the bytes that `request` asks for, and the sectors that hold them.
void countGlobalBytes(const Site &site, const Request &request,
                      Counters &counters);

} // namespace memplan::sim

#endif // MEMPLAN_SIMULATOR_ENGINE_REQUESTS_H
