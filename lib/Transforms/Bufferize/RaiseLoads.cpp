//===- RaiseLoads.cpp - Make operands of loads that walk a buffer ---------===//
//
// PyTorch spells a dynamic broadcast as a load in a body, with each index zero
// if its size is one. Where that size is the loop's range, the index is just
// the loop's, and the op is a plain copy that can be folded and tiled.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Memory/Views.h"
#include "Analysis/Sizes.h"
#include "Transforms/Bufferize/Buffers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;

/// The subscript that `index` is, in a dimension of `size`. Null if it is none.
static AffineExpr findSubscript(linalg::GenericOp op, Value index,
                                const Size &size, Sizes &sizes) {
  if (isZeroInteger(index))
    return size == 1 ? getAffineConstantExpr(0, op.getContext()) : nullptr;
  if (auto choice = index.getDefiningOp<arith::SelectOp>()) {
    auto test = choice.getCondition().getDefiningOp<arith::CmpIOp>();
    if (!test || test.getPredicate() != arith::CmpIPredicate::eq ||
        !Sizes::isSizeType(test.getLhs().getType()) ||
        !isOneInteger(test.getRhs()) || sizes.get(test.getLhs()) != size ||
        !isZeroInteger(choice.getTrueValue()))
      return {};
    index = choice.getFalseValue();
  }
  auto loop = index.getDefiningOp<linalg::IndexOp>();
  Value operand;
  unsigned dim = 0;
  if (!loop || loop->getParentOp() != op ||
      failed(
          op.mapIterationSpaceDimToOperandDim(loop.getDim(), operand, dim)) ||
      sizes.getDim(operand, dim) != size)
    return {};
  return getAffineDimExpr(loop.getDim(), op.getContext());
}

static AffineMap findMap(linalg::GenericOp op, memref::LoadOp load,
                         Sizes &sizes) {
  Value source = load.getMemRef();
  if (source.getParentBlock() == op.getBody() ||
      llvm::any_of(op.getOutputs(), [&](Value output) {
        return !getViewRoot(output).getDefiningOp<memref::AllocOp>() ||
               getViewRoot(output) == getViewRoot(source);
      }))
    return {};
  SmallVector<AffineExpr> subscripts;
  for (auto [dim, index] : llvm::enumerate(load.getIndices()))
    if (!subscripts.emplace_back(
            findSubscript(op, index, sizes.getDim(source, dim), sizes)))
      return {};
  return AffineMap::get(op.getNumLoops(), 0, subscripts, op.getContext());
}

void memplan::raiseLoads(FunctionOpInterface function) {
  Sizes sizes;
  SmallVector<memref::LoadOp> raised;
  function->walk([&](linalg::GenericOp op) {
    if (!op.hasPureBufferSemantics() || !op.hasDynamicShape() ||
        !op.getOps<memref::StoreOp>().empty())
      return;
    for (auto load : op.getOps<memref::LoadOp>()) {
      AffineMap map = findMap(op, load, sizes);
      if (!map)
        continue;
      unsigned position = op.getNumDpsInputs();
      SmallVector<AffineMap> maps = op.getIndexingMapsArray();
      maps.insert(maps.begin() + position, map);
      op.setIndexingMapsAttr(Builder(op).getAffineMapArrayAttr(maps));
      op.getInputsMutable().append(load.getMemRef());
      load.replaceAllUsesWith(op.getBody()->insertArgument(
          position, load.getType(), load.getLoc()));
      raised.push_back(load);
    }
  });
  for (memref::LoadOp load : raised)
    load.erase();
}
