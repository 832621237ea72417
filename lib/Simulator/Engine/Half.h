//===- Half.h - Conversions of 16-bit floats --------------------*- C++ -*-===//

#ifndef MEMPLAN_SIMULATOR_ENGINE_HALF_H
#define MEMPLAN_SIMULATOR_ENGINE_HALF_H

#include <cstdint>

namespace memplan::sim {

float halfToFloat(uint16_t bits);
/// These round to nearest, ties to even.
uint16_t floatToHalf(float value);
uint16_t floatToBFloat(float value);

} // namespace memplan::sim

#endif // MEMPLAN_SIMULATOR_ENGINE_HALF_H
