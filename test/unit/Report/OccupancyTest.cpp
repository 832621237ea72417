//===- OccupancyTest.cpp - What a pool's bytes are spent on ---------------===//

#include "Report/Occupancy.h"

#include "memplan/Range/CheckedInt.h"

#include <bit>
#include <gmock/gmock.h>
#include <random>

using namespace memplan;
using testing::ElementsAre;
using testing::FieldsAre;

static PlannedBuffer at(int64_t offset, int64_t size, int64_t begin,
                        int64_t end, int64_t alignment = 1) {
  return {.offset = offset,
          .size = size,
          .reserved = size,
          .alignment = alignment,
          .live = {{begin, end}}};
}

TEST(Load, TreatsLifetimesAsHalfOpen) {
  PlannedPool pool{.buffers = {at(0, 8, 0, 2), at(0, 8, 2, 4), at(8, 1, 3, 9)}};
  EXPECT_THAT(traceLoad(pool),
              ElementsAre(FieldsAre(0, 8), FieldsAre(2, 8), FieldsAre(3, 9),
                          FieldsAre(4, 1), FieldsAre(9, 0)));
  EXPECT_THAT(findBusiest(traceLoad(pool)), FieldsAre(3, 9));
}

TEST(Load, CountsEachCoveredByteOnce) {
  std::mt19937 random(1);
  auto pick = [&](int64_t limit) -> int64_t { return random() % limit; };
  for (int trial = 0; trial < 200; ++trial) {
    PlannedPool pool;
    for (int count = 0; count < 8; ++count) {
      int64_t begin = pick(8);
      pool.buffers.push_back(at(pick(24), pick(12), begin, begin + pick(5)));
    }
    for (auto [step, bytes] : traceLoad(pool)) {
      uint64_t covered = 0;
      for (const PlannedBuffer &buffer : pool.buffers)
        if (buffer.live[0].begin <= step && step < buffer.live[0].end)
          covered |= ((uint64_t{1} << buffer.size) - 1) << *buffer.offset;
      ASSERT_EQ(bytes, std::popcount(covered)) << "in trial " << trial;
    }
  }
}

TEST(Load, OfUnplacedBuffersStopsAtTheLargestSize) {
  PlannedPool pool{.buffers = {at(0, kMaxBytes, 0, 2), at(0, 5, 1, 3)}};
  for (PlannedBuffer &buffer : pool.buffers)
    buffer.offset.reset();
  EXPECT_THAT(traceLoad(pool),
              ElementsAre(FieldsAre(0, kMaxBytes), FieldsAre(1, kMaxBytes),
                          FieldsAre(2, 5), FieldsAre(3, 0)));
}

TEST(Excess, SeparatesPaddingHolesAndReservedBytes) {
  // 100 reserved | 10 live | 18 to align | 20 live | 52 free | 30 live
  PlannedPool pool{
      .peak = 230,
      .liveBound = 60,
      .reservedPrefix = 100,
      .buffers = {at(100, 10, 0, 1), at(128, 20, 0, 1, 64), at(200, 30, 0, 1)}};
  EXPECT_THAT(explainExcess(pool), FieldsAre(18, 52, 100));
}

TEST(Excess, IsNothingAtTheBound) {
  PlannedPool pool{.peak = 8, .liveBound = 8, .buffers = {at(0, 8, 0, 1)}};
  EXPECT_THAT(explainExcess(pool), FieldsAre(0, 0, 0));
}

TEST(Excess, CountsOnlyTheEntrysGlobalPools) {
  Plan plan{.entry = "main",
            .pools = {{.function = "main", .peak = 5},
                      {.function = "main", .isLocal = true, .peak = 70},
                      {.function = "callee", .peak = 900}}};
  EXPECT_THAT(explainExcess(plan), FieldsAre(0, 5, 0));
}
