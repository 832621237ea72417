//===- Subsets.cpp - Search as little of a plan as will do ----------------===//
//
// A large instance is rarely tight in more than a few places, and two kinds of
// subset find them.
//
// The crowd is the items of the fullest sections. It is searched with the rest
// taken away, so a failure is a proof. The rest then go into its holes.
//
// A layer is the items above a cut; those below stay where they are. A layer
// falls into parts that do not meet, and only a part that passes the target is
// searched. With the cut at zero nothing stays, so a failure is a proof.
//
//     target  - - - -+--+- - - - - - - - - - -
//               +----+  +--+        +------+
//               | searched |        | kept |
//     cut     --+----------+--------+------+--
//                          kept
//
//===----------------------------------------------------------------------===//

#include "Solver/Subsets.h"
#include "Solver/FirstFit.h"
#include "Solver/Graph.h"
#include "Solver/Sections.h"

using namespace memplan;
using namespace memplan::solver;

static constexpr Index kSmallestCrowd = 500;
static constexpr Index kLargestCrowd = 8'000;
/// A layer of fewer items is too thin to be worth a try.
static constexpr Index kThinnestLayer = 250;
static constexpr int kMaxLayers = 5;
/// Keeps a search within about 150 MB.
static constexpr int64_t kMaxGraphEntries = 8'000'000;
static constexpr int64_t kWorkPerGraphEntry = 8;

static bool isTooHigh(const Item &item, int64_t offset, int64_t target) {
  return offset > item.latest || item.getEnd(offset) > target;
}

/// Cuts, from the highest to zero, each of which frees about twice as many
/// items as the last. All free every item that is too high.
static std::vector<int64_t> chooseCuts(const Instance &instance,
                                       std::vector<int64_t> offsets,
                                       int64_t target) {
  int64_t highest = kMaxBytes;
  for (Index item = 0; item < instance.size(); ++item)
    if (isTooHigh(instance.items[item], offsets[item], target))
      highest = std::min(highest, offsets[item]);
  std::vector<int64_t> cuts;
  std::sort(offsets.rbegin(), offsets.rend());
  for (int layer = kMaxLayers; layer > 0; --layer)
    if (Index count = instance.size() >> layer; count >= kThinnestLayer)
      cuts.push_back(std::min(offsets[count], highest));
  cuts.push_back(0);
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
  return cuts;
}

/// The lowest offset of each item that clears the items below the cut.
static std::vector<int64_t> findReleases(const Instance &instance,
                                         std::span<const int64_t> offsets,
                                         int64_t cut) {
  std::vector<int64_t> releases =
      getItemMaxima(instance, getTops(instance, offsets, cut));
  for (Index item = 0; item < instance.size(); ++item) {
    int64_t floor = releases[item];
    for (Index partner : instance.partners[item])
      if (offsets[partner] < cut)
        floor =
            std::max(floor, offsets[partner] + instance.items[partner].size);
    releases[item] = instance.items[item].alignUp(floor);
  }
  return releases;
}

/// Groups the items from the cut up so that no two groups meet. Each group is a
/// run of sections, which partners tie together as if they were one item.
static std::vector<std::vector<Index>>
findParts(const Instance &instance, std::span<const int64_t> offsets,
          int64_t cut, bool decompose) {
  std::vector<Index> reach(instance.sectionCount,
                           decompose ? 0 : instance.sectionCount);
  for (Index index = 0; index < instance.size(); ++index) {
    if (offsets[index] < cut)
      continue;
    Index &last = reach[instance.items[index].first];
    last = std::max(last, instance.items[index].last);
    for (Index partner : instance.partners[index])
      if (offsets[partner] >= cut)
        last = std::max(last, instance.items[partner].last);
  }
  std::vector<Index> partOf;
  Index count = 0;
  for (Index section = 0, end = 0; section < instance.sectionCount; ++section) {
    count += section >= end;
    end = std::max(end, reach[section]);
    partOf.push_back(count - 1);
  }
  std::vector<std::vector<Index>> parts(count);
  for (Index index = 0; index < instance.size(); ++index)
    if (offsets[index] >= cut)
      parts[partOf[instance.items[index].first]].push_back(index);
  return parts;
}

