//===- Kind.h - The kinds of diagnostic -------------------------*- C++ -*-===//

#ifndef MEMPLAN_RANGE_KIND_H
#define MEMPLAN_RANGE_KIND_H

#include <cstdint>
#include <string_view>

namespace memplan {

/// What went wrong. A message starts with the kind's name in brackets.
enum class Kind : uint8_t {
  InvalidSize,
  InvalidAlignment,
  ArithmeticOverflow,
  AddressUnrepresentable,
  LocalCapacityExceeded,
  DeploymentCapacityExceeded,
  CorruptSummary,
  DescriptorLimit,
  LaunchLimit,
  Misaligned,
  OutOfBounds,
  LiveOverlap,
  MissingBarrier,
  ContractMismatch,
  Unplanned,
  Unsupported,
};

/// The name that users and scripts see, such as `invalid-size`.
std::string_view getName(Kind kind);

/// What the user can do about it.
std::string_view getRemedy(Kind kind);

} // namespace memplan

#endif // MEMPLAN_RANGE_KIND_H
