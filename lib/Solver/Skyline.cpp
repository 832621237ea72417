//===- Skyline.cpp - Fill the valleys of a rising skyline -----------------===//

#include "Solver/Skyline.h"

#include <tuple>

using namespace memplan;
using namespace memplan::solver;

static Index getRoot(Index begin, Index end) { return (begin + end) / 2; }

/// Puts items in the order of a k-d tree's nodes.
static void arrangeAsTree(const Instance &instance, std::span<Index> items,
                          bool splitByFirst) {
  if (items.size() < 2)
    return;
  size_t root = items.size() / 2;
  std::ranges::nth_element(items, items.begin() + root, {}, [&](Index index) {
    const Item &item = instance.items[index];
    return splitByFirst ? std::tuple(item.first, item.last, index)
                        : std::tuple(item.last, item.first, index);
  });
  arrangeAsTree(instance, items.first(root), !splitByFirst);
  arrangeAsTree(instance, items.subspan(root + 1), !splitByFirst);
}

Skyline::Skyline(const Instance &instance)
    : instance(instance), nodes(instance.size()), nodeOf(instance.size()) {
  std::vector<Index> items(instance.size());
  std::iota(items.begin(), items.end(), 0);
  arrangeAsTree(instance, items, true);
  for (Index node = 0; node < instance.size(); ++node)
    nodeOf[items[node]] = node;
}

void Skyline::summarize(Index begin, Index end) {
  Index root = getRoot(begin, end);
  Node &node = nodes[root];
  bool isPlaced = node.rank == instance.size();
  node.bestRank = node.rank;
  node.latestFirst = isPlaced ? -1 : node.first;
  node.earliestLast = isPlaced ? instance.sectionCount + 1 : node.last;
  auto include = [&](const Node &child) {
    node.bestRank = std::min(node.bestRank, child.bestRank);
    node.latestFirst = std::max(node.latestFirst, child.latestFirst);
    node.earliestLast = std::min(node.earliestLast, child.earliestLast);
  };
  if (begin < root)
    include(nodes[getRoot(begin, root)]);
  if (root + 1 < end)
    include(nodes[getRoot(root + 1, end)]);
  ++visits;
}

void Skyline::summarizeAll(Index begin, Index end) {
  if (begin == end)
    return;
  summarizeAll(begin, getRoot(begin, end));
  summarizeAll(getRoot(begin, end) + 1, end);
  summarize(begin, end);
}

void Skyline::remove(Index begin, Index end, Index node) {
  Index root = getRoot(begin, end);
  if (node == root)
    nodes[node].rank = instance.size();
  else if (node < root)
    remove(begin, root, node);
  else
    remove(root + 1, end, node);
  summarize(begin, end);
}

/// The least of `best` and the ranks of the items that fit in the valley.
Index Skyline::findBest(Index begin, Index end, const Ledge &valley,
                        Index best) {
  if (begin == end)
    return best;
  ++visits;
  Index root = getRoot(begin, end);
  const Node &node = nodes[root];
  if (node.bestRank >= best || node.latestFirst < valley.first ||
      node.earliestLast > valley.last)
    return best;
  if (node.first >= valley.first && node.last <= valley.last)
    best = std::min(best, node.rank);
  if (root + 1 < end && nodes[getRoot(root + 1, end)].bestRank == node.bestRank)
    return findBest(begin, root, valley, findBest(root + 1, end, valley, best));
  return findBest(root + 1, end, valley, findBest(begin, root, valley, best));
}

std::vector<int64_t> Skyline::place(std::span<const Index> order,
                                    Budget &budget) {
  Index count = instance.size();
  for (Index rank = 0; rank < count; ++rank) {
    const Item &item = instance.items[order[rank]];
    nodes[nodeOf[order[rank]]] = {item.first, item.last, rank};
  }
  visits = 0;
  summarizeAll(0, count);

  // The skyline is `left`, `here` and `right`; both stacks end beside `here`.
  std::vector<Ledge> left, right;
  Ledge here{0, instance.sectionCount, 0};
  auto getWall = [](const std::vector<Ledge> &side) {
    return side.empty() ? kMaxBytes : side.back().height;
  };
  auto stepDown = [&](std::vector<Ledge> &toward, std::vector<Ledge> &behind) {
    if (toward.empty() || getWall(toward) > here.height)
      return false;
    Ledge next = toward.back();
    toward.pop_back();
    if (next.height == here.height)
      next = {std::min(next.first, here.first), std::max(next.last, here.last),
              here.height};
    else
      behind.push_back(here);
    here = next;
    return true;
  };

  std::vector<int64_t> offsets(count);
  for (Index placed = 0; placed < count;) {
    if (stepDown(left, right) || stepDown(right, left))
      continue;
    Index rank = findBest(0, count, here, count);
    if (rank == count) {
      here.height = std::min(getWall(left), getWall(right));
      continue;
    }
    const Item &item = instance.items[order[rank]];
    int64_t offset = offsets[order[rank]] = item.alignUp(here.height);
    remove(0, count, nodeOf[order[rank]]);
    ++placed;
    if (here.first < item.first)
      left.push_back({here.first, item.first, here.height});
    if (item.last < here.last)
      right.push_back({item.last, here.last, here.height});
    here = {item.first, item.last, addBytes(offset, item.size)};
  }
  budget.charge(8 * visits);
  return offsets;
}
