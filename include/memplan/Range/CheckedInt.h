//===- CheckedInt.h - Arithmetic that remembers overflow --------*- C++ -*-===//

#ifndef MEMPLAN_RANGE_CHECKEDINT_H
#define MEMPLAN_RANGE_CHECKEDINT_H

#include <cstdint>
#include <limits>
#include <optional>

namespace memplan {

/// The largest size, offset or address that the compiler computes with.
inline constexpr int64_t kMaxBytes = std::numeric_limits<int64_t>::max();

/// A 64-bit integer that never wraps. An overflow sticks to every result that
/// is computed from it, so a whole formula needs one check, at its end.
class CheckedInt {
public:
  constexpr CheckedInt(int64_t value = 0) : value(value) {}

  static constexpr CheckedInt overflow() { return {0, true}; }

  constexpr bool overflowed() const { return lost; }

  /// The exact value, if it has one.
  constexpr std::optional<int64_t> get() const {
    return lost ? std::nullopt : std::optional(value);
  }
  constexpr int64_t valueOr(int64_t fallback) const {
    return lost ? fallback : value;
  }

  friend constexpr CheckedInt operator+(CheckedInt lhs, CheckedInt rhs) {
    int64_t sum = 0;
    bool wrapped = __builtin_add_overflow(lhs.value, rhs.value, &sum);
    return {sum, wrapped || lhs.lost || rhs.lost};
  }
  friend constexpr CheckedInt operator*(CheckedInt lhs, CheckedInt rhs) {
    int64_t product = 0;
    bool wrapped = __builtin_mul_overflow(lhs.value, rhs.value, &product);
    return {product, wrapped || lhs.lost || rhs.lost};
  }
  constexpr CheckedInt &operator+=(CheckedInt rhs) {
    return *this = *this + rhs;
  }
  constexpr CheckedInt &operator*=(CheckedInt rhs) {
    return *this = *this * rhs;
  }

  /// Rounds a non-negative value up to a multiple of a positive `unit`, which
  /// need not be a power of two.
  constexpr CheckedInt roundedUpTo(int64_t unit) const {
    int64_t remainder = value % unit;
    return remainder == 0 ? *this : *this + (unit - remainder);
  }

private:
  constexpr CheckedInt(int64_t value, bool lost) : value(value), lost(lost) {}

  int64_t value;
  bool lost = false;
};

/// The least common multiple of two positive alignments.
CheckedInt commonAlignment(int64_t lhs, int64_t rhs);

} // namespace memplan

#endif // MEMPLAN_RANGE_CHECKEDINT_H
