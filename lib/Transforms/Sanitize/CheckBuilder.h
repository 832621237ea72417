//===- CheckBuilder.h - Builds the code of checks ---------------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_SANITIZE_CHECKBUILDER_H
#define MEMPLAN_TRANSFORMS_SANITIZE_CHECKBUILDER_H

#include "Analysis/ElementAccess.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

#include <map>

namespace memplan {

/// Writes index arithmetic and control flow briefly.
class CheckBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// Starts at the top of `function`.
  explicit CheckBuilder(mlir::FunctionOpInterface function);

  void startBefore(mlir::Operation *op);
  void startAfter(mlir::Operation *op);

  mlir::Value index(int64_t value);
  mlir::Value add(mlir::Value lhs, mlir::Value rhs);
  mlir::Value subtract(mlir::Value lhs, mlir::Value rhs);
  mlir::Value multiply(mlir::Value lhs, mlir::Value rhs);
  mlir::Value both(mlir::Value lhs, mlir::Value rhs);
  mlir::Value either(mlir::Value lhs, mlir::Value rhs);
  mlir::Value equal(mlir::Value lhs, mlir::Value rhs);
  mlir::Value differ(mlir::Value lhs, mlir::Value rhs);
  mlir::Value less(mlir::Value lhs, mlir::Value rhs);
  mlir::Value atMost(mlir::Value lhs, mlir::Value rhs);

  void buildIf(mlir::Value condition, llvm::function_ref<void()> body);
  void buildLoop(mlir::Value begin, mlir::Value end,
                 llvm::function_ref<void(mlir::Value)> body);
  /// Fails the program if `condition` holds.
  void forbid(mlir::Value condition, const llvm::Twine &message);

  /// A table of indices on the host's stack, all zero.
  mlir::Value allocateCells(int64_t rows, int64_t columns);
  mlir::Value loadCell(mlir::Value cells, mlir::Value row, int64_t column);
  void storeCell(mlir::Value value, mlir::Value cells, mlir::Value row,
                 int64_t column);

private:
  /// Constants are made once, at its top.
  mlir::Block *entry;
  std::map<int64_t, mlir::Value> constants;
};

/// A half-open range of addresses.
struct AddressRange {
  mlir::Value begin, end;
};

/// The bytes that a memref reaches. Nothing, if they cannot be computed.
std::optional<AddressRange> buildSpan(CheckBuilder &builder,
                                      mlir::Value memref);

/// Whether the first element of `access` is outside its memref's shape.
mlir::Value buildHasBadSubscript(CheckBuilder &builder,
                                 const ElementAccess &access);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_SANITIZE_CHECKBUILDER_H
