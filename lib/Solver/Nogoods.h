//===- Nogoods.h - What the search learns from dead ends --------*- C++ -*-===//

#ifndef MEMPLAN_SOLVER_NOGOODS_H
#define MEMPLAN_SOLVER_NOGOODS_H

#include "Solver/Budget.h"
#include "Solver/Instance.h"

#include <memory>

namespace memplan::solver {

/// The statement that `item` starts at or above `floor`.
struct Literal {
  Index item;
  int64_t floor;
};

/// Literals whose items cannot all be placed while they all hold, even with
/// every other item taken away.
using Nogood = std::vector<Literal>;

/// A nogood that is being derived, with one literal for each of its items.
class Conflict {
public:
  explicit Conflict(const Instance &instance)
      : instance(instance), floors(instance.size(), kAbsent) {}

  /// Adds an item, or strengthens its literal.
  void require(Index item, int64_t floor) {
    if (!contains(item))
      items.push_back(item);
    floors[item] = std::max(floors[item], weaken(item, floor));
  }
  /// Changes the literal of an item that is present.
  void replace(Index item, int64_t floor) {
    floors[item] = weaken(item, floor);
  }

  bool contains(Index item) const { return floors[item] != kAbsent; }
  /// Negative for an item that is absent.
  int64_t getFloor(Index item) const { return floors[item]; }
  std::span<const Index> getItems() const { return items; }

  Nogood toNogood() const;
  void clear();

private:
  static constexpr int64_t kAbsent = -1;

  /// The lowest floor that leaves the item the same aligned offsets.
  int64_t weaken(Index index, int64_t floor) const {
    const Item &item = instance.items[index];
    if (floor <= item.release)
      return 0;
    return item.step == instance.unit ? floor
                                      : item.alignUp(floor) - item.step + 1;
  }

  const Instance &instance;
  std::vector<int64_t> floors;
  std::vector<Index> items;
};

/// A reason on the trail may outlive the store's interest in its nogood.
using SharedNogood = std::shared_ptr<const Nogood>;

/// The most recently learned nogoods. Each watches one literal that does not
/// hold, so it costs nothing until that one does.
class NogoodStore {
public:
  explicit NogoodStore(Index itemCount) : watches(itemCount) {}

  /// The nogood must not hold under `floors`.
  SharedNogood add(Nogood nogood, std::span<const int64_t> floors);

  /// A nogood that has come to hold because `item` has risen, or null.
  SharedNogood findViolated(Index item, std::span<const int64_t> floors,
                            Budget &budget);

private:
  struct Watch {
    Index nogood;
    int64_t floor;
  };

  /// Returns false if every literal holds.
  bool watch(Index number, std::span<const int64_t> floors);
  void insert(SharedNogood nogood, std::span<const int64_t> floors);

  std::vector<SharedNogood> nogoods;
  std::vector<std::vector<Watch>> watches;
  size_t literalCount = 0;
  int64_t steps = 0;
};

} // namespace memplan::solver

#endif // MEMPLAN_SOLVER_NOGOODS_H
