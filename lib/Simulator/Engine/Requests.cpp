//===- Requests.cpp - What a warp asks of memory, and its cost ------------===//

#include "Simulator/Engine/Requests.h"

#include <algorithm>
#include <bit>

using namespace memplan::sim;

constexpr unsigned kBanks = 32, kBankBytes = 4, kSectorBytes = 32;

uint32_t &RequestMatcher::findSlot(uint64_t key) {
  for (size_t at = key * 0x9e3779b97f4a7c15 >> 36;; ++at) {
    uint32_t &slot = slots[at & (slots.size() - 1)];
    if (!slot || groups[slot - 1].key == key)
      return slot;
  }
}

static uint64_t getRequestKey(const Record &record) {
  return uint64_t{record.moment} << 32 | uint64_t{record.site} << 16 |
         record.thread / kWarpSize;
}

uint32_t RequestMatcher::findGroup(uint64_t key, uint32_t lane) {
  if (groups.size() * 2 >= slots.size()) {
    slots.assign(slots.size() * 4, 0);
    for (uint32_t index = 0; index < groups.size(); ++index)
      findSlot(groups[index].key) = index + 1;
  }
  uint32_t &slot = findSlot(key);
  // A lane comes back at the same moment only in an irreducible loop.
  if (!slot || groups[slot - 1].lanes & lane) {
    groups.push_back({key, 0, 0});
    slot = groups.size();
  }
  return slot - 1;
}

void RequestMatcher::forEachRequest(
    std::span<const Record> trace,
    const std::function<void(const Request &)> &visit) {
  groups.clear();
  slots.assign(64, 0);
  if (previous.size() < trace.size())
    previous.resize(trace.size());
  // A lane most often takes the path of the one before it.
  uint32_t expected = 0;
  for (uint32_t index = 0; index < trace.size(); ++index) {
    if (trace[index].site >= kMaxSites)
      continue;
    uint64_t key = getRequestKey(trace[index]);
    uint32_t lane = 1U << trace[index].thread % kWarpSize;
    if (expected == groups.size() || groups[expected].key != key ||
        groups[expected].lanes & lane)
      expected = findGroup(key, lane);
    Group &group = groups[expected++];
    group.lanes |= lane;
    previous[index] = std::exchange(group.last, index);
  }
  Request request;
  for (const Group &group : groups) {
    request.site = trace[group.last].site;
    request.lanes = group.lanes;
    uint32_t index = group.last;
    for (int left = std::popcount(group.lanes); left; --left) {
      request.addresses[trace[index].thread % kWarpSize] = trace[index].address;
      index = previous[index];
    }
    visit(request);
  }
}

/// The conflicts among `lanes`, each of which touches an aligned piece at
/// `offset`. Its first word stands for it: the others clash just as often.
static int64_t countConflictsOfPass(const Request &request, uint32_t lanes,
                                    int64_t offset) {
  std::array<Address, kWarpSize> words;
  std::array<int, kBanks> load{};
  Address *end = words.data();
  int busiest = 1;
  for (; lanes; lanes &= lanes - 1) {
    Address word =
        (request.addresses[std::countr_zero(lanes)] + offset) / kBankBytes;
    int &bank = load[word % kBanks];
    if (bank && std::find(words.data(), end, word) != end)
      continue;
    *end++ = word;
    busiest = std::max(busiest, ++bank);
  }
  return busiest - 1;
}

int64_t memplan::sim::countBankConflicts(const Site &site,
                                         const Request &request) {
  int64_t conflicts = 0;
  for (const Access &access : site.accesses) {
    unsigned width = access.getWidth();
    unsigned lanesInPass =
        kBanks * kBankBytes / std::bit_ceil(std::max(width, kBankBytes));
    uint32_t pass = ~0U >> (kWarpSize - lanesInPass);
    for (unsigned piece = 0; piece < access.bytes; piece += width)
      for (unsigned first = 0; first < kWarpSize; first += lanesInPass)
        conflicts += countConflictsOfPass(
            request, request.lanes & pass << first, access.offset + piece);
  }
  return conflicts;
}

void memplan::sim::countGlobalBytes(const Site &site, const Request &request,
                                    Counters &counters) {
  std::array<Address, kWarpSize> storage;
  size_t count = 0;
  for (uint32_t lanes = request.lanes; lanes; lanes &= lanes - 1)
    storage[count++] = request.addresses[std::countr_zero(lanes)];
  std::span<Address> sorted(storage.data(), count);
  if (!std::ranges::is_sorted(sorted))
    std::ranges::sort(sorted);

  for (const Access &access : site.accesses) {
    counters.globalBytesRequested += count * access.bytes;
    // A piece is aligned to its width, so it lies in one sector.
    for (unsigned piece = 0; piece < access.bytes; piece += access.getWidth()) {
      Address offset = access.offset + piece;
      int64_t sectors = 1;
      for (size_t lane = 1; lane < count; ++lane)
        sectors += (sorted[lane] + offset) / kSectorBytes !=
                   (sorted[lane - 1] + offset) / kSectorBytes;
      counters.globalBytesMoved += sectors * kSectorBytes;
    }
  }
}
