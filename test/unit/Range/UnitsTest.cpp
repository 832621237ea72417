//===- UnitsTest.cpp - Reading and writing sizes --------------------------===//

#include "memplan/Range/Units.h"

#include <gtest/gtest.h>

using namespace memplan;

TEST(Units, ReadsEachSpelling) {
  for (const char *text : {"65536", "0x10000", "64KiB", "64 KiB", "0.0625MiB"})
    EXPECT_EQ(parseSize(text).value_or(0).get(), 65536) << text;
  EXPECT_EQ(parseSize("0x1B").value_or(0).get(), 27);
}

TEST(Units, LeavesBadNumbersToTheRangeRule) {
  EXPECT_EQ(parseSize("-4").value_or(0).get(), -4);
  EXPECT_TRUE(parseSize("8EiB").value_or(0).overflowed());
  EXPECT_TRUE(parseSize("99999999999999999999").value_or(0).overflowed());
}

TEST(Units, RefusesWhatIsNotASize) {
  for (const char *text : {"", "KiB", "1.5", "12kb", "0x", "--1", "1e3"})
    EXPECT_FALSE(parseSize(text)) << text;
}

TEST(Units, WritesTheLargestUnitThatFits) {
  EXPECT_EQ(formatSize(512), "512 B");
  EXPECT_EQ(formatSize(3 << 19), "1.50 MiB");
}
