//===- Compare.cpp - How far a result is from its reference ---------------===//

#include "Support/Arrays/Compare.h"

#include <cmath>

using namespace memplan;

static constexpr double kInfinity = std::numeric_limits<double>::infinity();

static Difference compareIntegers(const Array &actual, const Array &reference) {
  size_t width = actual.element.bytes;
  for (size_t i = 0; i < actual.countNumbers(); ++i) {
    // A double cannot tell all 64-bit integers apart.
    bool same = width == 8
                    ? actual.bytes.compare(i * width, width, reference.bytes,
                                           i * width, width) == 0
                    : actual.get(i) == reference.get(i);
    if (!same)
      return {kInfinity, i};
  }
  return {};
}

Difference memplan::compare(const Array &actual, const Array &reference) {
  if (actual.element.isInteger())
    return compareIntegers(actual, reference);

  Difference difference;
  // The square of a large double needs the wider exponent.
  long double distance = 0, length = 0, worst = 0;
  for (size_t i = 0; i < actual.countNumbers(); ++i) {
    long double got = actual.get(i), want = reference.get(i);
    if (!std::isfinite(got) || !std::isfinite(want)) {
      if (got != want && !(std::isnan(got) && std::isnan(want)))
        return {kInfinity, i};
      ++difference.nonFinite;
      continue;
    }
    distance += (got - want) * (got - want);
    length += want * want;
    if (std::abs(got - want) > worst) {
      worst = std::abs(got - want);
      difference.worstIndex = i;
    }
  }
  difference.relativeError =
      static_cast<double>(std::sqrt(length > 0 ? distance / length : distance));
  return difference;
}

double memplan::getDefaultTolerance(ElementType element) {
  ElementType part = element.getPart();
  if (part.isInteger())
    return 0;
  if (part.kind == ElementType::BFloat)
    return 5e-2;
  return part.bytes == 2 ? 1e-2 : part.bytes == 4 ? 1e-4 : 1e-9;
}
