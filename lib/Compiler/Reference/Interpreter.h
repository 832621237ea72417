//===- Interpreter.h - Runs ops as they were read ---------------*- C++ -*-===//
//
// It knows structured control flow, branches and calls, and scalar, tensor,
// memref and linalg ops. Every access is checked. A tensor is never changed
// while anything else can see it.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_COMPILER_REFERENCE_INTERPRETER_H
#define MEMPLAN_COMPILER_REFERENCE_INTERPRETER_H

#include "Compiler/Reference/ScalarOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace memplan::reference {

using Data = llvm::SmallVector<Datum, 1>;

class Interpreter {
public:
  mlir::FailureOr<Data> call(mlir::FunctionOpInterface function,
                             Data arguments);

  /// After a failure: why the program is beyond this interpreter. If that is
  /// empty, the program itself went wrong, and an error has said how.
  const std::string &getObstacle() const { return obstacle; }

private:
  using Result = mlir::FailureOr<Data>;
  /// Nothing, for an op of another family.
  using Attempt = std::optional<Result>;
  using Releases =
      llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::Value, 2>>;

  // Interpreter.cpp
  Result runRegion(mlir::Region &region, Data arguments);
  mlir::LogicalResult runBlock(mlir::Block &block, Data arguments);
  const Releases &getReleases(mlir::Block &block);
  Result run(mlir::Operation *op);
  Attempt runControlFlow(mlir::Operation *op);
  Result runParallelLoop(mlir::LoopLikeOpInterface loop);
  Result runElementwise(mlir::Operation *op, const LaneFunction &function);
  const LaneFunction &getFunction(mlir::Operation *op);
  mlir::LogicalResult refuse(mlir::Operation *op);

  const Datum &get(mlir::Value value) { return values[value]; }
  Data get(mlir::ValueRange range);
  Indices getIndices(mlir::ValueRange range);
  Indices getIndices(llvm::ArrayRef<mlir::OpFoldResult> mixed);
  /// A tensor's elements, in storage that the user of `use` may change.
  Shaped take(mlir::OpOperand &use);

  // ShapedOps.cpp
  Attempt runCreation(mlir::Operation *op);
  Attempt runView(mlir::Operation *op);
  Attempt runAccess(mlir::Operation *op);
  mlir::FailureOr<Shaped> create(mlir::Value result,
                                 llvm::ArrayRef<int64_t> sizes);
  Result readConstant(mlir::Operation *op, mlir::Attribute value);
  mlir::FailureOr<Shaped> getGlobal(mlir::Operation *user,
                                    mlir::SymbolRefAttr name);
  Result generate(mlir::Operation *op, llvm::ArrayRef<int64_t> sizes,
                  const Shaped *inner, llvm::ArrayRef<int64_t> low);
  mlir::FailureOr<Shaped> slice(mlir::OffsetSizeAndStrideOpInterface op,
                                Shaped whole, mlir::ShapedType partType);
  Result insertSlice(mlir::OffsetSizeAndStrideOpInterface op, Shaped whole);

  // StructuredOps.cpp
  Attempt runStructured(mlir::Operation *op);
  Result runLinalg(mlir::linalg::LinalgOp op);
  mlir::LogicalResult runEachIteration(mlir::linalg::LinalgOp op,
                                       const Data &operands,
                                       llvm::ArrayRef<int64_t> ranges);

  llvm::DenseMap<mlir::Value, Datum> values;
  /// The indices of the linalg op whose body is running.
  llvm::ArrayRef<int64_t> iteration;
  int depth = 0;
  std::string obstacle;

  mlir::SymbolTableCollection symbols;
  llvm::DenseMap<mlir::Operation *, Shaped> globals;
  std::unordered_map<mlir::Operation *, LaneFunction> functions;
  /// The tensors that are dead after each op.
  std::unordered_map<mlir::Block *, Releases> releases;
};

inline Data only(Datum datum) {
  Data data;
  data.push_back(std::move(datum));
  return data;
}

} // namespace memplan::reference

#endif // MEMPLAN_COMPILER_REFERENCE_INTERPRETER_H
