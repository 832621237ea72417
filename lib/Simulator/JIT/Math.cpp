//===- Math.cpp - Lowers pure intrinsics to portable IR -------------------===//
//
// An approximate instruction is given its exact result, which is within its
// documented error. Calls that are not known here are left for `instrument`.
//
//===----------------------------------------------------------------------===//

#include "Simulator/JIT/Translate.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <cfenv>
#include <cmath>

using namespace llvm;
using namespace memplan::sim;

StringRef memplan::sim::getOperationName(const CallInst &call) {
  StringRef name = call.getCalledOperand()->getName();
  if (!name.consume_front("llvm.nvvm."))
    name.consume_front("ptx.");
  return name;
}

/// The operations that take a rounding mode.
enum class Rounded : uint32_t { Add, Sub, Mul, Div, Fma, Sqrt, Narrow };

/// The volatile variables keep the arithmetic between the changes of mode.
template <typename T>
static T computeRounded(Rounded op, int mode, double x, double y, double z) {
  volatile T a = x, b = y, c = z, result;
  volatile double wide = x;
  std::fesetround(mode);
  switch (op) {
  case Rounded::Add:
    result = a + b;
    break;
  case Rounded::Sub:
    result = a - b;
    break;
  case Rounded::Mul:
    result = a * b;
    break;
  case Rounded::Div:
    result = a / b;
    break;
  case Rounded::Fma:
    result = std::fma(a, b, c);
    break;
  case Rounded::Sqrt:
    result = std::sqrt(a);
    break;
  case Rounded::Narrow:
    result = wide;
    break;
  }
  std::fesetround(FE_TONEAREST);
  return result;
}

namespace {
/// Lowers one call, whose name is an operation and its dotted modifiers.
class MathLowering {
public:
  explicit MathLowering(CallInst &call)
      : builder(&call), type(call.getType()), inputs(call.args()) {
    std::tie(op, modifiers) = getOperationName(call).split('.');
  }

  /// Null if the operation is unknown.
  Value *lowerIntrinsic();
  Value *lowerLibraryCall();

private:
  bool has(StringRef modifier) const {
    return is_contained(split(modifiers, '.'), modifier);
  }
  Value *number(double value) { return ConstantFP::get(type, value); }
  Value *apply(Intrinsic::ID id, ArrayRef<Value *> operands) {
    return builder.CreateIntrinsic(id, {operands[0]->getType()}, operands);
  }
  Value *saturate(Value *value) {
    value = apply(Intrinsic::maxnum, {value, number(0)});
    return apply(Intrinsic::minnum, {value, number(1)});
  }
  Value *callHost(FunctionCallee callee, ArrayRef<Value *> arguments) {
    CallInst *call = builder.CreateCall(callee, arguments);
    call->addFnAttr(Attribute::get(call->getContext(), kHostFunction));
    return call;
  }
  Value *flushSubnormal(Value *value);
  Value *round(Rounded rounded, ArrayRef<Value *> operands);
  Value *lowerArithmetic();
  Value *lowerConversion();
  Value *lowerBits();

  IRBuilder<> builder;
  Type *type;
  SmallVector<Value *> inputs;
  StringRef op, modifiers;
};
} // namespace

Value *MathLowering::flushSubnormal(Value *value) {
  if (!has("ftz") || !value->getType()->isFloatTy())
    return value;
  Value *zero = ConstantFP::get(value->getType(), 0);
  Value *isTiny =
      builder.CreateFCmpOLT(apply(Intrinsic::fabs, value),
                            ConstantFP::get(value->getType(), 0x1p-126));
  return builder.CreateSelect(isTiny, apply(Intrinsic::copysign, {zero, value}),
                              value);
}

