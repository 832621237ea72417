//===- Occupancy.cpp - What a pool's bytes are spent on -------------------===//

#include "Report/Occupancy.h"

#include "memplan/Range/CheckedInt.h"
#include "llvm/ADT/STLExtras.h"

using namespace memplan;

int64_t memplan::addBytes(int64_t lhs, int64_t rhs) {
  return (CheckedInt(lhs) + rhs).valueOr(kMaxBytes);
}

BusiestStep memplan::findBusiestStep(const PlannedPool &pool) {
  // At one step the negative changes sort first, as lifetimes are half-open.
  std::vector<std::pair<int64_t, int64_t>> changes;
  for (const PlannedBuffer &buffer : pool.buffers)
    for (auto [begin, end] : buffer.live) {
      changes.emplace_back(begin, buffer.reserved);
      changes.emplace_back(end, -buffer.reserved);
    }
  llvm::sort(changes);

  BusiestStep busiest;
  int64_t bytes = 0;
  for (auto [step, change] : changes) {
    bytes = addBytes(bytes, change);
    if (bytes > busiest.bytes)
      busiest = {step, bytes};
  }
  return busiest;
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
    if (gap > 0 && gap < std::max(buffer->alignment, pool.granule))
      bytes = addBytes(bytes, gap);
    bytes = addBytes(bytes, buffer->reserved);
    top = addBytes(*buffer->offset, buffer->reserved);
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
  excess.padding =
      take(countPaddedBytes(pool, findBusiestStep(pool).step) - pool.liveBound);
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
