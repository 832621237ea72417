//===- Sizes.h - Sizes as polynomials ---------------------------*- C++ -*-===//
//
// Front ends compute one size many times, through casts, selects and shape
// tensors. As a polynomial in the dimensions of the arguments, equal sizes are
// equal, and a bound is a matter of interval arithmetic. What is no polynomial,
// such as an inexact quotient or a loaded value, is a variable of its own.
//
// Arithmetic on dimensions alone, with small factors, is taken not to overflow.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_ANALYSIS_SIZES_H
#define MEMPLAN_ANALYSIS_SIZES_H

#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

#include <map>

namespace memplan {

class Size {
public:
  /// The variables that a term multiplies, in order.
  using Factors = llvm::SmallVector<unsigned, 2>;

  Size(int64_t constant = 0) { add({}, constant); }
  static Size ofVariable(unsigned variable);

  const std::map<Factors, int64_t> &getTerms() const { return terms; }
  std::optional<int64_t> getConstant() const;

  /// These wrap, as the ops that they model do.
  Size operator+(const Size &other) const;
  Size operator-(const Size &other) const { return *this + other * -1; }
  Size operator*(const Size &other) const;
  /// Nothing, unless `divisor` is one term that divides each of these.
  std::optional<Size> divideExactly(const Size &divisor) const;

  bool operator==(const Size &other) const { return terms == other.terms; }
  bool operator<(const Size &other) const { return terms < other.terms; }

private:
  void add(const Factors &factors, uint64_t coefficient);

  std::map<Factors, int64_t> terms;
};

/// Both ends are included. The ends of `int64_t` stand for no bound.
struct SizeRange {
  int64_t least = INT64_MIN, most = INT64_MAX;

  bool isKnown() const { return least != INT64_MIN || most != INT64_MAX; }
};

/// The sizes of one function. It remembers values, so none may be erased.
class Sizes {
public:
  /// Whether values of this type are followed: an index, an i64 or an i1.
  static bool isSizeType(mlir::Type type);

  Size get(mlir::Value integer);
  Size get(mlir::OpFoldResult integer);
  Size getDim(mlir::Value memref, int64_t dim);
  SizeRange getRange(const Size &size) const;

  /// Whether `size` follows from the function's arguments, at no risk.
  bool isKnownOnEntry(const Size &size) const;

  /// The most that `size` is, with a symbol for each dynamic dimension of the
  /// function's arguments. It never shrinks as they grow. Null if not known.
  mlir::AffineExpr getExtent(const Size &size,
                             mlir::FunctionOpInterface function);

  /// What has been built at one point, for later ops there to use.
  using Built = std::map<std::pair<Size, const void *>, mlir::Value>;
  mlir::Value build(mlir::OpBuilder &builder, mlir::Location loc,
                    const Size &size, mlir::Type type, Built &built);

private:
  struct Variable {
    mlir::Value value;
    /// The dimension of `value` that it is, if that is a memref.
    int64_t dim = 0;
    SizeRange range;
    bool isKnownOnEntry = false;
    /// Whether it is a function of the sizes that its op takes.
    bool isDerived = false;
  };

  Size addVariable(Variable variable);
  Size derive(mlir::Operation *op, SizeRange range, bool isSafe = true);
  Size compute(mlir::Operation *op);
  Size computeAffine(mlir::Operation *op);
  mlir::AffineExpr computeExtent(unsigned index,
                                 mlir::FunctionOpInterface function);
  Size computeQuotient(mlir::Operation *op);
  Size computeComparison(mlir::Operation *op);
  Size computeDim(mlir::Value memref, int64_t dim);
  Size computeCarriedDim(mlir::BlockArgument carried, int64_t dim);
  SizeRange getDifference(const Size &lhs, const Size &rhs) const;
  mlir::Value buildVariable(mlir::OpBuilder &builder, mlir::Location loc,
                            unsigned index, Built &built);

  std::vector<Variable> variables;
  llvm::DenseMap<unsigned, mlir::AffineExpr> extents;
  /// A scalar is its own dimension 0.
  llvm::DenseMap<std::pair<mlir::Value, int64_t>, Size> known;
  /// By an op's name and attributes, and the sizes that it takes.
  std::map<std::tuple<const void *, const void *, std::vector<Size>>, Size>
      derived;
};

/// The largest value that an index can have, where that can be proven.
std::optional<int64_t> findUpperBound(mlir::Value size, Sizes &sizes);

/// Adds the interface models that `findUpperBound` needs.
void registerSizeBoundModels(mlir::DialectRegistry &registry);

/// The bound that an interval or a function's argument declares.
std::optional<int64_t> getDeclaredBound(mlir::Value shaped, int64_t dim);

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_SIZES_H
