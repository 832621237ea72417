//===- ExpandMath.cpp - Math ops that LLVM cannot take --------------------===//

#include "Backend/Host/ExpandMath.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

/// Multiplies out a small, whole, constant power.
template <typename Op>
static LogicalResult expandSmallPower(Op op, PatternRewriter &rewriter) {
  constexpr double kLargest = 4;
  double exponent = 0;
  if (APFloat real(0.0); matchPattern(op.getRhs(), m_ConstantFloat(&real)))
    exponent = real.convertToDouble();
  else if (APInt whole; matchPattern(op.getRhs(), m_ConstantInt(&whole)))
    exponent = whole.signedRoundToDouble();
  if (exponent < 1 || exponent > kLargest || exponent != std::floor(exponent))
    return failure();
  Value power = op.getLhs();
  for (int factors = 1; factors < exponent; ++factors)
    power = arith::MulFOp::create(rewriter, op.getLoc(), power, op.getLhs());
  rewriter.replaceOp(op, power);
  return success();
}

template <typename Op>
static LogicalResult expandClassTest(Op op, PatternRewriter &rewriter) {
  using Predicate = arith::CmpFPredicate;
  Location loc = op.getLoc();
  Type type = op.getOperand().getType();
  const llvm::fltSemantics &semantics =
      cast<FloatType>(getElementTypeOrSelf(type)).getFloatSemantics();
  Value size = math::AbsFOp::create(rewriter, loc, op.getOperand());
  auto compare = [&](Predicate predicate, const APFloat &limit) -> Value {
    return arith::CmpFOp::create(
        rewriter, loc, predicate, size,
        createScalarOrSplatConstant(rewriter, loc, type, limit));
  };
  Value result = compare(std::is_same_v<Op, math::IsNaNOp>   ? Predicate::UNO
                         : std::is_same_v<Op, math::IsInfOp> ? Predicate::OGT
                                                             : Predicate::OLE,
                         APFloat::getLargest(semantics));
  if (std::is_same_v<Op, math::IsNormalOp>)
    result = arith::AndIOp::create(
        rewriter, loc, result,
        compare(Predicate::OGE, APFloat::getSmallestNormalized(semantics)));
  rewriter.replaceOp(op, result);
  return success();
}

/// Upstream subtracts 1 from `exp`, which leaves nothing of a small operand.
/// Near zero this takes 2t / (1 - t), where t = tanh(x / 2).
static LogicalResult expandExpM1(math::ExpM1Op op, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value x = op.getOperand();
  auto element = cast<FloatType>(getElementTypeOrSelf(x));
  auto getConstant = [&](double value) {
    return createScalarOrSplatConstant(
        b, b.getLoc(), x.getType(), FloatAttr::get(element, value).getValue());
  };
  Value one = getConstant(1);
  Value t =
      math::TanhOp::create(b, arith::MulFOp::create(b, x, getConstant(0.5)));
  Value isSmall = arith::CmpFOp::create(b, arith::CmpFPredicate::OLT,
                                        math::AbsFOp::create(b, x), one);
  Value twice = arith::AddFOp::create(b, t, t);
  Value near =
      arith::DivFOp::create(b, twice, arith::SubFOp::create(b, one, t));
  Value far = arith::SubFOp::create(b, math::ExpOp::create(b, x), one);
  rewriter.replaceOpWithNewOp<arith::SelectOp>(op, isSmall, near, far);
  return success();
}

/// Neither LLVM nor libdevice has `powi` for an exponent of another width,
/// or for a vector of them.
static LogicalResult useInt32Exponent(math::FPowIOp op,
                                      PatternRewriter &rewriter) {
  Value exponent = op.getRhs();
  unsigned bits = getElementTypeOrSelf(exponent).getIntOrFloatBitWidth();
  if (bits == 32 && !isa<VectorType>(exponent.getType()))
    return failure();
  Type type = rewriter.getI32Type();
  APInt known;
  Location loc = op.getLoc();
  bool isScalar = !isa<VectorType>(exponent.getType());
  if (isScalar && bits < 32)
    exponent = arith::ExtSIOp::create(rewriter, loc, type, exponent);
  else if (isScalar && matchPattern(exponent, m_ConstantInt(&known)) &&
           known.isSignedIntN(32))
    exponent = arith::TruncIOp::create(rewriter, loc, type, exponent);
  else {
    rewriter.replaceOpWithNewOp<math::PowFOp>(
        op, op.getLhs(),
        arith::SIToFPOp::create(rewriter, loc, op.getType(), exponent));
    return success();
  }
  rewriter.replaceOpWithNewOp<math::FPowIOp>(op, op.getLhs(), exponent);
  return success();
}

/// Squares and multiplies. Upstream outlines this into a function that kernels
/// cannot call.
static LogicalResult expandIntegerPower(math::IPowIOp op,
                                        PatternRewriter &rewriter) {
  Type type = op.getType();
  if (!type.isIntOrIndex())
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  auto getConstant = [&](int64_t value) -> Value {
    return arith::ConstantOp::create(builder,
                                     builder.getIntegerAttr(type, value));
  };
  auto compare = [&](arith::CmpIPredicate predicate, Value lhs, int64_t rhs) {
    return arith::CmpIOp::create(builder, predicate, lhs, getConstant(rhs));
  };
  Value one = getConstant(1);
  auto hasBitsLeft = [&](OpBuilder &, Location, ValueRange state) {
    scf::ConditionOp::create(
        builder, compare(arith::CmpIPredicate::ne, state[2], 0), state);
  };
  auto takeBit = [&](OpBuilder &, Location, ValueRange state) {
    Value power = state[0], square = state[1], bits = state[2];
    Value isOdd = compare(arith::CmpIPredicate::ne,
                          arith::AndIOp::create(builder, bits, one), 0);
    scf::YieldOp::create(
        builder,
        ValueRange{arith::MulIOp::create(
                       builder, power,
                       arith::SelectOp::create(builder, isOdd, square, one)),
                   arith::MulIOp::create(builder, square, square),
                   arith::ShRUIOp::create(builder, bits, one)});
  };
  auto loop = scf::WhileOp::create(builder, TypeRange{type, type, type},
                                   ValueRange{one, op.getLhs(), op.getRhs()},
                                   hasBitsLeft, takeBit);
  // A negative power rounds to zero, unless the base is 1 or -1.
  Value vanishes = arith::AndIOp::create(
      builder, compare(arith::CmpIPredicate::slt, op.getRhs(), 0),
      compare(arith::CmpIPredicate::ne,
              math::AbsIOp::create(builder, op.getLhs()), 1));
  rewriter.replaceOpWithNewOp<arith::SelectOp>(op, vanishes, getConstant(0),
                                               loop.getResult(0));
  return success();
}

void memplan::populateMathExpansions(RewritePatternSet &patterns) {
  math::populateExpansionPatterns(patterns, {"clampf"});
  patterns.add(expandSmallPower<math::PowFOp>)
      .add(expandSmallPower<math::FPowIOp>, /*benefit=*/2)
      .add(expandExpM1)
      .add(useInt32Exponent)
      .add(expandIntegerPower)
      .add(expandClassTest<math::IsFiniteOp>)
      .add(expandClassTest<math::IsInfOp>)
      .add(expandClassTest<math::IsNaNOp>)
      .add(expandClassTest<math::IsNormalOp>);
}
