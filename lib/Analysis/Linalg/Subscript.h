//===- Subscript.h - A linear function of loop indices ----------*- C++ -*-===//

#ifndef MEMPLAN_ANALYSIS_LINALG_SUBSCRIPT_H
#define MEMPLAN_ANALYSIS_LINALG_SUBSCRIPT_H

#include "mlir/IR/AffineExpr.h"
#include "llvm/ADT/SmallVector.h"

namespace memplan {

/// `constant + factors[0] * loop0 + factors[1] * loop1 + ...`, with no term
/// negative.
struct Subscript {
  int64_t constant = 0;
  llvm::SmallVector<int64_t, 8> factors;

  explicit Subscript(unsigned numLoops) : factors(numLoops, 0) {}
  static Subscript ofLoop(unsigned loop, unsigned numLoops);
  /// `expr`, where `dims` gives each of its dimensions in terms of loops that
  /// have `ranges`. Nothing, if that is not linear.
  static std::optional<Subscript> parse(mlir::AffineExpr expr,
                                        llvm::ArrayRef<Subscript> dims,
                                        llvm::ArrayRef<int64_t> ranges);

  void add(const Subscript &other, int64_t scale = 1);
  /// Replaces each loop by a function of `numLoops` other loops.
  Subscript substitute(llvm::ArrayRef<Subscript> loops,
                       unsigned numLoops) const;

  /// The loops that it depends on, from the largest factor to the smallest.
  llvm::SmallVector<unsigned> getLoops() const;
  /// The loop that it is equal to, if any.
  std::optional<unsigned> getPlainLoop() const;
  bool isZero() const { return constant == 0 && getLoops().empty(); }
  /// The largest value, where each loop runs from zero up to its range, or to
  /// the stand-in.
  int64_t getMax(llvm::ArrayRef<int64_t> ranges) const;
  /// Whether its loops are the digits of one evenly spaced count.
  bool isEvenlySpaced(llvm::ArrayRef<int64_t> ranges) const;

  bool operator==(const Subscript &) const = default;
};

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_LINALG_SUBSCRIPT_H
