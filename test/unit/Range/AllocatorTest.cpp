//===- AllocatorTest.cpp - The transactional allocator --------------------===//

#include "memplan/Range/Allocator.h"

#include <gtest/gtest.h>
#include <random>

using namespace memplan;

TEST(Allocator, IsUnchangedByEveryRefusalAndNeverOverlaps) {
  std::mt19937 random(2);
  int refusals = 0;
  for (int64_t granule = 1; granule <= 12; ++granule) {
    Allocator allocator({{.maxAddress = 450}, granule, 7 * granule, 400});
    std::vector<Range> held;
    for (int step = 0; step < 2000; ++step) {
      if (!held.empty() && random() % 3 == 0) {
        std::swap(held[random() % held.size()], held.back());
        ASSERT_TRUE(allocator.release(held.back()));
        held.pop_back();
        continue;
      }
      Allocator before = allocator;
      RangeResult result = allocator.allocate(
          {int64_t(random() % 90) - 2, int64_t(random() % 9)});
      if (!result) {
        ++refusals;
        ASSERT_EQ(allocator, before);
        continue;
      }
      for (const Range &other : held)
        ASSERT_GE(std::max(other.offset, result->offset),
                  std::min(other.getEnd(), result->getEnd()));
      held.push_back(*result);
    }
  }
  EXPECT_GT(refusals, 1000);
}

TEST(Allocator, RollsBackATrialUnlessItIsCommitted) {
  Allocator allocator({.capacity = 100});
  {
    Allocator::Trial outer(allocator);
    ASSERT_TRUE(allocator.allocate({40}));
    {
      Allocator::Trial inner(allocator);
      ASSERT_TRUE(allocator.allocate({60}));
    }
    outer.commit();
  }
  EXPECT_EQ(allocator.getTop(), 40);
  EXPECT_EQ(allocator.getPeak(), 40);
}

TEST(Allocator, ContinuesAfterAnEarlierStage) {
  Allocator allocator({.granule = 8}, 20);
  EXPECT_EQ(allocator.allocate({1})->offset, 24);
  EXPECT_FALSE(allocator.release({0, 20, 20}));
}
