//===- Search.cpp - An exact search for a plan within a target ------------===//
//
// The search learns from its conflicts, as SAT solvers do. All that it knows of
// an item is its floor, the lowest offset that it may still have.
//
// 1. Decide: place an item at its floor, and push its neighbours above it.
// 2. Check: the unplaced items of each section must fit between their floors
//    and the target. Those that do not are a nogood: "a >= 40, b >= 40 and
//    c >= 40 cannot all hold", with floors as low as will still fail.
// 3. Learn: undo decisions until one has pushed some items of the nogood over
//    their floors in it. Those between had no part in the failure. One of the
//    pushed items has to go beneath the placed one, so that one rises:
//
//        +---+ +-----+              +---------+
//        | a | |  b  |              |    x    |
//        +---+-+-----+     =>       +---+-----+
//         |    x    |               | a |  x >= min(end of a, end of b)
//        -+---------+-             -+---+-------
//
//    If a later conflict needs that rise, the nogood stands in for it.
// 4. Restart now and then with other preferences, and keep the nogoods.
//
// Alignments, fixed offsets and end limits only say which floors an item may
// have, and gaps and partners which items collide, so all share this search.
//
//===----------------------------------------------------------------------===//

#include "Solver/Search.h"
#include "Solver/Chooser.h"

#include <bit>

using namespace memplan;
using namespace memplan::solver;

/// Conflicts without a new deepest plan that a restart waits for, at least.
static constexpr int64_t kRestartConflicts = 60;
/// Decisions that a restart undoes, at least.
static constexpr int64_t kRestartDepth = 150;
static constexpr Index kLongInstance = 3'000;

namespace {
/// An item that may have to go beneath the one that was refuted.
struct Blocker {
  Index item;
  /// How far above the blocker the refuted item then starts.
  int64_t distance;
};

/// Why an item rose: from `floor` up, it makes the nogood hold unless it is
/// above one of the blockers.
struct Refutation {
  SharedNogood nogood;
  int64_t floor;
  std::vector<Blocker> blockers;
};

class Search {
public:
  Search(const Instance &instance, const Query &query, Budget &budget)
      : instance(instance), query(query), budget(budget),
        graph(instance, query.target), state(instance, graph, budget),
        chooser(instance, graph, query.attempt, budget), conflict(instance),
        nogoods(instance.size()) {}

  Outcome run();

private:
  bool checkCeiling(Index item);
  bool checkSections(Index first, Index last, int64_t highest);
  bool checkRoot();
  bool checkChanges(size_t firstChange);

  Status descend(int64_t patience);
  bool recover();
  std::optional<Index> backjump();
  void explainRise(Index item);
  bool sinkIfDominant(Index item);
  void refute(Index item);
  void restart(int64_t placedCount);
  bool isHopeless(Index milestone) const;

  const Instance &instance;
  const Query &query;
  Budget &budget;
  Graph graph;
  State state;
  Chooser chooser;
  Conflict conflict;
  /// The conflict again, while it is exactly a stored nogood.
  SharedNogood storedConflict;
  /// The items of the conflict that the last undone decision had pushed.
  std::vector<Index> pushed;
  NogoodStore nogoods;
  /// One for each `Refuted` change on the trail.
  std::vector<Refutation> refutations;
  int64_t conflictCount = 0;
};
} // namespace

//===----------------------------------------------------------------------===//
// Checks, each of which fills the conflict and returns false on finding one
//===----------------------------------------------------------------------===//

bool Search::checkCeiling(Index item) {
  int64_t latest = graph.ceilings[item] - instance.items[item].size;
  if (state.getFloors()[item] <= latest)
    return true;
  conflict.require(item, latest + 1);
  return false;
}

bool Search::checkSections(Index first, Index last, int64_t highest) {
  std::optional<Index> section =
      state.findOverload(first, last, highest, conflict);
  if (section)
    chooser.blame(*section);
  return !section;
}

