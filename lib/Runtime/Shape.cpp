//===- Shape.cpp - Checking sizes against a signature ---------------------===//

#include "Runtime/Shape.h"

#include "Runtime/Errors.h"
#include "memplan/Range/CheckedInt.h"

#include <algorithm>

using namespace memplan;
using namespace memplan::runtime;

bool runtime::hasStaticShape(const Value &value) {
  return std::ranges::count(value.shape, kDynamic, &Dimension::size) == 0;
}

Result<int64_t> runtime::getCheckedBytes(const Value &value,
                                         std::string_view label,
                                         std::span<const int64_t> sizes) {
  if (sizes.size() != value.shape.size())
    return fail(kinds::kShapeMismatch, label, " is ", describeType(value),
                ", and was given ", sizes.size(), " sizes");
  CheckedInt bytes = value.elementBytes;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    auto refuse = [&](const char *kind, const char *why) {
      return fail(kind, label, " is ", describeType(value), ", and dimension ",
                  axis, " has size ", sizes[axis], why);
    };
    auto [size, bound] = value.shape[axis];
    if (sizes[axis] < 0)
      return refuse(kinds::kInvalidSize, "");
    if (size != kDynamic && sizes[axis] != size)
      return refuse(kinds::kShapeMismatch, "");
    if (size == kDynamic && bound != kDynamic && sizes[axis] > bound)
      return refuse(kinds::kOutOfBounds,
                    ", above the bound that the model was planned for");
    bytes *= sizes[axis];
  }
  if (bytes.overflowed())
    return fail(kinds::kOverflow, label, " would have over 2^63 - 1 bytes");
  return *bytes.get();
}

std::optional<int64_t> runtime::getMaxBytes(const Value &value) {
  CheckedInt bytes = value.elementBytes;
  for (auto [size, bound] : value.shape) {
    if (size == kDynamic && bound == kDynamic)
      return std::nullopt;
    bytes *= size == kDynamic ? bound : size;
  }
  return bytes.get();
}
