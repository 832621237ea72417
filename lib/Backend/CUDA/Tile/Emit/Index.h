//===- Index.h - Index arithmetic that reads as arithmetic ------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_TILE_EMIT_INDEX_H
#define MEMPLAN_BACKEND_CUDA_TILE_EMIT_INDEX_H

#include "mlir/IR/Builders.h"

namespace memplan::tile {

/// An index in a kernel: a value, if any, plus a constant. The constant is kept
/// apart for as long as possible, so that the accesses of an unrolled loop
/// share one address register and differ in their immediate offsets.
class Index {
public:
  Index(int64_t constant = 0) : constant(constant) {}
  Index(mlir::ImplicitLocOpBuilder &builder, mlir::Value value);

  std::optional<int64_t> getIfConstant() const {
    return value ? std::nullopt : std::optional(constant);
  }
  mlir::Value materialize(mlir::ImplicitLocOpBuilder &at) const;

  /// Splits off as much of the constant as is a multiple of `unit`.
  std::pair<Index, int64_t> peel(int64_t unit) const;

  Index operator+(Index rhs) const;
  Index operator-(Index rhs) const;
  Index operator*(Index rhs) const;
  /// These take no negative numbers.
  Index operator/(Index rhs) const;
  Index operator%(Index rhs) const;
  Index operator^(Index rhs) const;
  Index ceilDiv(Index rhs) const { return (*this + rhs - 1) / rhs; }
  Index min(Index rhs) const;

private:
  Index(mlir::ImplicitLocOpBuilder *builder, mlir::Value value,
        int64_t constant)
      : builder(builder), value(value), constant(constant) {}
  template <typename Op, typename... Flags>
  Index apply(Index rhs, Flags... flags) const;

  mlir::ImplicitLocOpBuilder *builder = nullptr;
  mlir::Value value;
  int64_t constant = 0;
};

/// The least power of two that is at least `number`, or else `limit`.
int64_t roundUpToPowerOfTwo(int64_t number, int64_t limit);

/// The digits of `index` in a mixed radix, outermost first. The outermost digit
/// takes whatever is left.
llvm::SmallVector<Index> delinearize(Index index, llvm::ArrayRef<Index> radix);

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_EMIT_INDEX_H
