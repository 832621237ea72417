//===- Rescale.cpp - TOSA's scaling of integers ---------------------------===//

#include "Transforms/Bufferize/Rescale.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;

static constexpr int64_t kWord = 32;

/// Zero, unless it is a constant or an element of one.
static int64_t findLeastShift(Value shift) {
  if (auto argument = dyn_cast<BlockArgument>(shift))
    if (auto map =
            dyn_cast<linalg::GenericOp>(argument.getOwner()->getParentOp()))
      shift = map.getMatchingOpOperand(argument)->get();
  if (APInt one; matchPattern(shift, m_ConstantInt(&one)))
    return one.getSExtValue();
  DenseIntElementsAttr table;
  if (!matchPattern(shift, m_Constant(&table)) || table.empty())
    return 0;
  return *llvm::min_element(table.getValues<int8_t>());
}

/// Most shifts drop the product's low word, and then all but the product takes
/// only 32 bits: (p + 2^(s-1)) >> s is ((p >> (s-1)) + 1) >> 1.
static LogicalResult scaleInHighWord(tosa::ApplyScaleOp op,
                                     PatternRewriter &rewriter) {
  Type word = rewriter.getI32Type();
  if (op.getValue().getType() != word || op.getMultiplier().getType() != word ||
      !op.getShift().getType().isSignlessInteger(8))
    return failure();
  int64_t dropped = std::min(findLeastShift(op.getShift()) - 1, kWord);
  if (dropped < kWord - 1)
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  auto getConstant = [&](int64_t value, unsigned bits = kWord) -> Value {
    return arith::ConstantIntOp::create(b, value, bits);
  };
  auto widen = [&](Value value) -> Value {
    return b.createOrFold<arith::ExtSIOp>(b.getI64Type(), value);
  };
  Value product =
      arith::MulIOp::create(b, widen(op.getValue()), widen(op.getMultiplier()));
  if (op.getRoundingMode() == tosa::RoundingMode::DOUBLE_ROUND) {
    // 2^30, with the value's sign.
    Value sign =
        arith::AndIOp::create(b, op.getValue(), getConstant(INT32_MIN));
    product = arith::AddIOp::create(
        b, product, widen(arith::OrIOp::create(b, sign, getConstant(1 << 30))));
  }
  Value high = arith::TruncIOp::create(
      b, word, arith::ShRSIOp::create(b, product, getConstant(dropped, 64)));
  Value rest = b.createOrFold<arith::SubIOp>(
      b.createOrFold<arith::ExtUIOp>(word, op.getShift()),
      getConstant(dropped + 1));
  Value one = getConstant(1);
  Value twice =
      arith::AddIOp::create(b, arith::ShRSIOp::create(b, high, rest), one);
  rewriter.replaceOpWithNewOp<arith::ShRSIOp>(op, twice, one);
  return success();
}

void memplan::lowerRescales(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  tosa::populateTosaRescaleToArithConversionPatterns(&patterns);
  // Upstream's own benefit is 100.
  patterns.add(scaleInHighWord, /*benefit=*/1000);
  walkAndApplyPatterns(module, std::move(patterns));
}
