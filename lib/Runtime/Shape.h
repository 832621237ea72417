//===- Shape.h - Checking sizes against a signature -------------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_SHAPE_H
#define MEMPLAN_RUNTIME_SHAPE_H

#include "Runtime/Artifact.h"

#include <span>

namespace memplan::runtime {

bool hasStaticShape(const Value &value);

/// The bytes of `value` at these sizes, which must agree with its static sizes
/// and keep within its bounds. `label` names it in a failure.
Result<int64_t> getCheckedBytes(const Value &value, std::string_view label,
                                std::span<const int64_t> sizes);

/// The most bytes that `value` can have, if that is known.
std::optional<int64_t> getMaxBytes(const Value &value);

} // namespace memplan::runtime

#endif // MEMPLAN_RUNTIME_SHAPE_H
