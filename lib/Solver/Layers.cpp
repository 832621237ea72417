//===- Layers.cpp - Search as little of a plan as will do -----------------===//
//
// The items below a cut stay where they are. Those above it fall into parts
// that do not meet, and only a part that passes the target is searched. If that
// fails the cut moves down. At zero nothing stays, so failure is a proof.
//
//     target  - - - -+--+- - - - - - - - - - -
//               +----+  +--+        +------+
//               | searched |        | kept |
//     cut     --+----------+--------+------+--
//                          kept
//
//===----------------------------------------------------------------------===//

#include "Solver/Layers.h"
#include "Solver/Graph.h"
#include "Solver/Sections.h"

using namespace memplan;
using namespace memplan::solver;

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
                                       const Plan &plan, const Query &query) {
  int64_t highest = query.techniques.improvement ? kMaxBytes : 0;
  for (Index item = 0; item < instance.size(); ++item)
    if (isTooHigh(instance.items[item], plan.offsets[item], query.target))
      highest = std::min(highest, plan.offsets[item]);
  std::vector<int64_t> offsets = plan.offsets, cuts;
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

static Outcome searchPart(const Instance &instance,
                          std::span<const Index> items,
                          std::span<const int64_t> releases, const Query &query,
                          Budget &budget) {
  Instance part = selectItems(instance, items);
  for (Item &item : part.items)
    item.release = releases[item.source];
  budget.charge(2'000 + 300 * items.size());
  int64_t entries = Graph::measure(part);
  int64_t work = kWorkPerGraphEntry * entries;
  if (entries > kMaxGraphEntries || 2 * work > budget.getRemaining())
    return {};
  budget.charge(work);
  return search(part, query, budget);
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
    Outcome ofPart = searchPart(instance, items, releases, query, budget);
    if (ofPart.status != Status::Solved) {
      outcome.status = cut == 0 ? ofPart.status : Status::EffortExhausted;
      if (outcome.status == Status::Infeasible)
        for (Index item : ofPart.core)
          outcome.core.push_back(items[item]);
      return;
    }
    for (size_t at = 0; at < items.size(); ++at)
      offsets[items[at]] = ofPart.offsets[at];
  }
}

Outcome solver::searchLayers(const Instance &instance, const Plan &plan,
                             const Query &query, Budget &budget) {
  Outcome outcome{.offsets = plan.offsets};
  std::vector<int64_t> cuts = chooseCuts(instance, plan, query);
  budget.charge(int64_t(60) * instance.size());
  for (size_t layer = 0; layer < cuts.size(); ++layer) {
    if (outcome.status != Status::EffortExhausted || budget.isExhausted())
      break;
    bool isLast = layer + 1 == cuts.size();
    Budget share(budget.getRemaining() / (isLast ? 1 : 2), budget);
    searchAbove(instance, cuts[layer], query, share, outcome);
  }
  return outcome;
}
