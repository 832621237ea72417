//===- Bounds.cpp - Peaks that no plan can go below -----------------------===//
//
// Of the items in a section that are aligned to A, the lowest starts at or
// above the first aligned offset, and each but the highest takes up its size
// rounded up to A. So with A = 1 the bound is the live bytes, and with 64-byte
// alignments it is usually what the best plan needs.
//
//===----------------------------------------------------------------------===//

#include "Solver/Bounds.h"
#include "Solver/Sections.h"

#include <set>

using namespace memplan;
using namespace memplan::solver;

/// Each alignment costs a pass over the items, and real programs have few.
static constexpr size_t kMaxAlignments = 12;
static constexpr int64_t kMaxCliqueTests = 3'000'000;

namespace {
/// What one piece adds to a bound.
struct Footprint {
  __int128 bytes = 0;
  /// How many of the bytes are saved if the piece is the highest.
  int64_t padding = 0;
};
} // namespace

static Footprint getFootprint(const Item &item, const Piece &piece,
                              int64_t alignment) {
  if (item.step % alignment != 0)
    return {};
  if (piece.end - piece.begin != item.size)
    return {alignment == 1 ? piece.end - piece.begin : 0};
  int64_t size = item.size - item.padding;
  int64_t padding = (alignment - size % alignment) % alignment;
  return {__int128(size) + padding, padding};
}

static Bound findAlignedBound(const Instance &instance, int64_t alignment) {
  std::vector<__int128> changes(instance.sectionCount + 1);
  Heights paddings(instance.sectionCount);
  int64_t firstOffset = alignment - 1;
  for (Index index = 0; index < instance.size(); ++index) {
    const Item &item = instance.items[index];
    if (item.step % alignment == 0)
      firstOffset = std::min(firstOffset, item.release % alignment);
    for (const Piece &piece : instance.pieces[index]) {
      auto [bytes, padding] = getFootprint(item, piece, alignment);
      changes[piece.first] += bytes;
      changes[piece.last] -= bytes;
      if (padding > 0)
        paddings.raise(piece, padding);
    }
  }
  std::vector<int64_t> saved = std::move(paddings).take();
  Bound best;
  __int128 load = 0;
  for (Index section = 0; section < instance.sectionCount; ++section) {
    load += changes[section];
    __int128 bytes = firstOffset + load - saved[section];
    if (load > 0 && bytes > best.bytes)
      best = {bytes, section, alignment};
  }
  return best;
}

Bound solver::findBound(const Instance &instance, bool countPadding) {
  std::set<int64_t> alignments = {1};
  if (countPadding) {
    alignments.insert(instance.unit);
    for (const Item &item : instance.items)
      if (alignments.size() < kMaxAlignments)
        alignments.insert(item.step);
  }
  Bound best;
  for (int64_t alignment : alignments)
    if (Bound bound = findAlignedBound(instance, alignment);
        bound.bytes > best.bytes)
      best = bound;
  return best;
}

std::vector<Index> solver::explainBound(const Instance &instance,
                                        const Bound &bound, int64_t limit) {
  std::vector<std::pair<__int128, Index>> members;
  for (Index index = 0; index < instance.size(); ++index) {
    for (const Piece &piece : instance.pieces[index]) {
      Footprint footprint =
          getFootprint(instance.items[index], piece, bound.alignment);
      if (piece.first <= bound.section && bound.section < piece.last)
        members.emplace_back(footprint.bytes, index);
    }
  }
  std::ranges::sort(members);
  __int128 surplus = bound.bytes - limit;
  std::vector<Index> core;
  for (auto [bytes, index] : members) {
    if (bytes < surplus && index != members.back().second)
      surplus -= bytes;
    else
      core.push_back(index);
  }
  return core;
}

int64_t solver::getStackedPeak(const Instance &instance,
                               std::span<const Index> items) {
  int64_t bytes = 0, padding = 0;
  for (Index item : items) {
    bytes = addBytes(bytes, instance.items[item].size);
    padding = std::max(padding, instance.items[item].padding);
  }
  return bytes - padding;
}

/// Whether two items can share no byte, as far as is quick to tell.
static bool mustBeApart(const Instance &instance, Index a, Index b) {
  auto isSolid = [&](Index item) {
    std::span<const Piece> pieces = instance.pieces[item];
    return pieces.size() == 1 &&
           pieces[0].end - pieces[0].begin == instance.items[item].size;
  };
  const Item &first = instance.items[a], &second = instance.items[b];
  return (first.first < second.last && second.first < first.last &&
          isSolid(a) && isSolid(b)) ||
         std::ranges::binary_search(instance.partners[a], b);
}

/// Adds a seed's partners to it, largest first, while they must all be apart.
static std::vector<Index> growClique(const Instance &instance, Index seed,
                                     int64_t &testsLeft) {
  std::span<const Index> partners = instance.partners[seed];
  std::vector<Index> clique = {seed};
  for (Index at : sortDescending(partners.size(), [&](Index at) {
         return instance.items[partners[at]].size;
       }))
    if (std::ranges::all_of(clique, [&](Index member) {
          return testsLeft-- > 0 && mustBeApart(instance, partners[at], member);
        }))
      clique.push_back(partners[at]);
  return clique;
}

std::vector<Index> solver::findConflictingItems(const Instance &instance) {
  if (instance.partners.getAll().empty())
    return {};
  auto weigh = [&](std::span<const Index> items) {
    return getStackedPeak(instance, items);
  };
  auto getPromise = [&](Index seed) {
    return addBytes(instance.items[seed].size, weigh(instance.partners[seed]));
  };
  std::vector<Index> best;
  int64_t testsLeft = kMaxCliqueTests;
  for (Index seed : sortDescending(instance.size(), getPromise)) {
    if (testsLeft <= 0 || getPromise(seed) <= weigh(best))
      break;
    if (std::vector<Index> clique = growClique(instance, seed, testsLeft);
        weigh(clique) > weigh(best))
      best = std::move(clique);
  }
  return best;
}

int64_t solver::getLiveBound(const Problem &problem) {
  std::vector<std::pair<int64_t, int64_t>> changes;
  auto add = [&](int64_t lower, int64_t upper, int64_t bytes) {
    if (lower == upper)
      return;
    changes.emplace_back(lower, bytes);
    changes.emplace_back(upper, -bytes);
  };
  for (const Buffer &buffer : problem.buffers) {
    int64_t size =
        CheckedInt(buffer.size).roundedUpTo(problem.granule).valueOr(kMaxBytes);
    add(buffer.lower, buffer.upper, size);
    for (const Gap &gap : buffer.gaps)
      add(gap.lower, gap.upper, gap.keptEnd - gap.keptBegin - size);
  }
  // At each time the falls come first, so no passing sum is too high.
  std::ranges::sort(changes);
  __int128 load = 0, most = 0;
  for (auto [time, bytes] : changes)
    most = std::max(most, load += bytes);
  return std::min<__int128>(most, kMaxBytes);
}

int64_t solver::getNextPeak(const Instance &instance, int64_t peak) {
  int64_t next = kMaxBytes;
  for (const Item &item : instance.items)
    next = std::min(next, item.getEnd(item.alignUp(peak - item.getEnd(0) + 1)));
  return next;
}
