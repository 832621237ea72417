//===- StateTreeTest.cpp - Shared states against plain copies ---===//

#include "Verify/StateTree.h"

#include <gtest/gtest.h>
#include <random>

using namespace memplan;

static constexpr uint32_t kShown = 1, kHidden = 2;

static void compareWithCopies(unsigned size, std::mt19937 &random) {
  std::vector<RankedRange> ranges(size);
  for (unsigned rank = 0; rank < size; ++rank)
    ranges[rank] = {rank, std::min<unsigned>(rank + 1 + random() % 4, size)};
  StateTree tree(ranges, kShown, kHidden);
  std::vector<std::pair<State, std::vector<uint32_t>>> states = {
      {State(), std::vector<uint32_t>(size)}};

  for (int step = 0; step < 2000; ++step) {
    auto [state, flags] = states[random() % states.size()];
    if (random() % 4 != 0) {
      unsigned cell = random() % size;
      state = tree.set(state, cell, {flags[cell] = random() % 8});
    } else {
      const auto &[other, otherFlags] = states[random() % states.size()];
      std::vector<uint32_t> before = flags;
      for (unsigned cell = 0; cell < size; ++cell)
        flags[cell] |= otherFlags[cell];
      State joined = tree.join(state, other);
      // Propagation stops only if a join that adds nothing changes nothing.
      ASSERT_EQ(joined == state, flags == before);
      state = joined;
    }
    RankedRange query = ranges[random() % size];
    llvm::SmallVector<unsigned> expected;
    for (unsigned cell = 0; cell < size; ++cell) {
      ASSERT_EQ(tree.get(state, cell).flags, flags[cell]);
      if ((flags[cell] & (kShown | kHidden)) == kShown &&
          query.overlaps(ranges[cell]))
        expected.push_back(cell);
    }
    ASSERT_EQ(tree.find(state, query), expected);
    states.emplace_back(state, flags);
  }
}

TEST(StateTree, BehavesAsPlainCopiesDo) {
  std::mt19937 random(3);
  for (unsigned size : {1, 2, 3, 8, 13, 33})
    compareWithCopies(size, random);
}