bool Search::checkRoot() {
  for (Index item = 0; item < instance.size(); ++item)
    if (!checkCeiling(item))
      return false;
  return checkSections(0, instance.sectionCount, query.target);
}

bool Search::checkChanges(size_t firstChange) {
  Index first = instance.sectionCount, last = 0;
  int64_t highest = 0;
  for (const Change &change : state.getTrail().subspan(firstChange)) {
    if (change.cause == Change::Lifted)
      chooser.rewind();
    if (change.cause != Change::Pushed && change.cause != Change::Refuted)
      continue;
    if (!checkCeiling(change.item))
      return false;
    storedConflict =
        nogoods.findViolated(change.item, state.getFloors(), budget);
    if (storedConflict) {
      for (auto [item, floor] : *storedConflict)
        conflict.require(item, floor);
      return false;
    }
    first = std::min(first, instance.items[change.item].first);
    last = std::max(last, instance.items[change.item].last);
    highest = std::max(highest, state.getFloors()[change.item]);
  }
  return first >= last || checkSections(first, last, highest);
}

//===----------------------------------------------------------------------===//
// Learning
//===----------------------------------------------------------------------===//

/// Replaces the conflict's literal on an item by the reason that the item rose.
void Search::explainRise(Index item) {
  const Refutation &reason = refutations.back();
  int64_t needed = conflict.getFloor(item);
  conflict.replace(item, reason.floor);
  // The blockers are in the nogood's order.
  auto blocker = reason.blockers.begin();
  for (auto [other, floor] : *reason.nogood) {
    if (blocker != reason.blockers.end() && blocker->item == other)
      floor = needed - (blocker++)->distance;
    conflict.require(other, floor);
  }
  storedConflict.reset();
  budget.charge(4 * reason.nogood->size());
}

/// An item that meets every item of the conflict might as well be beneath them
/// all: in any plan, those that are beneath it could swap places with it. So it
/// has no alternative worth trying, and joins the conflict instead.
bool Search::sinkIfDominant(Index item) {
  std::span<const Index> neighbours = graph.neighbours[item];
  size_t count = conflict.getItems().size();
  if (!query.techniques.dominance || instance.hasWindows ||
      conflict.contains(item) || neighbours.size() < count)
    return false;
  int64_t size = instance.items[item].size;
  auto canSwap = [&](Index other) {
    int64_t step = instance.items[other].step;
    return conflict.contains(other) &&
           graph.ceilings[other] >= graph.ceilings[item] &&
           (step == instance.unit || size % step == 0);
  };
  budget.charge(2 * neighbours.size());
  if (size_t(std::ranges::count_if(neighbours, canSwap)) != count)
    return false;
  for (Index other : pushed) {
    int64_t floor = conflict.getFloor(other) - size;
    conflict.replace(other, floor);
    conflict.require(item, floor);
  }
  storedConflict.reset();
  return true;
}

/// Undoes changes up to the last decision that had a part in the conflict, and
/// returns its item. If there is none, the conflict holds from the start.
std::optional<Index> Search::backjump() {
  pushed.clear();
  while (!state.getTrail().empty()) {
    Change change = state.undo();
    bool isNeeded = conflict.getFloor(change.item) > change.oldFloor;
    if (change.cause == Change::Pushed && isNeeded) {
      pushed.push_back(change.item);
    } else if (change.cause == Change::Refuted) {
      if (isNeeded)
        explainRise(change.item);
      refutations.pop_back();
    } else if (change.cause == Change::Placed && !pushed.empty()) {
      if (!sinkIfDominant(change.item))
        return change.item;
      pushed.clear();
    }
  }
  return std::nullopt;
}

