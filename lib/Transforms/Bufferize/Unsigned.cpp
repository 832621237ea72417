//===- Unsigned.cpp - Unsigned integers, as signless ones -----------------===//

#include "Transforms/Bufferize/Unsigned.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace memplan;

static bool isUnsigned(Type type) {
  return getElementTypeOrSelf(type).isUnsignedInteger();
}

static Type dropSign(Type type) {
  return type.isInteger()
             ? IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth())
             : type;
}

static Value reinterpret(OpBuilder &builder, Value value, Type type) {
  if (value.getType() == type)
    return value;
  return UnrealizedConversionCastOp::create(builder, value.getLoc(), type,
                                            value)
      .getResult(0);
}

/// A TOSA cast of one number, one of whose types is unsigned.
static Value castNumber(OpBuilder &builder, Value value, Type type) {
  Location loc = value.getLoc();
  bool extendsWithZero = isUnsigned(value.getType());
  value = reinterpret(builder, value, dropSign(value.getType()));
  if (type.isInteger(1))
    return arith::CmpIOp::create(
        builder, loc, arith::CmpIPredicate::ne, value,
        arith::ConstantIntOp::create(builder, loc, value.getType(), 0));
  if (value.getType().isFloat()) {
    // A double holds the limits of all but the widest integers exactly.
    auto limit = [&](double number) {
      return arith::ConstantOp::create(builder, loc,
                                       builder.getF64FloatAttr(number));
    };
    unsigned bits = type.getIntOrFloatBitWidth();
    Type wide = bits > 16 ? builder.getF64Type() : builder.getF32Type();
    auto widen = [&](Value real) {
      return convertScalarToDtype(builder, loc, real, wide, false);
    };
    if (value.getType().isF64())
      wide = value.getType();
    value = math::RoundEvenOp::create(builder, loc, widen(value));
    value = arith::MaxNumFOp::create(builder, loc, value, widen(limit(0)));
    value = arith::MinNumFOp::create(
        builder, loc, value,
        widen(limit(std::floor(std::nextafter(std::ldexp(1.0, bits), 0)))));
    extendsWithZero = true;
  }
  extendsWithZero |= value.getType().isInteger(1);
  return reinterpret(builder,
                     convertScalarToDtype(builder, loc, value, dropSign(type),
                                          extendsWithZero),
                     type);
}

/// `source`, with `convert` applied to each element.
static Value mapElements(OpBuilder &builder, Value source, Type element,
                         Value (*convert)(OpBuilder &, Value, Type)) {
  Location loc = source.getLoc();
  Value empty = tensor::EmptyOp::create(
      builder, loc, tensor::getMixedSizes(builder, loc, source), element);
  int64_t rank = cast<ShapedType>(source.getType()).getRank();
  return linalg::GenericOp::create(
             builder, loc, empty.getType(), source, empty,
             SmallVector<AffineMap>(2, builder.getMultiDimIdentityMap(rank)),
             SmallVector<utils::IteratorType>(rank,
                                              utils::IteratorType::parallel),
             [&](OpBuilder &body, Location, ValueRange elements) {
               linalg::YieldOp::create(body, loc,
                                       convert(body, elements[0], element));
             })
      .getResult(0);
}

static void replaceByMap(Operation *op,
                         Value (*convert)(OpBuilder &, Value, Type)) {
  IRRewriter rewriter(op);
  Type type = op->getResultTypes()[0];
  Value result = mapElements(rewriter, op->getOperand(0),
                             getElementTypeOrSelf(type), convert);
  rewriter.replaceOp(
      op, rewriter.createOrFold<tensor::CastOp>(op->getLoc(), type, result));
}

/// Upstream takes every integer to be signed, so an op computes on unsigned
/// ones in a type that is wide enough for that to be true.
static void widenUnsigned(Operation *op) {
  OpBuilder builder(op);
  auto widen = [&](Type type) {
    return builder.getIntegerType(
        getElementTypeOrSelf(type).getIntOrFloatBitWidth() < 32 ? 32 : 64);
  };
  for (OpOperand &use : op->getOpOperands())
    if (isUnsigned(use.get().getType()))
      use.set(mapElements(builder, use.get(), widen(use.get().getType()),
                          castNumber));
  Value result = op->getResult(0);
  auto type = cast<ShapedType>(result.getType());
  if (!isUnsigned(type))
    return;
  auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
  result.setType(type.clone(widen(type)));
  builder.setInsertionPointAfter(op);
  Value narrow =
      mapElements(builder, result, type.getElementType(), castNumber);
  for (OpOperand *use : uses)
    use->set(narrow);
}

void memplan::prepareUnsigned(Operation *op) {
  auto types = llvm::to_vector(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  if (llvm::none_of(types, isUnsigned) ||
      !llvm::all_of(types, llvm::IsaPred<RankedTensorType>))
    return;
  if (isa<tosa::CastOp>(op))
    return replaceByMap(op, castNumber);
  bool hasWiderType = llvm::none_of(types, [](Type type) {
    return getElementTypeOrSelf(type).isUnsignedInteger(64);
  });
  if (hasWiderType && !isa<tosa::ClzOp, tosa::ClampOp, tosa::NegateOp>(op) &&
      (op->hasTrait<OpTrait::tosa::TosaElementwiseOperator>() ||
       isa<tosa::ArgMaxOp, tosa::ReduceMaxOp, tosa::ReduceMinOp,
           tosa::ReduceSumOp, tosa::ReduceProductOp, tosa::MaxPool2dOp>(op)))
    widenUnsigned(op);
}

void memplan::convertSignCasts(ModuleOp module) {
  module.walk([](UnrealizedConversionCastOp op) {
    if (op->getNumOperands() != 1 || op->getNumResults() != 1)
      return;
    auto from = dyn_cast<RankedTensorType>(op->getOperandTypes()[0]),
         to = dyn_cast<RankedTensorType>(op->getResultTypes()[0]);
    if (from && to && !to.getEncoding() &&
        dropSign(from.getElementType()) == dropSign(to.getElementType()) &&
        succeeded(verifyCompatibleShape(from, to)))
      replaceByMap(op, reinterpret);
  });
}
