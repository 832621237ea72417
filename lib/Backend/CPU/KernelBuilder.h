//===- KernelBuilder.h - Code inside a CPU kernel ---------------*- C++ -*-===//
//
// A kernel is `void (words, task, frame)`. Whatever it needs of its caller, be
// it an address, a size or a number, is one of the words. So kernels that
// differ only in where their operands lie come out the same, and are shared.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_BACKEND_CPU_KERNELBUILDER_H
#define MEMPLAN_BACKEND_CPU_KERNELBUILDER_H

#include "Backend/Host/HostBuilder.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace memplan::cpu {

/// What the caller of a kernel passes. All versions of a kernel share it.
using Parameters = llvm::SetVector<mlir::Value>;

/// A number for each lane: one for all, a count up from it, or a vector.
struct Lanes {
  enum Kind : uint8_t { Uniform, Counting, Vector };
  mlir::Value value;
  Kind kind = Uniform;
};

class KernelBuilder : public mlir::ImplicitLocOpBuilder {
public:
  KernelBuilder(mlir::func::FuncOp function, Parameters &parameters,
                unsigned pointerBits);

  /// The kernel's copy of a value of its caller.
  mlir::Value capture(mlir::Value outside);
  mlir::Value getTask();

  // Positions and offsets are integers as wide as a pointer.
  mlir::Type getPositionType() const { return positionType; }
  mlir::Value captureInteger(mlir::Value word);
  mlir::Value getInteger(int64_t value);
  mlir::Value add(mlir::Value lhs, mlir::Value rhs);
  mlir::Value multiply(mlir::Value lhs, mlir::Value rhs);
  mlir::Value divide(mlir::Value lhs, int64_t rhs);
  mlir::Value remainder(mlir::Value lhs, int64_t rhs);
  mlir::Value advance(mlir::Value pointer, mlir::Type element,
                      mlir::Value count);

  using Values = llvm::SmallVector<mlir::Value>;
  /// A loop, or only its body if it is known to have one trip.
  Values repeat(mlir::Value begin, mlir::Value end, int64_t step,
                const Values &carried,
                llvm::function_ref<Values(mlir::Value, Values)> body);

  /// `stride` is in elements, and may be null for 1.
  Lanes load(mlir::Value pointer, mlir::Type element, int64_t lanes,
             mlir::Value stride = {});
  void store(Lanes value, mlir::Value pointer, int64_t lanes,
             mlir::Value stride = {});

  /// A vector, or the number itself for one lane.
  mlir::Value spread(Lanes value, int64_t lanes);
  mlir::Value pick(Lanes value, int64_t lane);
  Lanes gather(int64_t lanes, llvm::function_ref<mlir::Value(int64_t)> make);
  mlir::Value slice(mlir::Value vector, int64_t first, int64_t count);
  Lanes concatenate(llvm::ArrayRef<mlir::Value> vectors);
  /// Widens or narrows floats.
  mlir::Value convert(mlir::Value value, mlir::Type element);

  /// Does in each lane what `op` does to numbers. Its result is of `element`,
  /// if that is given.
  Lanes apply(mlir::Operation *op, llvm::ArrayRef<Lanes> operands,
              int64_t lanes, mlir::Type element = {});

private:
  mlir::Value applyOnce(mlir::Operation *op, mlir::ValueRange operands,
                        mlir::Type element);

  mlir::Block *entry;
  Parameters &parameters;
  mlir::Type positionType;
  llvm::DenseMap<mlir::Value, mlir::Value> captured;
  llvm::DenseMap<int64_t, mlir::Value> integers;
};

} // namespace memplan::cpu

#endif // MEMPLAN_BACKEND_CPU_KERNELBUILDER_H
