//===- Chooser.cpp - Which item the search places next --------------------===//

#include "Solver/Chooser.h"
#include "Solver/Sections.h"

using namespace memplan;
using namespace memplan::solver;

/// How many sections a careful choice compares.
static constexpr size_t kLookahead = 512;

namespace {
/// No one of these suits every problem, so restarts take them in turn.
enum Preference { Widest, Largest, Fullest, PreferenceCount };
} // namespace

Chooser::Chooser(const Instance &instance, const Graph &graph, int attempt,
                 Budget &budget)
    : instance(instance), graph(graph), budget(budget), ranks(instance.size()),
      openings(instance.sectionCount), roundStart(budget.getSpent()),
      round(attempt), random(attempt + 1) {
  std::vector<int64_t> loads = getLoads(instance);
  sections = sortDescending(instance.sectionCount,
                            [&](Index section) { return loads[section]; });
  double most = loads[sections.front()];
  for (int64_t load : getItemMaxima(instance, loads))
    fullness.push_back(double(load) / most);
  reorder();
}

void Chooser::reorder() {
  int preference = round % PreferenceCount;
  int64_t work =
      budget.getSpent() - std::exchange(roundStart, budget.getSpent());
  carefulLead += isCareful ? work : -work;
  isCareful = carefulLead < 0;
  std::ranges::fill(openings, Opening());
  bool isNoisy = round++ >= PreferenceCount;
  std::vector<Index> order = sortDescending(instance.size(), [&](Index index) {
    const Item &item = instance.items[index];
    double score = item.getWidth();
    if (isNoisy)
      score *= double(1000 + random() % 350);
    if (preference == Largest)
      score *= double(item.size);
    if (preference == Fullest)
      for (int power = 0; power < 20; ++power)
        score *= fullness[index];
    bool isFixed = item.latest == item.release;
    return std::tuple(isFixed, graph.tierCounts[index], score, item.size);
  });
  for (Index rank = 0; rank < instance.size(); ++rank)
    ranks[order[rank]] = rank;
  budget.charge(int64_t(100) * instance.size());
  rewind();
}

void Chooser::blame(Index section) {
  auto at = std::ranges::find(sections, section);
  budget.charge(at - sections.begin());
  std::rotate(sections.begin(), at, at + 1);
}

Index Chooser::findLowest(std::span<const Index> items, Index best,
                          std::span<const uint64_t> floors) {
  budget.charge(20 + 2 * items.size());
  for (Index item : items)
    if (floors[item] <= floors[best] &&
        (floors[item] < floors[best] || ranks[item] < ranks[best]))
      best = item;
  return best;
}

const Chooser::Opening &Chooser::getOpening(Index section, const State &state) {
  Opening &opening = openings[section];
  if (opening.count == 0) {
    std::span<const Index> items = graph.cliques[section].items;
    std::span<const uint64_t> floors = state.getOpenFloors();
    opening.preferred = findLowest(items, items.front(), floors);
    opening.count =
        std::ranges::count(items, floors[opening.preferred],
                           [&](Index item) { return floors[item]; });
  }
  return opening;
}

/// Of the sections that can be filled next, takes the one with the fewest ways
/// to do so. In a plan with no bytes to spare, that is often a forced move.
std::optional<Index> Chooser::findMostConstrained(State &state) {
  auto [first, last] = state.takeTouched();
  for (Index section = first; section < last; ++section)
    openings[section].count = 0;
  std::span<const uint64_t> floors = state.getOpenFloors();
  std::optional<Index> best;
  Index fewest = std::numeric_limits<Index>::max();
  size_t end = std::min<size_t>(sections.size(), cursor + kLookahead);
  for (size_t at = cursor; at < end && fewest > 1; ++at) {
    Index section = sections[at];
    budget.charge(4);
    if (state.getUnplaced(section) == 0)
      continue;
    auto [item, count] = getOpening(section, state);
    bool mayStayEmpty = int64_t(floors[item]) + state.getUnplaced(section) <
                        graph.cliques[section].ceiling;
    // Leaving a hole is one more way, and the slowest to rule out.
    count += 2 * mayStayEmpty;
    if (count >= fewest)
      continue;
    std::span<const Index> around = graph.neighbours[item];
    auto lower = std::ranges::find_if(
        around, [&](Index other) { return floors[other] < floors[item]; });
    budget.charge(lower - around.begin());
    if (lower == around.end()) {
      best = item;
      fewest = count;
    }
  }
  return best;
}

Index Chooser::choose(State &state) {
  size_t start = cursor;
  while (state.getUnplaced(sections[cursor]) == 0)
    ++cursor;
  budget.charge(cursor - start);
  if (isCareful)
    if (std::optional<Index> item = findMostConstrained(state))
      return *item;

  std::span<const uint64_t> floors = state.getOpenFloors();
  std::span<const Index> items = graph.cliques[sections[cursor]].items;
  Index item = findLowest(items, items.front(), floors);
  // Whatever may have to go beneath that item comes before it.
  while (true) {
    Index lowest = findLowest(graph.neighbours[item], item, floors);
    if (floors[lowest] == floors[item])
      return item;
    item = lowest;
  }
}
