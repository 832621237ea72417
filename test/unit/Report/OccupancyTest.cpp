//===- OccupancyTest.cpp - What a pool's bytes are spent on ---------------===//

#include "Report/Occupancy.h"

#include "memplan/Range/CheckedInt.h"

#include <gmock/gmock.h>

using namespace memplan;
using testing::FieldsAre;

static PlannedBuffer at(int64_t offset, int64_t size, int64_t begin,
                        int64_t end, int64_t alignment = 1) {
  return {.offset = offset,
          .size = size,
          .reserved = size,
          .alignment = alignment,
          .live = {{begin, end}}};
}

TEST(BusiestStep, TreatsLifetimesAsHalfOpen) {
  PlannedPool pool{.buffers = {at(0, 8, 0, 2), at(0, 8, 2, 4), at(8, 1, 3, 9)}};
  EXPECT_THAT(findBusiestStep(pool), FieldsAre(3, 9));
}

TEST(BusiestStep, StopsAtTheLargestSize) {
  PlannedPool pool{.buffers = {at(0, kMaxBytes, 0, 2), at(0, kMaxBytes, 1, 2)}};
  EXPECT_EQ(findBusiestStep(pool).bytes, kMaxBytes);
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
