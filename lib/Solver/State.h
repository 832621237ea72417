//===- State.h - A partial plan that can be undone --------------*- C++ -*-===//

#ifndef MEMPLAN_SOLVER_STATE_H
#define MEMPLAN_SOLVER_STATE_H

#include "Solver/Graph.h"
#include "Solver/Nogoods.h"

namespace memplan::solver {

/// How two items that collide can be parted.
struct Separation {
  /// The other item starts at least this far above the first,
  int64_t otherAbove;
  /// or the first at least this far above the other.
  int64_t firstAbove;
};

/// An entry of the trail.
struct Change {
  enum Cause : uint8_t {
    /// The item was placed at its floor.
    Placed,
    /// Its floor rose to clear the item that was placed last.
    Pushed,
    /// Its floor rose because placing it there led to a dead end.
    Refuted,
    /// It was placed, and is about to be pushed.
    Lifted,
  };

  Cause cause;
  Index item;
  int64_t oldFloor;
};

/// A floor for each item: the lowest offset that it may still have. An item is
/// placed once it has been cleared of its neighbours at that offset.
class State {
public:
  State(const Instance &instance, const Graph &graph, Budget &budget);

  /// Places an item, and pushes those that it collides with above it.
  void place(Index item);
  /// Raises an item's floor to the first aligned offset from `floor` on.
  void raise(Index item, int64_t floor, Change::Cause cause);
  /// Takes back the last change, and returns it.
  Change undo();

  /// Looks in the sections `first` to `last` for unplaced items that cannot fit
  /// between their lowest floor, which is at most `highest`, and their highest
  /// ceiling. It adds them to `conflict` and returns their section.
  std::optional<Index> findOverload(Index first, Index last, int64_t highest,
                                    Conflict &conflict);

  /// Whether two neighbours collide at their floors.
  std::optional<Separation> findCollision(Index item, Index other) const;

  /// The range of sections whose items may have changed since last asked.
  std::pair<Index, Index> takeTouched() {
    return std::exchange(touched, {instance.sectionCount, 0});
  }

  std::span<const Change> getTrail() const { return trail; }
  std::span<const int64_t> getFloors() const { return floors; }
  /// Like the floors, but above every one of them for a placed item.
  std::span<const uint64_t> getOpenFloors() const {
    return {reinterpret_cast<const uint64_t *>(open.data()), open.size()};
  }
  Index getPlacedCount() const { return placedCount; }
  /// The bytes of a section that are not placed.
  int64_t getUnplaced(Index section) const { return unplaced[section]; }

private:
  static constexpr int64_t kPlaced = -1;

  void setOpen(Index item, int64_t floor);
  void setPlaced(Index item, bool isPlaced);
  bool isOverloaded(const Clique &clique, int64_t bytes, int64_t highest,
                    Conflict &conflict);

  const Instance &instance;
  const Graph &graph;
  Budget &budget;
  std::vector<int64_t> floors;
  /// The floors again, with `kPlaced` for placed items, so that the inner loops
  /// need one comparison.
  std::vector<int64_t> open;
  /// For each clique.
  std::vector<int64_t> unplaced;
  std::vector<Change> trail;
  Index placedCount = 0;
  std::pair<Index, Index> touched = {0, instance.sectionCount};
};

} // namespace memplan::solver

#endif // MEMPLAN_SOLVER_STATE_H
