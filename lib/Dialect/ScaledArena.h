//===- ScaledArena.h - Offsets as functions of shapes -----------*- C++ -*-===//
//
// The plan's ranges cut the addresses at their starts and ends. Each cut moves
// to the lowest address that is above the last one, and above the real end of
// every range that ended there:
//
//   planned   | a        | b        |        smaller   | a  | b  |
//             | c                   | d |              | c       | d |
//
// Cuts keep their order, so ranges that were apart stay apart, and those that
// started together still do. No lifetime is needed for that.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_DIALECT_SCALEDARENA_H
#define MEMPLAN_DIALECT_SCALEDARENA_H

#include "memplan/Dialect/MemPlan.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

#include <map>

namespace memplan {

/// The dynamic dimensions of a function's arguments, in order.
llvm::SmallVector<std::pair<mlir::BlockArgument, int64_t>>
getDynamicDims(mlir::FunctionOpInterface function);

/// The value of one of an interval's `extents`.
int64_t evaluateExtent(mlir::AffineExpr extent, llvm::ArrayRef<int64_t> sizes);

class ScaledArena {
public:
  /// Arithmetic from 0 to `kMaxBytes`, which saturates at both. The operands
  /// number earlier terms. A constant's `lhs` is its value, a symbol's its
  /// position. Division rounds up.
  struct Term {
    enum Kind : uint8_t {
      Constant,
      Symbol,
      Add,
      Subtract,
      Multiply,
      Divide,
      RoundUp,
      Min,
      Max
    };
    Kind kind;
    int64_t lhs, rhs = 0;

    auto operator<=>(const Term &) const = default;
  };

  /// Nothing, unless `entry` has `memplan.scaling`, and is placed.
  static std::optional<ScaledArena> of(mlir::FunctionOpInterface entry);

  PoolOp getPool() const { return pool; }
  /// The most bytes that the pool's format can address.
  int64_t getAddressLimit() const;
  llvm::ArrayRef<Term> getTerms() const { return terms; }
  /// These give terms' numbers.
  int64_t getBytes() const { return bytes; }
  int64_t getOffset(IntervalOp interval) const { return offsets.at(interval); }
  /// For each dynamic dimension, the most that there is room for.
  llvm::ArrayRef<int64_t> getRoom(IntervalOp interval) const {
    return rooms.at(interval);
  }

  /// The value of every term.
  std::vector<int64_t> evaluate(llvm::ArrayRef<int64_t> sizes) const;

private:
  friend int64_t evaluateExtent(mlir::AffineExpr, llvm::ArrayRef<int64_t>);
  int64_t add(Term term);
  int64_t addConstant(int64_t value) { return add({Term::Constant, value}); }
  int64_t addExtent(mlir::AffineExpr extent);
  int64_t addSize(IntervalOp interval, llvm::ArrayRef<int64_t> planned);

  mutable PoolOp pool;
  std::vector<Term> terms;
  std::map<Term, int64_t> numbers;
  int64_t bytes = 0;
  llvm::DenseMap<mlir::Operation *, int64_t> offsets;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<int64_t, 2>> rooms;
};

} // namespace memplan

#endif // MEMPLAN_DIALECT_SCALEDARENA_H
