//===- Texture.cpp - Texture fetches --------------------------------------===//

#include "Simulator/Engine/Half.h"
#include "Simulator/Engine/Services.h"

#include <algorithm>
#include <bit>
#include <cmath>

using namespace memplan;
using namespace memplan::sim;

static float fetchTexel(const Texture &texture, double x, double y) {
  double column = std::clamp<double>(x, 0, texture.width - 1);
  double row = std::clamp<double>(y, 0, texture.height - 1);
  if ((column != x && texture.hasBorder[0]) ||
      (row != y && texture.hasBorder[1]))
    return 0;
  const char *line = toPointer(texture.span.begin) +
                     static_cast<size_t>(row) * texture.pitchBytes;
  auto index = static_cast<size_t>(column);
  return texture.isHalf
             ? halfToFloat(reinterpret_cast<const uint16_t *>(line)[index])
             : reinterpret_cast<const float *>(line)[index];
}

/// Texel centres are at halves, and the hardware's weights have 8 bits.
static float filterLinearly(const Texture &texture, double x, double y) {
  double left = std::floor(x - 0.5), top = std::floor(y - 0.5);
  auto quantize = [](double weight) { return std::round(weight * 256) / 256; };
  double across = quantize(x - 0.5 - left), down = quantize(y - 0.5 - top);
  auto blendRow = [&](double row) {
    return std::lerp(fetchTexel(texture, left, row),
                     fetchTexel(texture, left + 1, row), across);
  };
  return std::lerp(blendRow(top), blendRow(top + 1), down);
}

/// Slots: the texture, then `count` coordinates.
void sim::sampleTexture(const Call &call, Memory &memory) {
  const Texture *texture = memory.device.findTexture(call.slots[0]);
  if (!texture) {
    memory.fail(call, cu::Result::IllegalAddress,
                "[out-of-bounds] a fetch from a texture that does not exist, "
                "or whose memory was freed");
    return;
  }
  bool isInteger = call.service->variant == Variant::IntegerCoordinates;
  std::array<double, 2> at{0.5, 0.5};
  for (unsigned axis = 0; axis < call.service->count; ++axis) {
    auto bits = static_cast<int32_t>(call.slots[1 + axis]);
    double value = std::bit_cast<float>(bits);
    if (isInteger)
      value = bits;
    at[axis] = std::isnan(value) ? 0 : std::clamp(value, -0x1p31, 0x1p31);
  }
  float value =
      texture->isLinear && !isInteger
          ? filterLinearly(*texture, at[0], at[1])
          : fetchTexel(*texture, std::floor(at[0]), std::floor(at[1]));
  std::fill_n(call.slots, 4, 0);
  call.slots[0] = std::bit_cast<uint32_t>(value);
}
