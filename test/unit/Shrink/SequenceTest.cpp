//===- SequenceTest.cpp - The search, against an exhaustive one -----------===//

#include "Transforms/Shrink/Sequence.h"

#include <gtest/gtest.h>

#include <map>
#include <optional>
#include <queue>
#include <random>

using namespace memplan::shrink;

/// A forward pass, and a backward pass that reads its values.
static std::vector<Node> makeGraph(unsigned seed) {
  std::mt19937 random(seed);
  int layers = 4 + static_cast<int>(random() % 3);
  std::vector<Node> nodes(size_t{2} * layers);
  for (int id = 0; id < 2 * layers; ++id) {
    Node &node = nodes[id];
    node.bytes = 1 + static_cast<int64_t>(random() % 9);
    node.time = 1 + static_cast<double>(random() % 9);
    node.isRepeatable = id < layers;
    if (id > 0)
      node.inputs.push_back(id - 1);
    if (id > layers)
      node.inputs.push_back(2 * layers - 1 - id);
    else if (id > 1 && random() % 3 == 0)
      node.inputs.push_back(id - 2);
  }
  return nodes;
}

/// The least time of any sequence within `goal`, by shortest paths over the
/// next fixed node and the set of values that are held.
static std::optional<double> findOptimum(const std::vector<Node> &nodes,
                                         int64_t goal) {
  using State = std::pair<size_t, unsigned>;
  std::priority_queue<std::pair<double, State>> open;
  std::map<State, bool> done;
  for (open.push({0, {nodes.size() / 2, 0}}); !open.empty();) {
    auto [negated, state] = open.top();
    auto [next, held] = state;
    open.pop();
    if (next == nodes.size())
      return -negated;
    if (std::exchange(done[state], true))
      continue;
    int64_t bytes = 0;
    for (size_t id = 0; id < nodes.size(); ++id)
      bytes += (held >> id & 1) * nodes[id].bytes;
    for (size_t id = 0; id < nodes.size(); ++id) {
      const Node &node = nodes[id];
      if (held >> id & 1)
        open.push({negated, {next, held ^ 1U << id}});
      else if ((node.isRepeatable || id == next) &&
               bytes + node.bytes <= goal &&
               std::ranges::all_of(node.inputs,
                                   [&](int it) { return held >> it & 1; }))
        open.push(
            {negated - node.time, {next + (id == next), held | 1U << id}});
    }
  }
  return std::nullopt;
}

TEST(Sequence, IsNearTheOptimumAtEveryCapacity) {
  int repeating = 0;
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::vector<Node> nodes = makeGraph(seed);
    double once = 0;
    for (const Node &node : nodes)
      once += node.time;
    for (int64_t goal = 2; goal < 60; ++goal) {
      std::optional<double> best = findOptimum(nodes, goal);
      if (!best)
        continue;
      Sequence found = findSequences(nodes, {.goal = goal, .time = 1e9}).back();
      EXPECT_LE(found.peak, goal) << "seed " << seed;
      EXPECT_LE(found.time, 1.05 * (*best - once))
          << "seed " << seed << ", goal " << goal;
      repeating += *best > once;
    }
  }
  EXPECT_GT(repeating, 100);
}

TEST(Sequence, RunsNoNodeAfterItsInputHasChanged) {
  std::vector<Node> nodes = {{.bytes = 8, .time = 1, .isRepeatable = true},
                             {.inputs = {0}, .time = 1},
                             {.bytes = 8, .time = 1},
                             {.inputs = {0}, .time = 1}};
  EXPECT_EQ(findSequences(nodes, {.time = 9}).back().peak, 8);
  nodes[0].latest = 1;
  EXPECT_EQ(findSequences(nodes, {.time = 9}).back().peak, 16);
}
