//===- Layout.h - The bytes that a memref takes -----------------*- C++ -*-===//

#ifndef MEMPLAN_DIALECT_LAYOUT_H
#define MEMPLAN_DIALECT_LAYOUT_H

#include "memplan/Range/Range.h"
#include "mlir/IR/BuiltinTypes.h"

namespace memplan {

/// The size and alignment of an element as the LLVM lowering stores it: an i1
/// takes a byte, and a vector<3xf32> sixteen. Nothing, for other types than
/// integers, floats, complex numbers and fixed vectors.
std::optional<Request> getElementRequest(mlir::Type element);

/// The elements from a buffer's start to just past the last one that its
/// layout reaches. `bounds`, if given, replaces the shape. Nothing, if a size,
/// a stride or the offset is unknown or negative.
std::optional<CheckedInt> getSpan(mlir::MemRefType type,
                                  llvm::ArrayRef<int64_t> bounds = {});

/// What a buffer asks of its pool: its span in bytes, aligned both as stated
/// and as its element needs. Nothing, if either function above gives nothing.
std::optional<Request> getRequest(mlir::MemRefType type,
                                  std::optional<int64_t> alignment = {},
                                  llvm::ArrayRef<int64_t> bounds = {});

} // namespace memplan

#endif // MEMPLAN_DIALECT_LAYOUT_H
