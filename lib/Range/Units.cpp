//===- Units.cpp - Sizes as people write them -----------------------------===//

#include "memplan/Range/Units.h"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <numeric>

using namespace memplan;

/// Each is 1,024 times the one before.
static constexpr std::array<std::string_view, 7> kUnits = {
    "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};

static std::optional<CheckedInt> parseDigits(std::string_view text, int radix) {
  uint64_t value = 0;
  const char *end = text.data() + text.size();
  auto [rest, error] = std::from_chars(text.data(), end, value, radix);
  if (rest != end || error == std::errc::invalid_argument)
    return std::nullopt;
  if (error != std::errc() || value > static_cast<uint64_t>(kMaxBytes))
    return CheckedInt::overflow();
  return static_cast<int64_t>(value);
}

/// Removes the unit from the end of `text`, and returns its size.
static int64_t consumeUnit(std::string_view &text) {
  for (size_t index = kUnits.size(); index-- > 0;) {
    // In 0x1B the B is a digit.
    if (!text.ends_with(kUnits[index]) || (!index && text.starts_with("0x")))
      continue;
    text.remove_suffix(kUnits[index].size());
    if (text.ends_with(' '))
      text.remove_suffix(1);
    return int64_t{1} << (10 * index);
  }
  return 1;
}

/// The bytes in `0.<digits>` units, if that is a whole number.
static std::optional<CheckedInt> parseFraction(std::string_view digits,
                                               int64_t unit) {
  std::optional<CheckedInt> parsed = parseDigits(digits, 10);
  if (!parsed || digits.size() > 18)
    return std::nullopt;
  int64_t denominator = 1;
  for (size_t count = 0; count < digits.size(); ++count)
    denominator *= 10;
  int64_t shared = std::gcd(parsed->valueOr(0), denominator);
  if (unit % (denominator / shared) != 0)
    return std::nullopt;
  return parsed->valueOr(0) / shared * (unit / (denominator / shared));
}

std::optional<CheckedInt> memplan::parseSize(std::string_view text) {
  int64_t sign = text.starts_with('-') ? -1 : 1;
  if (sign < 0)
    text.remove_prefix(1);
  int64_t unit = consumeUnit(text);

  std::optional<CheckedInt> whole;
  std::optional<CheckedInt> fraction = 0;
  if (text.starts_with("0x") || text.starts_with("0X")) {
    whole = parseDigits(text.substr(2), 16);
  } else {
    size_t point = text.find('.');
    whole = parseDigits(text.substr(0, point), 10);
    if (point != std::string_view::npos)
      fraction = parseFraction(text.substr(point + 1), unit);
  }
  if (!whole || !fraction)
    return std::nullopt;
  return (*whole * unit + *fraction) * sign;
}

std::string memplan::formatSize(int64_t bytes) {
  auto value = static_cast<double>(bytes);
  size_t index = 0;
  for (; std::abs(value) >= 1024; ++index)
    value /= 1024;
  std::array<char, 16> digits{};
  std::snprintf(digits.data(), digits.size(), "%.*f", index ? 2 : 0, value);
  return digits.data() + (" " + std::string(kUnits[index]));
}

std::string memplan::explainBadSize(std::string_view text) {
  std::string number(text);
  if (number.ends_with('B') || number.ends_with('b'))
    number.pop_back();
  size_t prefix =
      std::string_view("KMGTkmgt").find(number.empty() ? ' ' : number.back());
  if (prefix != std::string_view::npos) {
    number.back() = "KMGT"[prefix % 4];
    if (parseSize(number + "iB"))
      return "is ambiguous, since its unit may count in 1,000s or in 1,024s; "
             "write " +
             number + "iB, or a number of bytes";
  }
  return "is not a size such as 65536, 0x10000 or 64KiB";
}
