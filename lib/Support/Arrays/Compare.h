//===- Compare.h - How far a result is from its reference -------*- C++ -*-===//

#ifndef MEMPLAN_SUPPORT_ARRAYS_COMPARE_H
#define MEMPLAN_SUPPORT_ARRAYS_COMPARE_H

#include "memplan/Array.h"

namespace memplan {

struct Difference {
  /// The Euclidean distance over the reference's length, among finite numbers.
  /// It is infinite if an integer, an infinity or a NaN differs.
  double relativeError = 0;
  /// The number that is furthest off.
  size_t worstIndex = 0;
  /// How many numbers are the same infinity, or NaN, in both.
  size_t nonFinite = 0;
};

/// The two must have one type and shape.
Difference compare(const Array &actual, const Array &reference);

/// The relative error that summing in another order can explain.
double getDefaultTolerance(ElementType element);

} // namespace memplan

#endif // MEMPLAN_SUPPORT_ARRAYS_COMPARE_H
