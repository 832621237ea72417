//===- FirstFit.cpp - Put each item in the lowest hole --------------------===//
//
// The conflict graph can have hundreds of millions of edges, so it is never
// built. A segment tree over the sections holds the occupied bytes as merged
// extents, and an item is checked against a logarithmic number of its nodes.
//
// Where the extents do not merge, looking for holes takes quadratic time. Past
// an allowance of steps, the remaining items go on top instead.
//
//===----------------------------------------------------------------------===//

#include "Solver/FirstFit.h"

#include <bit>

using namespace memplan;
using namespace memplan::solver;

static constexpr int64_t kFreeSteps = 100'000'000;
static constexpr int64_t kStepsPerItem = 1'000;

namespace {
struct Extent {
  int64_t begin, end;
};

/// In rising order, and never touching.
using Extents = std::vector<Extent>;

/// Extents that the bytes `begin` to `end` of an item must stay clear of.
struct Obstacles {
  std::span<const Extent> ahead;
  int64_t begin, end;
};

class FirstFit {
public:
  explicit FirstFit(const Instance &instance)
      : instance(instance),
        leafCount(std::bit_ceil<uint32_t>(instance.sectionCount)),
        nodes(2 * leafCount), offsets(instance.size(), -1) {
    for (const Piece &piece : instance.pieces.getAll())
      widest = std::max(widest, piece.last - piece.first);
  }

  void place(Index index, int64_t floor);

  std::vector<int64_t> takeOffsets() { return std::move(offsets); }
  int64_t getSteps() const { return steps; }

private:
  struct Node {
    /// Of the pieces that span this node but not its parent.
    Extents own;
    /// Of the pieces that this node or one below it owns.
    Extents below;
  };

  template <typename Visit>
  void visitNodes(const Piece &piece, Visit visit);
  void insert(Extents &extents, Extent extent);
  void collectObstacles(Index index);
  int64_t findHole(const Item &item, int64_t offset);
  int64_t findTop(const Item &item, int64_t offset) const;

  const Instance &instance;
  Index leafCount;
  /// No piece spans a node wider than this, so those nodes stay empty.
  Index widest = 0;
  std::vector<Node> nodes;
  std::vector<int64_t> offsets;
  std::vector<Obstacles> obstacles;
  Extents partnerExtents;
  int64_t steps = 0;
  int64_t allowance = kFreeSteps;
  bool isStacking = false;
};
} // namespace

/// Visits the largest nodes that the piece spans, and then those above them.
template <typename Visit>
void FirstFit::visitNodes(const Piece &piece, Visit visit) {
  Index first = piece.first + leafCount, last = piece.last + leafCount;
  for (Index left = first, right = last; left < right; left /= 2, right /= 2) {
    if (left % 2)
      visit(nodes[left++], true);
    if (right % 2)
      visit(nodes[--right], true);
  }
  for (int level = 1; widest >> level; ++level) {
    Index left = first >> level, right = (last - 1) >> level;
    bool cutsLeft = left << level != first;
    bool cutsRight = (right + 1) << level != last;
    if (cutsLeft)
      visit(nodes[left], false);
    if (cutsRight && !(cutsLeft && left == right))
      visit(nodes[right], false);
  }
}

void FirstFit::insert(Extents &extents, Extent extent) {
  auto first =
      std::ranges::lower_bound(extents, extent.begin, {}, &Extent::end);
  auto last = first;
  for (; last != extents.end() && last->begin <= extent.end; ++last)
    extent = {std::min(extent.begin, last->begin),
              std::max(extent.end, last->end)};
  steps += 5 + (last - first == 1 ? 0 : (extents.end() - last) / 4);
  if (first == last) {
    extents.insert(first, extent);
    return;
  }
  *first = extent;
  extents.erase(first + 1, last);
}

void FirstFit::collectObstacles(Index index) {
  obstacles.clear();
  for (const Piece &piece : instance.pieces[index]) {
    visitNodes(piece, [&](const Node &node, bool isSpanned) {
      const Extents &extents = isSpanned ? node.below : node.own;
      if (!extents.empty())
        obstacles.push_back({extents, piece.begin, piece.end});
    });
  }
  partnerExtents.clear();
  for (Index partner : instance.partners[index])
    if (int64_t offset = offsets[partner]; offset >= 0)
      insert(partnerExtents,
             {offset, addBytes(offset, instance.items[partner].size)});
  if (!partnerExtents.empty())
    obstacles.push_back({partnerExtents, 0, instance.items[index].size});
}

int64_t FirstFit::findHole(const Item &item, int64_t offset) {
  bool needsAligning = item.step != instance.unit;
  for (int64_t before = -1; before != offset;) {
    before = offset;
    steps += obstacles.size();
    for (auto &[ahead, begin, end] : obstacles) {
      while (!ahead.empty() && ahead.front().begin - end < offset) {
        if (int64_t above = ahead.front().end - begin; above > offset)
          offset = needsAligning ? item.alignUp(above) : above;
        ahead = ahead.subspan(1);
        ++steps;
      }
    }
  }
  return offset;
}

int64_t FirstFit::findTop(const Item &item, int64_t offset) const {
  for (const Obstacles &list : obstacles)
    offset = std::max(offset, list.ahead.back().end - list.begin);
  return item.alignUp(offset);
}

void FirstFit::place(Index index, int64_t floor) {
  const Item &item = instance.items[index];
  allowance += kStepsPerItem;
  isStacking |= steps > allowance;
  collectObstacles(index);
  floor = item.alignUp(floor);
  int64_t offset = isStacking ? findTop(item, floor) : findHole(item, floor);
  offsets[index] = offset;
  for (const Piece &piece : instance.pieces[index]) {
    // Giving up the holes beneath an item keeps the lists short.
    Extent extent{isStacking ? 0 : addBytes(offset, piece.begin),
                  addBytes(offset, piece.end)};
    visitNodes(piece, [&](Node &node, bool isSpanned) {
      insert(node.below, extent);
      if (isSpanned)
        insert(node.own, extent);
    });
  }
}

std::vector<int64_t> solver::placeFirstFit(const Instance &instance,
                                           std::span<const Index> order,
                                           Budget &budget,
                                           std::span<const int64_t> floors) {
  FirstFit placer(instance);
  for (Index item : order)
    placer.place(item, floors.empty() ? 0 : floors[item]);
  budget.charge(4 * placer.getSteps());
  return placer.takeOffsets();
}
