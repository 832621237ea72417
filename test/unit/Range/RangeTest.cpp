//===- RangeTest.cpp - The range rule against a wide reference ------------===//

#include "memplan/Range/Range.h"

#include <gmock/gmock.h>
#include <random>

using namespace memplan;

namespace {
/// No sum or rounding of 64-bit inputs comes near this type's limits.
using Wide = __int128;

struct Probe {
  PoolRules rules;
  int64_t offset, size, alignment;
};
} // namespace

/// The rule as the manual states it, with no care for overflow.
static std::optional<Kind> expectedKind(const Probe &probe) {
  const PoolRules &rules = probe.rules;
  if (probe.size < 0)
    return Kind::InvalidSize;
  if (probe.alignment <= 0 || rules.granule <= 0)
    return Kind::InvalidAlignment;
  Wide reserved =
      (Wide(probe.size) + rules.granule - 1) / rules.granule * rules.granule;
  Wide start = Wide(rules.base) + probe.offset;
  if (start + reserved > kMaxBytes)
    return Kind::ArithmeticOverflow;
  Wide last = start + reserved - (rules.format.lastByteOnly ? 1 : 0);
  if (start > rules.format.maxAddress || last > rules.format.maxAddress)
    return Kind::AddressUnrepresentable;
  if (rules.capacity && probe.offset + reserved > *rules.capacity)
    return Kind::LocalCapacityExceeded;
  if (start % probe.alignment != 0 || start % rules.granule != 0)
    return Kind::Misaligned;
  return std::nullopt;
}

static std::optional<Kind> actualKind(const Probe &probe) {
  RangeResult result =
      checkRange(probe.rules, probe.offset, {probe.size, probe.alignment});
  return result ? std::nullopt : std::optional(result.getViolation().kind);
}

static void compareSmallRanges(const PoolRules &rules) {
  for (int64_t offset = 0; offset <= 17; ++offset)
    for (int64_t size = -1; size <= 17; ++size)
      for (int64_t alignment : {0, 1, 2, 3, 4, 6}) {
        Probe probe{rules, offset, size, alignment};
        ASSERT_EQ(actualKind(probe), expectedKind(probe))
            << offset << " + " << size << " aligned to " << alignment;
      }
}

TEST(RangeRule, MatchesTheReferenceOnEverySmallInput) {
  for (int64_t limit = 0; limit <= 16; ++limit)
    for (int64_t granule : {0, 1, 2, 3, 5})
      for (int64_t base : {0, 3})
        for (bool lastByteOnly : {false, true})
          for (std::optional<int64_t> capacity :
               {std::optional<int64_t>(), {9}})
            compareSmallRanges(
                {{.maxAddress = limit, .lastByteOnly = lastByteOnly},
                 granule,
                 base,
                 capacity});
}

TEST(RangeRule, MatchesTheReferenceNearPowersOfTwo) {
  std::mt19937_64 random(1);
  auto nearEdge = [&] {
    static constexpr int kBits[] = {0, 31, 32, 40, 62, 63};
    Wide value = (Wide(1) << kBits[random() % 6]) + Wide(random() % 9) - 4;
    return static_cast<int64_t>(std::clamp<Wide>(value, 0, kMaxBytes));
  };
  for (int count = 0; count < 300000; ++count) {
    Probe probe{{{.maxAddress = nearEdge(), .lastByteOnly = random() % 2 == 0}},
                nearEdge(),
                nearEdge(),
                random() % 2 ? 1 : nearEdge()};
    probe.rules.granule = random() % 2 ? 1 + random() % 4 : nearEdge();
    probe.rules.base = random() % 2 ? 0 : nearEdge();
    if (random() % 2)
      probe.rules.capacity = nearEdge();
    ASSERT_EQ(actualKind(probe), expectedKind(probe)) << "probe " << count;
  }
}

TEST(RangeRule, RoundsBeforeItCompares) {
  PoolRules rules{{.maxAddress = 29}, 10};
  EXPECT_EQ(actualKind({rules, 0, 27, 1}), Kind::AddressUnrepresentable);
  rules.format.maxAddress = 30;
  EXPECT_EQ(actualKind({rules, 0, 27, 1}), std::nullopt);
}

TEST(RangeRule, ShowsReservedBytesAgainstFreeOnes) {
  RangeResult result = checkRange({.granule = 10, .capacity = 100}, 75, {21});
  ASSERT_FALSE(result);
  EXPECT_EQ(result.getViolation().detail,
            "needs 21 bytes, 30 after rounding to 10, at offset 75; 25 remain");
}

TEST(RangeRule, AlignsTheAddressAndNotTheOffset) {
  RangeResult result = checkFirstRange({.granule = 4, .base = 10}, 3, {5, 6});
  ASSERT_TRUE(result);
  EXPECT_EQ(*result, (Range{14, 5, 8}));
}

TEST(AddressFormat, CountsLinesFromAnOrigin) {
  EXPECT_EQ(AddressFormat::ofWidth(24, 32).maxAddress, 0xffffff * 32);
  EXPECT_EQ(AddressFormat::ofWidth(32, 1, true).maxAddress, 0x7fffffff);
  EXPECT_EQ(AddressFormat::ofWidth(64).maxAddress, kMaxBytes);
  AddressFormat window = AddressFormat::ofWidth(8, 1, true, 1000);
  EXPECT_EQ(window.minAddress, 872);
  EXPECT_EQ(window.maxAddress, 1127);
}