Value *MathLowering::round(Rounded rounded, ArrayRef<Value *> operands) {
  int mode = has("rz")   ? FE_TOWARDZERO
             : has("rm") ? FE_DOWNWARD
             : has("rp") ? FE_UPWARD
                         : FE_TONEAREST;
  if (mode == FE_TONEAREST) {
    switch (rounded) {
    case Rounded::Add:
      return builder.CreateFAdd(operands[0], operands[1]);
    case Rounded::Sub:
      return builder.CreateFSub(operands[0], operands[1]);
    case Rounded::Mul:
      return builder.CreateFMul(operands[0], operands[1]);
    case Rounded::Div:
      return builder.CreateFDiv(operands[0], operands[1]);
    case Rounded::Fma:
      return apply(Intrinsic::fma, operands);
    case Rounded::Sqrt:
      return apply(Intrinsic::sqrt, operands);
    case Rounded::Narrow:
      return builder.CreateFPTrunc(operands[0], type);
    }
  }
  if (!type->isFloatTy() && !type->isDoubleTy())
    return nullptr;
  Type *word = builder.getInt32Ty(), *wide = builder.getDoubleTy();
  SmallVector<Value *> arguments{
      builder.getInt32(static_cast<uint32_t>(rounded)), builder.getInt32(mode)};
  for (Value *operand : operands)
    arguments.push_back(builder.CreateFPCast(operand, wide));
  arguments.resize(5, ConstantFP::get(wide, 0));
  Address helper = type->isFloatTy()
                       ? reinterpret_cast<Address>(&computeRounded<float>)
                       : reinterpret_cast<Address>(&computeRounded<double>);
  return callHost(
      {FunctionType::get(type, {word, word, wide, wide, wide}, false),
       builder.CreateIntToPtr(builder.getInt64(helper), builder.getPtrTy())},
      arguments);
}

Value *MathLowering::lowerArithmetic() {
  if (inputs.size() == 3)
    return op == "fma" ? round(Rounded::Fma, inputs) : nullptr;
  if (inputs.size() == 2) {
    if (op == "fmax" || op == "max")
      return apply(has("nan") ? Intrinsic::maximum : Intrinsic::maxnum, inputs);
    if (op == "fmin" || op == "min")
      return apply(has("nan") ? Intrinsic::minimum : Intrinsic::minnum, inputs);
    auto rounded = StringSwitch<std::optional<Rounded>>(op)
                       .Case("add", Rounded::Add)
                       .Case("sub", Rounded::Sub)
                       .Case("mul", Rounded::Mul)
                       .Case("div", Rounded::Div)
                       .Default(std::nullopt);
    return rounded ? round(*rounded, inputs) : nullptr;
  }
  if (op == "rcp")
    return round(Rounded::Div, {number(1), inputs[0]});
  if (op == "sqrt")
    return round(Rounded::Sqrt, inputs);
  if (op == "rsqrt")
    return builder.CreateFDiv(number(1), apply(Intrinsic::sqrt, inputs));
  if (op == "saturate")
    return saturate(inputs[0]);
  // Despite its name, nvvm.round rounds ties to even.
  Intrinsic::ID id = StringSwitch<Intrinsic::ID>(op)
                         .Case("ex2", Intrinsic::exp2)
                         .Case("lg2", Intrinsic::log2)
                         .Case("sin", Intrinsic::sin)
                         .Case("cos", Intrinsic::cos)
                         .Case("tanh", Intrinsic::tanh)
                         .Case("fabs", Intrinsic::fabs)
                         .Case("floor", Intrinsic::floor)
                         .Case("ceil", Intrinsic::ceil)
                         .Case("trunc", Intrinsic::trunc)
                         .Case("round", Intrinsic::roundeven)
                         .Default(Intrinsic::not_intrinsic);
  return id ? apply(id, inputs) : nullptr;
}

