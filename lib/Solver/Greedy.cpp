//===- Greedy.cpp - Plans made in one pass over an order ------------------===//

#include "Solver/Greedy.h"
#include "Solver/FirstFit.h"
#include "Solver/Sections.h"

using namespace memplan;
using namespace memplan::solver;

/// Keeps light sections from vanishing in the sums of weights.
static constexpr double kLeastWeight = 1e-9;

Greedy::Greedy(const Instance &instance)
    : instance(instance), skyline(instance),
      crowding(getItemMaxima(instance, getLoads(instance))),
      weights(instance.sectionCount, 1) {
  auto isConstrained = [&](const Item &item) {
    return item.step != instance.unit || item.release == item.latest;
  };
  needsFirstFit = !instance.partners.getAll().empty() ||
                  instance.pieces.getAll().size() > instance.items.size() ||
                  std::ranges::any_of(instance.items, isConstrained);
}

std::vector<Index> Greedy::sortItems(const GetKey &getKey,
                                     Budget &budget) const {
  budget.charge(int64_t(150) * instance.size());
  return sortDescending(instance.size(), [&](Index index) {
    const Item &item = instance.items[index];
    int64_t limit = item.latest <= item.release ? 0 : item.getEnd(item.latest);
    return std::pair(-limit, getKey(index, item));
  });
}

Plan Greedy::runFirstFit(const GetKey &getKey, Budget &budget,
                         std::span<const int64_t> floors) {
  std::vector<Index> order = sortItems(getKey, budget);
  return {instance, placeFirstFit(instance, order, budget, floors)};
}

Plan Greedy::runSkyline(const GetKey &getKey, Budget &budget) {
  Plan plan(instance, skyline.place(sortItems(getKey, budget), budget));
  if (!needsFirstFit)
    return plan;
  Plan settled = runFirstFit(
      [&](Index index, const Item &) { return Key(-plan.offsets[index], 0); },
      budget);
  bool isLegal = instance.partners.getAll().empty();
  return isLegal && plan.isBetterThan(settled) ? plan : settled;
}

Plan Greedy::placeInOrder(int order, Budget &budget) {
  auto byArea = [](Index, const Item &item) {
    return Key(double(item.size) * item.getWidth(), item.size);
  };
  auto byWidth = [](Index, const Item &item) {
    return Key(item.getWidth(), item.size);
  };
  auto bySize = [](Index, const Item &item) {
    return Key(item.size, item.getWidth());
  };
  // Stacking the fullest section first leaves it no holes. Its items then make
  // a staircase on one side or the other for the rest to stand on.
  auto crowdedBy = [&](auto getKey) {
    return [=, this](Index index, const Item &item) {
      return Key(crowding[index], getKey(item));
    };
  };
  auto starts = [](const Item &item) { return -item.first; };
  auto ends = [](const Item &item) { return item.last; };
  auto width = [](const Item &item) { return item.getWidth(); };
  auto size = [](const Item &item) { return item.size; };

  const std::pair<bool, GetKey> orders[kOrderCount] = {
      {true, byArea},           {true, byWidth},
      {false, bySize},          {true, crowdedBy(starts)},
      {true, crowdedBy(ends)},  {true, crowdedBy(width)},
      {false, crowdedBy(size)}, {false, byArea},
      {false, crowdedBy(width)}};
  const auto &[usesSkyline, getKey] = orders[order];
  return usesSkyline ? runSkyline(getKey, budget) : runFirstFit(getKey, budget);
}

Plan Greedy::placeByHints(std::span<const std::optional<int64_t>> hints,
                          bool compact, Budget &budget) {
  std::vector<int64_t> floors;
  if (!compact)
    for (std::optional<int64_t> hint : hints)
      floors.push_back(hint.value_or(0));
  auto byHint = [&](Index index, const Item &item) {
    return hints[index] ? Key(1, -double(*hints[index])) : Key(0, item.size);
  };
  return runFirstFit(byHint, budget, floors);
}

Plan Greedy::placeByWeights(int64_t goal, Budget &budget) {
  std::vector<double> sums(weights.size() + 1);
  std::partial_sum(weights.begin(), weights.end(), sums.begin() + 1);
  Plan plan = runSkyline(
      [&](Index, const Item &item) {
        return Key(sums[item.last] - sums[item.first], item.size);
      },
      budget);

  std::vector<int64_t> tops = getTops(instance, plan.offsets);
  double worst = std::ranges::max(tops) - goal;
  for (size_t section = 0; section < tops.size(); ++section)
    if (tops[section] > goal)
      weights[section] *= 1 + double(tops[section] - goal) / worst;
  double heaviest = std::ranges::max(weights);
  for (double &weight : weights)
    weight = std::max(weight / heaviest, kLeastWeight);
  budget.charge(int64_t(80) * instance.size());
  return plan;
}
