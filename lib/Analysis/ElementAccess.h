//===- ElementAccess.h - Loads and stores of any dialect --------*- C++ -*-===//

#ifndef MEMPLAN_ANALYSIS_ELEMENTACCESS_H
#define MEMPLAN_ANALYSIS_ELEMENTACCESS_H

#include "mlir/IR/AffineMap.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

namespace memplan {

/// An access to consecutive elements of a memref.
struct ElementAccess {
  mlir::TypedValue<mlir::MemRefType> memref;
  /// Gives the first element's subscripts from `operands`.
  mlir::AffineMap map;
  mlir::ValueRange operands;
  int64_t elements = 1;
  /// Whether a mask or the end of the memref may leave elements out.
  bool mayBePartial = false;

  /// Nothing, unless `op` is a load, a store or an atomic update of the memref,
  /// affine or vector dialect.
  static std::optional<ElementAccess> get(mlir::Operation *op);
};

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_ELEMENTACCESS_H
