//===- WidenSums.cpp - Half-precision reductions in f32 -------------------===//

#include "Compiler/Runner/Reference.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

static bool isHalf(Type type) { return type.isF16() || type.isBF16(); }

static Value convertFloat(OpBuilder &builder, Value value, Type type) {
  return convertScalarToDtype(builder, value.getLoc(), value, type,
                              /*isUnsignedCast=*/false);
}

static void copyConverting(OpBuilder &builder, Value from, Value to) {
  int64_t rank = cast<MemRefType>(from.getType()).getRank();
  linalg::GenericOp::create(
      builder, from.getLoc(), from, to,
      SmallVector<AffineMap>(2, builder.getMultiDimIdentityMap(rank)),
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel),
      [](OpBuilder &body, Location loc, ValueRange elements) {
        linalg::YieldOp::create(
            body, loc, convertFloat(body, elements[0], elements[1].getType()));
      });
}

/// The addition that is all that happens to the op's one output, if any.
static arith::AddFOp findHalfSum(linalg::GenericOp op) {
  if (op.getNumReductionLoops() == 0 || op.getNumDpsInits() != 1 ||
      !op.hasPureBufferSemantics())
    return {};
  BlockArgument sum = op.getBody()->getArguments().back();
  auto add = op.getBody()->back().getOperand(0).getDefiningOp<arith::AddFOp>();
  bool isPlain = add && add->hasOneUse() && sum.hasOneUse() &&
                 llvm::is_contained(add->getOperands(), sum);
  return isPlain && isHalf(sum.getType()) ? add : nullptr;
}

/// A product is not rounded before it is added, either.
static Value widenTerm(OpBuilder &builder, Value term) {
  Type wide = builder.getF32Type();
  auto product = term.getDefiningOp<arith::MulFOp>();
  if (!product)
    return convertFloat(builder, term, wide);
  return arith::MulFOp::create(builder, term.getLoc(),
                               convertFloat(builder, product.getLhs(), wide),
                               convertFloat(builder, product.getRhs(), wide));
}

void memplan::widenSums(ModuleOp module) {
  module.walk([](linalg::GenericOp op) {
    arith::AddFOp add = findHalfSum(op);
    if (!add)
      return;
    OpBuilder builder(op);
    Type wide = builder.getF32Type();
    Value output = op.getDpsInits().front();
    Value sums = memref::AllocOp::create(
        builder, op.getLoc(),
        memref::getMixedSizes(builder, op.getLoc(), output), wide);
    copyConverting(builder, output, sums);
    op.getDpsInitOperand(0)->set(sums);

    op.getBody()->getArguments().back().setType(wide);
    builder.setInsertionPoint(add);
    for (OpOperand &operand : add->getOpOperands())
      operand.set(widenTerm(builder, operand.get()));
    add.getResult().setType(wide);

    builder.setInsertionPointAfter(op);
    copyConverting(builder, sums, output);
    memref::DeallocOp::create(builder, op.getLoc(), sums);
  });
}