/// Conversions are named `from2to`: f, d, h, bf16, i, ui, ll or ull.
Value *MathLowering::lowerConversion() {
  auto [from, to] = op.split('2');
  Value *value = inputs[0];
  if (inputs.size() != 1 || to.empty())
    return nullptr;
  if (value->getType()->isIntegerTy()) {
    if (!has("rn") || !type->isFloatingPointTy())
      return nullptr;
    return from.starts_with("u") ? builder.CreateUIToFP(value, type)
                                 : builder.CreateSIToFP(value, type);
  }
  // To the nearest, with ties away from zero.
  if (to == "tf32" && has("rna"))
    return builder.CreateSelect(
        builder.createIsFPClass(value, fcNan), builder.getInt32(0x7fffe000),
        builder.CreateAnd(builder.CreateAdd(builder.CreateBitCast(value, type),
                                            builder.getInt32(0x1000)),
                          0xffffe000));
  if (to == "f" || to == "bf16")
    return round(Rounded::Narrow, value);
  if (to == "h")
    return builder.CreateBitCast(
        builder.CreateFPTrunc(value, builder.getHalfTy()), type);
  if (!to.ends_with("i") && !to.ends_with("ll"))
    return nullptr;
  if (!has("rz"))
    value = apply(has("rm")   ? Intrinsic::floor
                  : has("rp") ? Intrinsic::ceil
                              : Intrinsic::roundeven,
                  value);
  return builder.CreateIntrinsic(to.starts_with("u") ? Intrinsic::fptoui_sat
                                                     : Intrinsic::fptosi_sat,
                                 {type, value->getType()}, value);
}

Value *MathLowering::lowerBits() {
  Type *wide = builder.getInt64Ty();
  auto join = [&] {
    return builder.CreateOr(
        builder.CreateZExt(inputs[0], wide),
        builder.CreateShl(builder.CreateZExt(inputs[1], wide), 32));
  };
  if (op == "lohi")
    return builder.CreateBitCast(join(), type);
  if (op == "d2i" && (has("hi") || has("lo")))
    return builder.CreateTrunc(
        builder.CreateLShr(builder.CreateBitCast(inputs[0], wide),
                           has("hi") ? 32 : 0),
        type);
  if (op == "mulhi") {
    unsigned bits = type->getIntegerBitWidth();
    auto extend = [&](Value *input) {
      return builder.CreateIntCast(input, builder.getIntNTy(2 * bits),
                                   !modifiers.starts_with("u"));
    };
    Value *product = builder.CreateMul(extend(inputs[0]), extend(inputs[1]));
    return builder.CreateTrunc(builder.CreateLShr(product, bits), type);
  }
  if (op != "prmt" || !modifiers.empty())
    return nullptr;
  // Each nibble picks one of eight bytes, or with its top bit the byte's sign.
  Value *bytes = join(), *result = builder.getInt32(0);
  for (unsigned index = 0; index < 4; ++index) {
    Value *nibble = builder.CreateLShr(inputs[2], 4 * index);
    Value *shift = builder.CreateShl(builder.CreateAnd(nibble, 7), 3);
    Value *byte = builder.CreateTrunc(
        builder.CreateLShr(bytes, builder.CreateZExt(shift, wide)),
        builder.getInt8Ty());
    byte =
        builder.CreateSelect(builder.CreateIsNull(builder.CreateAnd(nibble, 8)),
                             byte, builder.CreateAShr(byte, 7));
    result = builder.CreateOr(
        result, builder.CreateShl(builder.CreateZExt(byte, type), 8 * index));
  }
  return result;
}

Value *MathLowering::lowerIntrinsic() {
  if (inputs.empty() || has("xorsign") || has("relu") || has("satfinite"))
    return nullptr;
  if (Value *result = lowerBits())
    return result;
  for (Value *&input : inputs)
    input = flushSubnormal(input);
  bool isArithmetic = type->isFPOrFPVectorTy() && inputs[0]->getType() == type;
  Value *result = isArithmetic ? lowerArithmetic() : lowerConversion();
  if (!result)
    return nullptr;
  return flushSubnormal(has("sat") ? saturate(result) : result);
}

