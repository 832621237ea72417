//===- Occupancy.cpp - What a pool's bytes are spent on -------------------===//

#include "Report/Occupancy.h"

#include "memplan/Range/CheckedInt.h"
#include "llvm/ADT/STLExtras.h"

#include <map>

using namespace memplan;

int64_t memplan::addBytes(int64_t lhs, int64_t rhs) {
  return (CheckedInt(lhs) + rhs).valueOr(kMaxBytes);
}

namespace {
/// The bytes that a changing set of ranges covers.
class Coverage {
public:
  /// Adds a range for a `change` of 1, and takes it away again for -1.
  void update(int64_t begin, int64_t end, int change);
  int64_t getBytes() const { return bytes; }

private:
  using Depths = std::map<int64_t, int>;
  Depths::iterator splitAt(int64_t offset);

  /// How many ranges cover the bytes from each offset to the next.
  Depths depths = {{-1, 0}};
  int64_t bytes = 0;
};
} // namespace

Coverage::Depths::iterator Coverage::splitAt(int64_t offset) {
  auto next = depths.upper_bound(offset);
  return depths.try_emplace(next, offset, std::prev(next)->second);
}

void Coverage::update(int64_t begin, int64_t end, int change) {
  if (begin == end)
    return;
  auto first = splitAt(begin), last = splitAt(end);
  for (auto part = first; part != last; ++part) {
    int before = std::exchange(part->second, part->second + change);
    if (before == 0 || part->second == 0)
      bytes += change * (std::next(part)->first - part->first);
  }
  for (auto edge : {last, first})
    if (edge->second == std::prev(edge)->second)
      depths.erase(edge);
}

std::vector<Load> memplan::traceLoad(const PlannedPool &pool) {
  std::vector<std::tuple<int64_t, int, const PlannedBuffer *>> events;
  for (const PlannedBuffer &buffer : pool.buffers)
    for (auto [begin, end] : buffer.live) {
      events.emplace_back(begin, 1, &buffer);
      events.emplace_back(std::max(begin, end), -1, &buffer);
    }
  // Starts come first at each step, so that no depth is ever negative.
  llvm::sort(events, [](const auto &lhs, const auto &rhs) {
    return std::pair(get<0>(lhs), -get<1>(lhs)) <
           std::pair(get<0>(rhs), -get<1>(rhs));
  });

  std::vector<Load> loads;
  Coverage placed;
  __int128 unplaced = 0;
  for (auto [step, change, buffer] : events) {
    if (buffer->offset >= 0)
      placed.update(*buffer->offset,
                    addBytes(*buffer->offset, buffer->reserved), change);
    else
      unplaced += change * buffer->reserved;
    if (loads.empty() || loads.back().step != step)
      loads.push_back({step});
    loads.back().bytes =
        std::min<__int128>(unplaced + placed.getBytes(), kMaxBytes);
  }
  return loads;
}

Load memplan::findBusiest(llvm::ArrayRef<Load> loads) {
  const Load *most = std::ranges::max_element(loads, {}, &Load::bytes);
  return loads.empty() ? Load() : *most;
}

/// The bytes that the buffers live at `step` keep from others: their own, and
/// each gap below one that is too small to have held its start.
static int64_t countPaddedBytes(const PlannedPool &pool, int64_t step) {
  std::vector<const PlannedBuffer *> live;
  for (const PlannedBuffer &buffer : pool.buffers)
    if (buffer.offset >= 0 && llvm::any_of(buffer.live, [&](auto stretch) {
          return stretch.begin <= step && step < stretch.end;
        }))
      live.push_back(&buffer);
  llvm::sort(live, [](auto *a, auto *b) { return a->offset < b->offset; });

  int64_t bytes = 0, top = pool.reservedPrefix;
  for (const PlannedBuffer *buffer : live) {
    int64_t gap = *buffer->offset - top;
    bool isPadding = gap < std::max(buffer->alignment, pool.granule);
    int64_t end = std::max(top, addBytes(*buffer->offset, buffer->reserved));
    bytes += end - (isPadding ? top : *buffer->offset);
    top = end;
  }
  return bytes;
}

Excess memplan::explainExcess(const PlannedPool &pool) {
  int64_t left = std::max<int64_t>(pool.peak - pool.liveBound, 0);
  auto take = [&](int64_t bytes) {
    bytes = std::clamp<int64_t>(bytes, 0, left);
    left -= bytes;
    return bytes;
  };
  Excess excess;
  excess.reserved = take(pool.reservedPrefix);
  if (left > 0)
    excess.padding =
        take(countPaddedBytes(pool, findBusiest(traceLoad(pool)).step) -
             pool.liveBound);
  excess.holes = left;
  return excess;
}

std::vector<const PlannedPool *> memplan::getWorkspacePools(const Plan &plan) {
  std::vector<const PlannedPool *> pools;
  for (const PlannedPool &pool : plan.pools)
    if (!pool.isLocal && pool.function == plan.entry)
      pools.push_back(&pool);
  return pools;
}

Excess memplan::explainExcess(const Plan &plan) {
  Excess sum;
  for (const PlannedPool *pool : getWorkspacePools(plan)) {
    Excess excess = explainExcess(*pool);
    sum = {addBytes(sum.padding, excess.padding),
           addBytes(sum.holes, excess.holes),
           addBytes(sum.reserved, excess.reserved)};
  }
  return sum;
}
