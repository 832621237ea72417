//===- Range.cpp - The range rule -----------------------------------------===//

#include "memplan/Range/Range.h"

#include <algorithm>
#include <numeric>

using namespace memplan;
using std::to_string;

CheckedInt memplan::commonAlignment(int64_t lhs, int64_t rhs) {
  return CheckedInt(lhs / std::gcd(lhs, rhs)) * rhs;
}

AddressFormat AddressFormat::ofWidth(unsigned bits, int64_t unit, bool isSigned,
                                     int64_t origin) {
  unsigned magnitude = std::min(isSigned ? bits - 1 : bits, 63U);
  int64_t maxField = kMaxBytes >> (63 - magnitude);
  int64_t below =
      isSigned ? ((CheckedInt(maxField) + 1) * unit).valueOr(kMaxBytes) : 0;
  return {.maxAddress =
              (CheckedInt(maxField) * unit + origin).valueOr(kMaxBytes),
          .minAddress = std::max<int64_t>(origin - below, 0),
          .unit = unit};
}

int64_t AddressFormat::getEndLimit() const {
  if (!lastByteOnly)
    return maxAddress;
  // Any byte of the last line will do.
  return (CheckedInt(maxAddress - maxAddress % unit) + unit).valueOr(kMaxBytes);
}

static Violation refuse(Kind kind, const char *what, int64_t value) {
  return {kind, std::string("has ") + what + " of " + to_string(value), {}};
}

std::optional<Violation> memplan::checkRules(const PoolRules &rules) {
  if (rules.base < 0)
    return refuse(Kind::InvalidSize, "a negative base", rules.base);
  if (rules.format.maxAddress < 0)
    return refuse(Kind::InvalidSize, "a negative largest address",
                  rules.format.maxAddress);
  if (rules.capacity && *rules.capacity < 0)
    return refuse(Kind::InvalidSize, "a negative capacity", *rules.capacity);
  if (rules.granule <= 0)
    return refuse(Kind::InvalidAlignment, "a granule", rules.granule);
  if (rules.format.unit <= 0)
    return refuse(Kind::InvalidAlignment, "an address unit", rules.format.unit);
  return std::nullopt;
}

/// The faults that make arithmetic on a request meaningless.
static std::optional<Violation>
checkInputs(const PoolRules &rules, CheckedInt offset, Request request) {
  if (int64_t size = request.size.valueOr(0); size < 0)
    return refuse(Kind::InvalidSize, "a negative size", size);
  if (int64_t value = offset.valueOr(0); value < 0)
    return refuse(Kind::InvalidSize, "a negative offset", value);
  if (std::optional<Violation> violation = checkRules(rules))
    return violation;
  if (request.alignment <= 0)
    return refuse(Kind::InvalidAlignment, "an alignment", request.alignment);
  return std::nullopt;
}

static std::string describeNeed(const PoolRules &rules, const Range &range) {
  std::string text = "needs " + to_string(range.size) + " bytes";
  if (range.reserved != range.size)
    text += ", " + to_string(range.reserved) + " after rounding to " +
            to_string(rules.granule) + ",";
  text += " at offset " + to_string(range.offset);
  if (rules.base != 0)
    text += " from base " + to_string(rules.base);
  return text;
}

static Violation describeOverflow(const PoolRules &rules, CheckedInt offset,
                                  CheckedInt size) {
  auto spell = [](CheckedInt value) {
    return value.overflowed() ? "more than 2^63 - 1"
                              : to_string(value.valueOr(0));
  };
  std::string text = "needs " + spell(size) + " bytes";
  if (!size.overflowed())
    text += ", rounded to " + to_string(rules.granule) + ", at offset " +
            spell(offset) + " from base " + to_string(rules.base) +
            "; its end is above 2^63 - 1";
  return {Kind::ArithmeticOverflow, text, {}};
}

/// Checks a range whose start and end are known not to overflow.
static std::optional<Violation> checkLimits(const PoolRules &rules,
                                            const Range &range) {
  const AddressFormat &format = rules.format;
  int64_t start = rules.base + range.offset;
  auto exceed = [&](Kind kind, const std::string &rest, int64_t limit) {
    return Violation{kind, describeNeed(rules, range) + "; " + rest, limit};
  };
  if (start > format.maxAddress ||
      range.reserved > format.getEndLimit() - start) {
    int64_t left = std::max<int64_t>(format.getEndLimit() - start, 0);
    return exceed(Kind::AddressUnrepresentable,
                  "it spans addresses [" + to_string(start) + ", " +
                      to_string(start + range.reserved) +
                      "), the largest encodable address is " +
                      to_string(format.maxAddress) + ", and " +
                      to_string(left) + " bytes remain",
                  format.maxAddress);
  }
  if (start < format.minAddress)
    return exceed(Kind::AddressUnrepresentable,
                  "it starts at address " + to_string(start) +
                      ", and the smallest encodable address is " +
                      to_string(format.minAddress),
                  format.minAddress);
  if (start % format.unit != 0)
    return exceed(Kind::AddressUnrepresentable,
                  "it starts at address " + to_string(start) +
                      ", and the field counts lines of " +
                      to_string(format.unit) + " bytes",
                  format.maxAddress);
  if (rules.capacity && range.getEnd() > *rules.capacity) {
    int64_t left = std::max<int64_t>(*rules.capacity - range.offset, 0);
    return exceed(rules.capacityKind, to_string(left) + " remain",
                  *rules.capacity);
  }
  return std::nullopt;
}

RangeResult memplan::checkRange(const PoolRules &rules, CheckedInt offset,
                                Request request) {
  if (std::optional<Violation> violation = checkInputs(rules, offset, request))
    return *violation;

  CheckedInt reserved = request.size.roundedUpTo(rules.granule);
  if ((offset + rules.base + reserved).overflowed())
    return describeOverflow(rules, offset, request.size);

  Range range{offset.valueOr(0), request.size.valueOr(0), reserved.valueOr(0)};
  if (std::optional<Violation> violation = checkLimits(rules, range))
    return *violation;

  int64_t start = rules.base + range.offset;
  for (auto [unit, name] : {std::pair(request.alignment, "its alignment of "),
                            std::pair(rules.granule, "the granule of ")})
    if (start % unit != 0)
      return Violation{Kind::Misaligned,
                       describeNeed(rules, range) + "; address " +
                           to_string(start) + " is not a multiple of " + name +
                           to_string(unit),
                       {}};
  return range;
}

RangeResult memplan::checkFirstRange(const PoolRules &rules, CheckedInt floor,
                                     Request request) {
  if (std::optional<Violation> violation = checkInputs(rules, floor, request))
    return *violation;
  if ((floor + rules.base).overflowed())
    return checkRange(rules, floor, request);

  int64_t lowest =
      std::max(floor.valueOr(0) + rules.base, rules.format.minAddress);
  CheckedInt step = commonAlignment(request.alignment, rules.granule);
  if (std::optional<int64_t> value = step.get())
    step = commonAlignment(*value, rules.format.unit);
  // Zero is the only representable multiple of a step that overflows.
  CheckedInt start = lowest == 0 ? 0 : CheckedInt::overflow();
  if (std::optional<int64_t> value = step.get())
    start = CheckedInt(lowest).roundedUpTo(*value);
  return checkRange(rules, start + -rules.base, request);
}
