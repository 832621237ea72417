//===- State.cpp - A partial plan that can be undone ----------------------===//

#include "Solver/State.h"

using namespace memplan;
using namespace memplan::solver;

State::State(const Instance &instance, const Graph &graph, Budget &budget)
    : instance(instance), graph(graph), budget(budget) {
  for (const Item &item : instance.items)
    floors.push_back(item.release);
  open = floors;
  for (const Clique &clique : graph.cliques)
    unplaced.push_back(std::reduce(clique.bytes.begin(), clique.bytes.end()));
}

void State::setOpen(Index item, int64_t floor) {
  open[item] = floor;
  touched = {std::min(touched.first, instance.items[item].first),
             std::max(touched.second, instance.items[item].last)};
}

void State::setPlaced(Index item, bool isPlaced) {
  setOpen(item, isPlaced ? kPlaced : floors[item]);
  placedCount += isPlaced ? 1 : -1;
  for (Index tier = 0; tier < graph.tierCounts[item]; ++tier) {
    int64_t *bytes = &unplaced[tier * instance.sectionCount];
    for (Piece piece : instance.pieces[item]) {
      int64_t change = (piece.end - piece.begin) * (isPlaced ? -1 : 1);
      for (Index section = piece.first; section < piece.last; ++section)
        bytes[section] += change;
    }
  }
  budget.charge(20 + instance.items[item].getWidth() / 2);
}

std::optional<Separation> State::findCollision(Index item, Index other) const {
  int64_t distance = floors[other] - floors[item];
  auto collides = [&](Separation separation) {
    return distance < separation.otherAbove &&
           -distance < separation.firstAbove;
  };
  Separation whole{instance.items[item].size, instance.items[other].size};
  if (!collides(whole))
    return std::nullopt;
  if (!instance.hasWindows ||
      std::ranges::binary_search(instance.partners[item], other))
    return whole;
  std::span<const Piece> mine = instance.pieces[item];
  std::span<const Piece> theirs = instance.pieces[other];
  budget.charge(4 * (mine.size() + theirs.size()));
  for (auto a = mine.begin(), b = theirs.begin();
       a != mine.end() && b != theirs.end(); a->last < b->last ? ++a : ++b) {
    Separation separation{a->end - b->begin, b->end - a->begin};
    if (a->first < b->last && b->first < a->last && collides(separation))
      return separation;
  }
  return std::nullopt;
}

void State::place(Index item) {
  trail.push_back({Change::Placed, item, floors[item]});
  setPlaced(item, true);
  size_t before = trail.size();
  uint64_t top = floors[item] + instance.items[item].size;
  std::span<const uint64_t> openFloors = getOpenFloors();
  // Solid items are placed from the bottom up. Those with windows can hook into
  // each other, so that one may have to move a neighbour that is placed.
  bool mayMovePlaced = instance.hasWindows;
  for (Index other : graph.neighbours[item])
    if (openFloors[other] < top || mayMovePlaced)
      if (std::optional<Separation> separation = findCollision(item, other))
        raise(other, floors[item] + separation->otherAbove, Change::Pushed);
  budget.charge(graph.neighbours[item].size() + 20 * (trail.size() - before));
}

void State::raise(Index item, int64_t floor, Change::Cause cause) {
  if (open[item] == kPlaced) {
    trail.push_back({Change::Lifted, item, floors[item]});
    setPlaced(item, false);
  }
  trail.push_back({cause, item, floors[item]});
  if (instance.items[item].step != instance.unit)
    floor = instance.items[item].alignUp(floor);
  setOpen(item, floors[item] = floor);
}

Change State::undo() {
  Change change = trail.back();
  trail.pop_back();
  setOpen(change.item, floors[change.item] = change.oldFloor);
  if (change.cause == Change::Placed || change.cause == Change::Lifted)
    setPlaced(change.item, change.cause == Change::Lifted);
  return change;
}

/// Items that hold `bytes` are too many only if they all start above
/// `ceiling - bytes`. Leaving out those that do not makes the set smaller and
/// that threshold higher, until the set is stable or the threshold is too high.
bool State::isOverloaded(const Clique &clique, int64_t bytes, int64_t highest,
                         Conflict &conflict) {
  size_t count = clique.items.size();
  int64_t ceiling = clique.ceiling;
  bool isCeilingExact = false;
  int64_t threshold = 0;
  while ((threshold = std::max(threshold, ceiling - bytes + 1)) <= highest) {
    budget.charge(8 + count);
    int64_t above = 0;
    for (size_t at = 0; at < count; ++at)
      above += clique.bytes[at] & -int64_t(open[clique.items[at]] >= threshold);
    if (above == 0)
      return false;
    if (std::exchange(bytes, above) != above)
      continue;
    if (isCeilingExact) {
      for (Index item : clique.items)
        if (open[item] >= threshold)
          conflict.require(item, ceiling - bytes + 1);
      return true;
    }
    // The highest item's padding may reach above the clique's ceiling.
    isCeilingExact = true;
    for (Index item : clique.items)
      if (open[item] >= threshold)
        ceiling = std::max(ceiling, graph.ceilings[item]);
  }
  return false;
}

std::optional<Index> State::findOverload(Index first, Index last,
                                         int64_t highest, Conflict &conflict) {
  for (size_t tier = 0; tier < unplaced.size(); tier += instance.sectionCount) {
    budget.charge(last - first);
    int64_t room = graph.cliques[tier].ceiling - highest;
    for (Index section = first; section < last; ++section)
      if (int64_t bytes = unplaced[tier + section];
          bytes > room &&
          isOverloaded(graph.cliques[tier + section], bytes, highest, conflict))
        return section;
  }
  return std::nullopt;
}