/// Stores the conflict, and raises the item above the lowest of its blockers.
void Search::refute(Index item) {
  std::span<const int64_t> floors = state.getFloors();
  size_t length = conflict.getItems().size();
  budget.charge(150 + (storedConflict ? 10 : 40) * length);
  Refutation reason{storedConflict ? storedConflict
                                   : nogoods.add(conflict.toNogood(), floors)};
  conflict.clear();
  storedConflict.reset();
  reason.blockers.reserve(pushed.size());
  int64_t lowest = kMaxBytes;
  for (auto [other, floor] : *reason.nogood) {
    if (floor <= floors[other])
      continue;
    Separation separation = *state.findCollision(item, other);
    reason.blockers.push_back({other, separation.firstAbove});
    lowest = std::min(lowest, floors[other] + separation.firstAbove);
    reason.floor = std::max(reason.floor, floor - separation.otherAbove);
  }
  refutations.push_back(std::move(reason));
  state.raise(item, lowest, Change::Refuted);
}

/// Learns from conflicts until none is left. Returns false if one is final.
bool Search::recover() {
  chooser.rewind();
  while (std::optional<Index> item = backjump()) {
    ++conflictCount;
    size_t firstChange = state.getTrail().size();
    refute(*item);
    if (checkChanges(firstChange))
      return true;
  }
  return false;
}

//===----------------------------------------------------------------------===//
// Deciding and restarting
//===----------------------------------------------------------------------===//

/// Searches until `patience` conflicts in a row bring no deeper plan.
Status Search::descend(int64_t patience) {
  Index deepest = -1;
  int64_t deadline = 0;
  while (state.getPlacedCount() < instance.size()) {
    if (state.getPlacedCount() > deepest) {
      deepest = state.getPlacedCount();
      deadline = conflictCount + patience;
    }
    if (conflictCount >= deadline || budget.isExhausted())
      return Status::EffortExhausted;
    size_t firstChange = state.getTrail().size();
    state.place(chooser.choose(state));
    if (!checkChanges(firstChange) && !recover())
      return Status::Infeasible;
  }
  return Status::Solved;
}

/// Undoes decisions until at most `placedCount` are left.
void Search::restart(int64_t placedCount) {
  while (state.getPlacedCount() > placedCount && !state.getTrail().empty())
    if (state.undo().cause == Change::Refuted)
      refutations.pop_back();
  chooser.reorder();
}

/// A long instance is placed at a steady pace or not at all, so one that is far
/// behind had better leave its budget to an easier target.
bool Search::isHopeless(Index milestone) const {
  int64_t expected = budget.getLimit() / instance.size() * milestone;
  return instance.size() >= kLongInstance &&
         budget.getSpent() > budget.getLimit() / 4 + 2 * expected;
}

/// Luby's sequence 1 1 2 1 1 2 4 ..., which spends equal effort on each length.
static int64_t getLuby(uint64_t position) {
  while (!std::has_single_bit(position + 1))
    position -= std::bit_floor(position) - 1;
  return std::bit_floor(position);
}

Outcome Search::run() {
  Status status = checkRoot() ? descend(kRestartConflicts) : Status::Infeasible;
  // Restarts reach further back only while the search stays stuck, so that one
  // hard spot of a long problem does not undo all the others.
  Index milestone = 0;
  for (uint64_t round = 2;
       status == Status::EffortExhausted && !budget.isExhausted(); ++round) {
    Index depth = state.getPlacedCount();
    if (depth > milestone + kRestartDepth) {
      milestone = depth;
      round = 1;
    }
    if (isHopeless(milestone))
      break;
    restart(std::min(milestone, depth) - kRestartDepth * getLuby(round));
    status = descend(kRestartConflicts * getLuby(round));
  }
  Outcome outcome{status};
  if (status == Status::Solved)
    outcome.offsets.assign(state.getFloors().begin(), state.getFloors().end());
  outcome.core.assign(conflict.getItems().begin(), conflict.getItems().end());
  return outcome;
}

Outcome solver::search(const Instance &instance, const Query &query,
                       Budget &budget) {
  return Search(instance, query, budget).run();
}
