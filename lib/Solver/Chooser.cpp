//===- Chooser.cpp - Which item the search places next --------------------===//

#include "Solver/Chooser.h"
#include "Solver/Sections.h"

using namespace memplan;
using namespace memplan::solver;

namespace {
/// No one of these suits every problem, so restarts take them in turn.
enum Preference { Widest, Largest, Fullest, PreferenceCount };
} // namespace

Chooser::Chooser(const Instance &instance, const Graph &graph, int attempt,
                 Budget &budget)
    : instance(instance), graph(graph), budget(budget), ranks(instance.size()),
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

Index Chooser::choose(const State &state) {
  if (instance.hasWindows)
    rewind();
  size_t start = cursor;
  while (state.getUnplaced(sections[cursor]) == 0)
    ++cursor;
  budget.charge(cursor - start);

  std::span<const uint64_t> floors = state.getOpenFloors();
  auto findLowest = [&](std::span<const Index> items, Index best) {
    budget.charge(20 + 2 * items.size());
    for (Index item : items)
      if (floors[item] <= floors[best] &&
          (floors[item] < floors[best] || ranks[item] < ranks[best]))
        best = item;
    return best;
  };
  std::span<const Index> items = graph.cliques[sections[cursor]].items;
  Index item = findLowest(items, items.front());
  // Whatever may have to go beneath that item comes before it.
  while (true) {
    Index lowest = findLowest(graph.neighbours[item], item);
    if (floors[lowest] == floors[item])
      return item;
    item = lowest;
  }
}
