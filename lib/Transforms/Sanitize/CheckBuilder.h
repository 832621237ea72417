//===- CheckBuilder.h - Builds the code of checks ---------------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_SANITIZE_CHECKBUILDER_H
#define MEMPLAN_TRANSFORMS_SANITIZE_CHECKBUILDER_H

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace memplan {

/// Writes index arithmetic and control flow briefly.
class CheckBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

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
  void require(mlir::Value condition, const llvm::Twine &message);

  /// Host memory for `count` indices, all zero.
  mlir::Value allocateCells(int64_t count);
};

/// A half-open range of addresses.
struct AddressRange {
  mlir::Value begin, end;
};

/// The bytes that `op` touches through `memref`: an element, if it is a load or
/// a store, and otherwise the whole view. Nothing, if they cannot be computed.
std::optional<AddressRange> buildTouchedRange(CheckBuilder &builder,
                                              mlir::Value memref,
                                              mlir::Operation *op = nullptr);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_SANITIZE_CHECKBUILDER_H
