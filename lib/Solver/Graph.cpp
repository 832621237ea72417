//===- Graph.cpp - Which items meet, spelled out --------------------------===//

#include "Solver/Graph.h"

#include <set>

using namespace memplan;
using namespace memplan::solver;

/// Tiers only prune, so leaving some out costs speed and never a plan.
static constexpr size_t kMaxTiers = 4;

/// The highest of `origin + k * step` that is at most `value`.
static int64_t roundDown(int64_t value, int64_t origin, int64_t step) {
  return value - ((value - origin) % step + step) % step;
}

/// The ceiling of each tier, from the target's down.
static std::vector<int64_t> chooseTiers(const Instance &instance,
                                        int64_t target) {
  auto toGrid = [&](int64_t end) {
    return roundDown(end, instance.items.front().release, instance.unit);
  };
  std::set<int64_t> limits;
  for (const Item &item : instance.items)
    if (item.release < item.latest && item.getEnd(item.latest) < target)
      limits.insert(item.getEnd(item.latest));
  std::vector<int64_t> tiers = {toGrid(target)};
  for (auto limit = limits.begin();
       limit != limits.end() && tiers.size() < kMaxTiers; ++limit)
    tiers.insert(tiers.begin() + 1, toGrid(*limit));
  return tiers;
}

/// A piece meets those in its first section and those that start in its others.
static Lists<Index> findNeighbours(const Instance &instance,
                                   std::span<const Clique> sections) {
  std::vector<std::vector<Index>> starting(instance.sectionCount);
  for (Index item = 0; item < instance.size(); ++item)
    for (const Piece &piece : instance.pieces[item])
      starting[piece.first].push_back(item);

  Lists<Index> neighbours;
  std::vector<Index> lastSeenBy(instance.size(), -1);
  for (Index item = 0; item < instance.size(); ++item) {
    lastSeenBy[item] = item;
    auto meet = [&](std::span<const Index> others) {
      for (Index other : others)
        if (std::exchange(lastSeenBy[other], item) != item)
          neighbours.append(other);
    };
    for (const Piece &piece : instance.pieces[item]) {
      meet(sections[piece.first].items);
      for (Index section = piece.first + 1; section < piece.last; ++section)
        meet(starting[section]);
    }
    meet(instance.partners[item]);
    neighbours.finishList();
  }
  return neighbours;
}

Graph::Graph(const Instance &instance, int64_t target) {
  std::vector<int64_t> tiers = chooseTiers(instance, target);
  for (int64_t ceiling : tiers)
    cliques.insert(cliques.end(), instance.sectionCount, {.ceiling = ceiling});

  for (Index index = 0; index < instance.size(); ++index) {
    const Item &item = instance.items[index];
    int64_t latest = std::min(item.latest, target - item.getEnd(0));
    ceilings.push_back(roundDown(latest, item.release, item.step) + item.size);
    Index tierCount = 1;
    while (tierCount < std::ssize(tiers) &&
           item.getEnd(latest) < tiers[tierCount] + instance.unit)
      ++tierCount;
    tierCounts.push_back(tierCount);
    for (Index tier = 0; tier < tierCount; ++tier) {
      for (const Piece &piece : instance.pieces[index]) {
        for (Index section = piece.first; section < piece.last; ++section) {
          Clique &clique = cliques[tier * instance.sectionCount + section];
          clique.items.push_back(index);
          clique.bytes.push_back(piece.end - piece.begin);
        }
      }
    }
  }
  neighbours = findNeighbours(instance, cliques);
}

int64_t Graph::measure(const Instance &instance) {
  std::vector<int64_t> starts(instance.sectionCount + 1), ends = starts;
  for (const Piece &piece : instance.pieces.getAll()) {
    ++starts[piece.first + 1];
    ++ends[piece.last];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  int64_t entries = instance.partners.getAll().size();
  for (const Piece &piece : instance.pieces.getAll())
    entries +=
        piece.last - piece.first + starts[piece.last] - ends[piece.first];
  return entries;
}
