//===- Shaped.h - The interpreter's values ----------------------*- C++ -*-===//

#ifndef MEMPLAN_COMPILER_REFERENCE_SHAPED_H
#define MEMPLAN_COMPILER_REFERENCE_SHAPED_H

#include "mlir/IR/BuiltinTypes.h"

#include <memory>

namespace memplan::reference {

/// A number of any type. An integer is sign-extended, so `true` is -1.
union Cell {
  int64_t integer;
  double real;
};

/// How a type's numbers are rounded and stored.
struct Format {
  enum Kind : uint8_t { Integer, Half, BFloat, Single, Double };

  /// Nothing, for a type that a cell cannot hold.
  static std::optional<Format> of(mlir::Type type);

  /// Wraps or rounds each cell to this type.
  void narrow(llvm::MutableArrayRef<Cell> cells) const;
  /// `stride` is in bytes.
  void load(const char *from, int64_t stride,
            llvm::MutableArrayRef<Cell> cells) const;
  void store(char *to, int64_t stride, llvm::ArrayRef<Cell> cells) const;

  uint64_t getMask() const { return ~uint64_t{0} >> (64 - bits); }

  Kind kind = Integer;
  unsigned bits = 64, bytes = 8;
};

using Indices = llvm::SmallVector<int64_t, 6>;

/// Visits the indices of `sizes` in row-major order, until one fails.
mlir::LogicalResult forEachIndex(
    llvm::ArrayRef<int64_t> sizes,
    llvm::function_ref<mlir::LogicalResult(llvm::ArrayRef<int64_t>)> visit);

/// A tensor or a memref: a strided view of bytes that others may share.
struct Shaped {
  /// Dense, and all zero.
  static Shaped create(Format format, llvm::ArrayRef<int64_t> sizes);

  int64_t countElements() const;
  bool contains(llvm::ArrayRef<int64_t> indices) const;
  /// Whether every element lies in the storage.
  bool isInBounds() const;
  char *getAddress(llvm::ArrayRef<int64_t> indices = {}) const;
  Cell get(llvm::ArrayRef<int64_t> indices) const;
  void set(llvm::ArrayRef<int64_t> indices, Cell value) const;

  /// Takes the elements of `source`, which has the same sizes.
  void assign(const Shaped &source) const;
  Shaped clone() const;
  /// Sees the bytes from the first element on as a dense array.
  void reshape(llvm::ArrayRef<int64_t> newSizes);

  std::shared_ptr<std::string> storage;
  Format format;
  /// The offset and the strides are in bytes.
  int64_t offset = 0;
  Indices sizes, strides;
};

/// A scalar has no storage.
struct Datum : Shaped {
  Datum() = default;
  Datum(Cell scalar) : scalar(scalar) {}
  Datum(Shaped shaped) : Shaped(std::move(shaped)) {}

  Cell scalar = {};
};

} // namespace memplan::reference

#endif // MEMPLAN_COMPILER_REFERENCE_SHAPED_H
