//===- Errors.h - Making and passing on a Status ----------------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_ERRORS_H
#define MEMPLAN_RUNTIME_ERRORS_H

#include "memplan/Runtime/Status.h"

#include <concepts>
#include <new>
#include <string_view>

/// Returns from the enclosing function if `expression` is a failed Status.
#define MEMPLAN_TRY(expression)                                                \
  do {                                                                         \
    if (::memplan::runtime::Status failure = (expression); !failure.ok())      \
      return failure;                                                          \
  } while (false)

namespace memplan::runtime {

/// The kinds of failure. Those that the compiler also reports keep its names.
namespace kinds {
inline constexpr char kAssertionFailed[] = "assertion-failed";
inline constexpr char kBadArtifact[] = "bad-artifact";
inline constexpr char kBadUsage[] = "bad-usage";
inline constexpr char kCapacity[] = "deployment-capacity-exceeded";
inline constexpr char kDriverFailed[] = "driver-failed";
inline constexpr char kInvalidSize[] = "invalid-size";
inline constexpr char kLaunchLimit[] = "launch-limit";
inline constexpr char kLiveOverlap[] = "live-overlap";
inline constexpr char kMisaligned[] = "misaligned";
inline constexpr char kNoDriver[] = "no-driver";
inline constexpr char kNotZeroCopy[] = "not-zero-copy";
inline constexpr char kOutOfBounds[] = "out-of-bounds";
inline constexpr char kOutOfHostMemory[] = "no-host-memory";
inline constexpr char kOverflow[] = "arithmetic-overflow";
inline constexpr char kShapeMismatch[] = "shape-mismatch";
inline constexpr char kUnsupported[] = "unsupported";
} // namespace kinds

/// Joins text and integers.
template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::string text;
  auto append = [&]<typename Part>(const Part &part) {
    if constexpr (std::integral<Part>)
      text += std::to_string(part);
    else
      text += part;
  };
  (append(parts), ...);
  return text;
}

template <typename... Parts>
[[gnu::cold]] Status fail(const char *kind, const Parts &...parts) {
  return {kind, concat(parts...)};
}

/// Moves a result's value to `to`, or gives its failure.
template <typename T, typename U>
Status assign(T &to, Result<U> result) {
  if (!result.ok())
    return result.status();
  to = *std::move(result);
  return {};
}

/// Runs `body`, and turns the one exception that our code can meet into a
/// value. The strings are short enough to need no heap themselves.
template <typename Body>
Status catchingBadAlloc(Body &&body) {
  try {
    return body();
  } catch (const std::bad_alloc &) {
    return {kinds::kOutOfHostMemory, "malloc failed"};
  }
}

} // namespace memplan::runtime

#endif // MEMPLAN_RUNTIME_ERRORS_H