/// Where libdevice was not linked in, the host's libm stands in for it.
Value *MathLowering::lowerLibraryCall() {
  static constexpr StringLiteral kFunctions[] = {
      "acos", "acosh", "asin",  "asinh", "atan",      "atan2", "atanh",
      "cbrt", "ceil",  "cos",   "cosh",  "copysign",  "erf",   "erfc",
      "exp",  "exp2",  "expm1", "fabs",  "floor",     "fma",   "fmax",
      "fmin", "fmod",  "hypot", "ldexp", "log",       "log10", "log1p",
      "log2", "pow",   "rint",  "round", "remainder", "sin",   "sinh",
      "sqrt", "tan",   "tanh",  "trunc", "nearbyint", "exp10"};
  op.consume_front("__nv_");
  op.consume_front("fast_");
  StringRef name = type->isFloatTy() ? op.drop_back() : op;
  if (inputs.empty())
    return nullptr;
  if (op.starts_with("isnan"))
    return builder.CreateZExt(builder.createIsFPClass(inputs[0], fcNan), type);
  if (op.starts_with("isinf"))
    return builder.CreateZExt(builder.createIsFPClass(inputs[0], fcInf), type);
  if (op == "finitef" || op == "isfinited")
    return builder.CreateZExt(builder.createIsFPClass(inputs[0], fcFinite),
                              type);
  if (op == "abs")
    return builder.CreateBinaryIntrinsic(Intrinsic::abs, inputs[0],
                                         builder.getFalse());
  if (name == "rsqrt")
    return builder.CreateFDiv(number(1), apply(Intrinsic::sqrt, inputs));
  if (name == "powi") {
    name = "pow";
    inputs[1] = builder.CreateSIToFP(inputs[1], type);
  }
  if (!is_contained(kFunctions, name))
    return nullptr;
  auto types = map_to_vector(inputs, [](Value *in) { return in->getType(); });
  Module *module = builder.GetInsertBlock()->getModule();
  std::string symbol = name.str() + (type->isFloatTy() ? "f" : "");
  return callHost(module->getOrInsertFunction(
                      symbol, FunctionType::get(type, types, false)),
                  inputs);
}

/// A GPU does not trap on a division that has no result, and the host does.
static void guardDivision(BinaryOperator &division) {
  Value *divisor = division.getOperand(1);
  if (auto *constant = dyn_cast<ConstantInt>(divisor);
      constant && !constant->isZero())
    return;
  IRBuilder<> builder(&division);
  Type *type = divisor->getType();
  divisor = builder.CreateFreeze(divisor);
  Value *traps = builder.CreateIsNull(divisor);
  if (division.getOpcode() == Instruction::SDiv ||
      division.getOpcode() == Instruction::SRem) {
    Value *lowest = ConstantInt::get(
        type, APInt::getSignedMinValue(type->getScalarSizeInBits()));
    traps = builder.CreateOr(
        traps,
        builder.CreateAnd(
            builder.CreateICmpEQ(division.getOperand(0), lowest),
            builder.CreateICmpEQ(divisor, Constant::getAllOnesValue(type))));
  }
  division.setOperand(
      1, builder.CreateSelect(traps, ConstantInt::get(type, 1), divisor));
}

static Value *lowerMathCall(CallInst &call) {
  StringRef name = call.getCalledOperand()->getName();
  if (name.starts_with("__nv_"))
    return MathLowering(call).lowerLibraryCall();
  if (name != getOperationName(call))
    return MathLowering(call).lowerIntrinsic();
  if (call.getIntrinsicID() != Intrinsic::fmuladd)
    return nullptr;
  return IRBuilder<>(&call).CreateIntrinsic(Intrinsic::fma, {call.getType()},
                                            to_vector_of<Value *>(call.args()));
}

void memplan::sim::lowerMath(Function &function) {
  for (Instruction *instruction : collectAll<Instruction>(function)) {
    // Results must not depend on how hard the host's compiler tries.
    if (isa<FPMathOperator>(instruction))
      instruction->copyFastMathFlags(FastMathFlags());
    if (instruction->isIntDivRem())
      guardDivision(*cast<BinaryOperator>(instruction));
    auto *call = dyn_cast<CallInst>(instruction);
    if (Value *result = call ? lowerMathCall(*call) : nullptr) {
      call->replaceAllUsesWith(result);
      call->eraseFromParent();
    }
  }
}
