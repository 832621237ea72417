//===- Tosa.cpp - From TOSA to linalg on tensors --------------------------===//

#include "Transforms/Bufferize/Tosa.h"

#include "Transforms/Bufferize/Rescale.h"
#include "mlir/Conversion/Passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;
using namespace memplan;

void memplan::addTosaPasses(OpPassManager &pm) {
  pm.addPass(createTosaToMLProgram());
  OpPassManager &functions = pm.nest<func::FuncOp>();
  functions.addPass(createTosaToSCFPass());
  functions.addPass(tosa::createTosaToLinalgNamed());
  functions.addPass(tosa::createTosaToLinalg());
  functions.addPass(createTosaToArithPass());
  functions.addPass(createTosaToTensorPass());
}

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

static void prepareUnsigned(Operation *op) {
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

/// Upstream starts a maximum from the lowest finite number, and pads with it.
static void startFromInfinity(arith::ConstantOp constant) {
  auto value = dyn_cast<FloatAttr>(constant.getValue());
  if (!value || !value.getValue().isLargest() ||
      !APFloat::semanticsHasInf(value.getValue().getSemantics()) ||
      !llvm::all_of(constant->getUsers(),
                    llvm::IsaPred<linalg::FillOp, tensor::YieldOp>))
    return;
  constant.setValueAttr(FloatAttr::get(
      value.getType(), APFloat::getInf(value.getValue().getSemantics(),
                                       value.getValue().isNegative())));
}

LogicalResult memplan::convertTosa(ModuleOp module,
                                   function_ref<LogicalResult()> run) {
  RewritePatternSet patterns(module.getContext());
  tosa::populateTosaDecomposeTransposeConv(module.getContext(), patterns);
  walkAndApplyPatterns(module, std::move(patterns));
  DenseSet<Operation *> given;
  DenseSet<Location> extremes;
  module.walk([&](Operation *op) {
    if (isa<arith::ConstantOp>(op))
      given.insert(op);
    if (isa<tosa::ReduceMaxOp, tosa::ReduceMinOp, tosa::MaxPool2dOp,
            tosa::ArgMaxOp>(op))
      extremes.insert(op->getLoc());
    if (isa_and_present<tosa::TosaDialect>(op->getDialect()))
      prepareUnsigned(op);
  });
  if (failed(run()))
    return failure();
  lowerRescales(module);
  module.walk([&](Operation *op) {
    auto constant = dyn_cast<arith::ConstantOp>(op);
    if (constant && !given.contains(op) && extremes.contains(op->getLoc()))
      startFromInfinity(constant);
    // What is left between a signed or unsigned tensor and a signless one.
    if (isa<UnrealizedConversionCastOp>(op) && op->getNumOperands() == 1 &&
        op->getNumResults() == 1)
      if (auto from = dyn_cast<RankedTensorType>(op->getOperandTypes()[0]),
          to = dyn_cast<RankedTensorType>(op->getResultTypes()[0]);
          from && to && !to.getEncoding() &&
          dropSign(from.getElementType()) == dropSign(to.getElementType()))
        replaceByMap(op, reinterpret);
  });
  return success();
}