/// Searches some items alone. The offsets are in the order of `items`.
static Outcome searchAlone(const Instance &instance,
                           std::span<const Index> items,
                           std::span<const int64_t> releases,
                           const Query &query, Budget &budget) {
  Instance part = selectItems(instance, items);
  for (Item &item : part.items)
    item.release = releases[item.source];
  budget.charge(2'000 + 300 * items.size());
  int64_t entries = Graph::measure(part);
  int64_t work = kWorkPerGraphEntry * entries;
  if (entries > kMaxGraphEntries || 2 * work > budget.getRemaining())
    return {};
  budget.charge(work);
  Outcome outcome = search(part, query, budget);
  for (Index &item : outcome.core)
    item = items[item];
  return outcome;
}

/// Lowers the parts above the cut in `outcome`, until one of them resists.
static void searchAbove(const Instance &instance, int64_t cut,
                        const Query &query, Budget &budget, Outcome &outcome) {
  std::vector<int64_t> &offsets = outcome.offsets;
  std::vector<int64_t> releases = findReleases(instance, offsets, cut);
  budget.charge(int64_t(100) * instance.size());
  outcome.status = Status::Solved;
  for (const std::vector<Index> &items :
       findParts(instance, offsets, cut, query.techniques.decomposition)) {
    if (std::ranges::none_of(items, [&](Index item) {
          return isTooHigh(instance.items[item], offsets[item], query.target);
        }))
      continue;
    Outcome ofPart = searchAlone(instance, items, releases, query, budget);
    if (ofPart.status != Status::Solved) {
      outcome.status = cut == 0 ? ofPart.status : Status::EffortExhausted;
      outcome.core = std::move(ofPart.core);
      return;
    }
    for (size_t at = 0; at < items.size(); ++at)
      offsets[items[at]] = ofPart.offsets[at];
  }
}

/// Keeps the crowd at its offsets, and fits the rest in from the largest down.
static Plan fillAround(const Instance &instance, std::span<const Index> crowd,
                       std::span<const int64_t> offsets, Budget &budget) {
  std::vector<int64_t> floors(instance.size(), -1);
  for (size_t at = 0; at < crowd.size(); ++at)
    floors[crowd[at]] = offsets[at];
  std::vector<Index> order = sortDescending(instance.size(), [&](Index index) {
    const Item &item = instance.items[index];
    return std::tuple(floors[index] >= 0, -item.latest, item.size,
                      item.getWidth());
  });
  return {instance, placeFirstFit(instance, order, budget, floors)};
}

/// Lowers the plan in `outcome` by searching a crowd of `count` items.
static void searchCrowd(const Instance &instance, Index count,
                        const Query &query, Budget &budget, Outcome &outcome) {
  std::vector<int64_t> crowding = getItemMaxima(instance, getLoads(instance));
  std::vector<Index> crowd = sortDescending(
      instance.size(), [&](Index item) { return crowding[item]; });
  crowd.resize(count);
  std::ranges::sort(crowd);
  std::vector<int64_t> releases(instance.size());
  std::ranges::transform(instance.items, releases.begin(), &Item::release);
  budget.charge(int64_t(300) * instance.size());

  Outcome ofCrowd = searchAlone(instance, crowd, releases, query, budget);
  if (ofCrowd.status != Status::Solved) {
    outcome.status = ofCrowd.status;
    outcome.core = std::move(ofCrowd.core);
    return;
  }
  Plan plan = fillAround(instance, crowd, ofCrowd.offsets, budget);
  if (plan.excess == 0 && plan.peak <= query.target)
    outcome.status = Status::Solved;
  if (plan.isBetterThan({instance, outcome.offsets}))
    outcome.offsets = std::move(plan.offsets);
}

Outcome solver::searchParts(const Instance &instance, const Plan &plan,
                            const Query &query, Budget &budget) {
  Outcome outcome{.offsets = plan.offsets};
  searchAbove(instance, 0, query, budget, outcome);
  return outcome;
}

Outcome solver::searchNearPeak(const Instance &instance, const Plan &plan,
                               const Query &query, Budget &budget) {
  Outcome outcome{.offsets = plan.offsets};
  auto isOpen = [&] {
    return outcome.status == Status::EffortExhausted && !budget.isExhausted();
  };
  Index largest = std::min(kLargestCrowd, instance.size() / 4);
  for (Index count = kSmallestCrowd; count <= largest && isOpen(); count *= 2) {
    Budget share(budget.getRemaining() / 2, budget);
    searchCrowd(instance, count, query, share, outcome);
  }
  budget.charge(int64_t(60) * instance.size());
  for (int64_t cut : chooseCuts(instance, outcome.offsets, query.target)) {
    if (!isOpen())
      break;
    Budget share(budget.getRemaining() / (cut == 0 ? 1 : 2), budget);
    searchAbove(instance, cut, query, share, outcome);
  }
  return outcome;
}
