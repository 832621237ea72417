//===- Half.cpp - Conversions of 16-bit floats ----------------------------===//

#include "Simulator/Engine/Half.h"

#include <bit>
#include <cmath>

using namespace memplan;

/// Shifts right, rounding to nearest with ties to even.
static uint32_t shiftRounded(uint32_t bits, unsigned by) {
  return (bits + (1U << (by - 1)) - 1 + (bits >> by & 1)) >> by;
}

float sim::halfToFloat(uint16_t bits) {
  uint32_t sign = (bits & 0x8000U) << 16, rest = (bits & 0x7fffU) << 13;
  if ((bits & 0x7c00) == 0x7c00)
    return std::bit_cast<float>(sign | 0x7f800000 | rest);
  // Scaling corrects the exponent's bias, for subnormals too.
  return std::bit_cast<float>(sign | rest) * 0x1p112F;
}

uint16_t sim::floatToHalf(float value) {
  uint16_t sign = std::signbit(value) ? 0x8000 : 0;
  float size = std::fabs(value);
  if (std::isnan(value))
    return 0x7fff;
  if (size >= 65520.0F)
    return sign | 0x7c00;
  if (size < 0x1p-14F)
    return sign | static_cast<uint16_t>(std::nearbyint(size * 0x1p24F));
  return sign | shiftRounded(std::bit_cast<uint32_t>(size * 0x1p-112F), 13);
}

uint16_t sim::floatToBFloat(float value) {
  return std::isnan(value) ? 0x7fff
                           : shiftRounded(std::bit_cast<uint32_t>(value), 16);
}
