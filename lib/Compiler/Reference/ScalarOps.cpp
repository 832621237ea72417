//===- ScalarOps.cpp - What arith and math ops compute --------------------===//
//
// Where an op's result is undefined, such as a division by zero, any number
// will do, but the interpreter must not trap.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Reference/ScalarOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace mlir;
using namespace memplan::reference;

Cell memplan::reference::toCell(Attribute number) {
  if (auto real = dyn_cast<FloatAttr>(number))
    return {.real = real.getValueAsDouble()};
  return {cast<IntegerAttr>(number).getValue().getSExtValue()};
}

template <typename Number>
static Number readCell(Cell cell, uint64_t mask) {
  if constexpr (std::is_same_v<Number, double>)
    return cell.real;
  else if constexpr (std::is_same_v<Number, uint64_t>)
    return cell.integer & mask;
  else
    return cell.integer;
}

/// Applies `function` to operands that are read as `double`, `int64_t`, or,
/// with `mask`, `uint64_t`.
template <typename Number>
static LaneFunction lift(auto function, uint64_t mask = 0) {
  return [=](MutableArrayRef<Cell> results, const Cell *const *operands) {
    for (size_t lane = 0; lane < results.size(); ++lane) {
      auto get = [&](int index) {
        return readCell<Number>(operands[index][lane], mask);
      };
      auto result = [&] {
        if constexpr (std::is_invocable_v<decltype(function), Number>)
          return function(get(0));
        else if constexpr (std::is_invocable_v<decltype(function), Number,
                                               Number>)
          return function(get(0), get(1));
        else
          return function(get(0), get(1), get(2));
      }();
      if constexpr (std::is_floating_point_v<decltype(result)>)
        results[lane].real = result;
      else
        results[lane].integer = result;
    }
  };
}

static double getMaximum(double a, double b) {
  if (std::isnan(a) || std::isnan(b))
    return NAN;
  return a == b ? (std::signbit(a) ? b : a) : std::max(a, b);
}

static int64_t toSigned(double value) {
  return std::abs(value) < 0x1p63 ? static_cast<int64_t>(value) : INT64_MIN;
}

static uint64_t toUnsigned(double value) {
  return value >= 0 && value < 0x1p64 ? static_cast<uint64_t>(value) : 0;
}

static LaneFunction getLibraryFunction(StringRef name) {
  auto *function = llvm::StringSwitch<double (*)(double)>(name)
                       .Case("absf", std::fabs)
                       .Case("acos", std::acos)
                       .Case("acosh", std::acosh)
                       .Case("asin", std::asin)
                       .Case("asinh", std::asinh)
                       .Case("atan", std::atan)
                       .Case("atanh", std::atanh)
                       .Case("cbrt", std::cbrt)
                       .Case("ceil", std::ceil)
                       .Case("cos", std::cos)
                       .Case("cosh", std::cosh)
                       .Case("erf", std::erf)
                       .Case("erfc", std::erfc)
                       .Case("exp", std::exp)
                       .Case("exp2", std::exp2)
                       .Case("expm1", std::expm1)
                       .Case("floor", std::floor)
                       .Case("log", std::log)
                       .Case("log10", std::log10)
                       .Case("log1p", std::log1p)
                       .Case("log2", std::log2)
                       .Case("round", std::round)
                       .Case("roundeven", std::nearbyint)
                       .Case("sin", std::sin)
                       .Case("sinh", std::sinh)
                       .Case("sqrt", std::sqrt)
                       .Case("tan", std::tan)
                       .Case("tanh", std::tanh)
                       .Case("trunc", std::trunc)
                       .Default(nullptr);
  return function ? lift<double>(function) : nullptr;
}

static LaneFunction getRealFunction(StringRef name, FloatType type) {
  auto real = [](auto function) { return lift<double>(function); };
  double leastNormal = APFloat::getSmallestNormalized(type.getFloatSemantics())
                           .convertToDouble();
  return llvm::StringSwitch<LaneFunction>(name)
      .Case("addf", real(std::plus<double>()))
      .Case("subf", real(std::minus<double>()))
      .Case("mulf", real(std::multiplies<double>()))
      .Case("divf", real(std::divides<double>()))
      .Case("negf", real(std::negate<double>()))
      .Cases({"extf", "truncf"}, real([](double a) { return a; }))
      .Case("remf", real([](double a, double b) { return std::fmod(a, b); }))
      .Case("powf", real([](double a, double b) { return std::pow(a, b); }))
      .Case("atan2", real([](double a, double b) { return std::atan2(a, b); }))
      .Case("copysign",
            real([](double a, double b) { return std::copysign(a, b); }))
      .Case("maxnumf", real([](double a, double b) { return std::fmax(a, b); }))
      .Case("minnumf", real([](double a, double b) { return std::fmin(a, b); }))
      .Case("maximumf", real(getMaximum))
      .Case("minimumf",
            real([](double a, double b) { return -getMaximum(-a, -b); }))
      .Case("rsqrt", real([](double a) { return 1 / std::sqrt(a); }))
      .Case("fma", real([](double a, double b, double c) {
              return std::fma(a, b, c);
            }))
      .Case("clampf", real([](double a, double low, double high) {
              return getMaximum(-getMaximum(-a, -high), low);
            }))
      .Case("isnan", real([](double a) { return std::isnan(a); }))
      .Case("isinf", real([](double a) { return std::isinf(a); }))
      .Case("isfinite", real([](double a) { return std::isfinite(a); }))
      .Case("isnormal", real([=](double a) {
              return std::isfinite(a) && std::abs(a) >= leastNormal;
            }))
      .Case("fptosi", real(toSigned))
      .Case("fptoui", real(toUnsigned))
      .Case("fpowi",
            [](MutableArrayRef<Cell> results, const Cell *const *operands) {
              for (auto [lane, result] : llvm::enumerate(results))
                result.real =
                    std::pow(operands[0][lane].real, operands[1][lane].integer);
            })
      .Default(getLibraryFunction(name));
}

static int64_t getPower(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1)
    return 0;
  uint64_t power = 1, square = base;
  for (uint64_t bits = exponent; bits != 0; bits >>= 1, square *= square)
    power *= bits & 1 ? square : 1;
  return power;
}

static LaneFunction getSignedFunction(StringRef name) {
  auto both = [](auto function) { return lift<int64_t>(function); };
  auto dividing = [](auto function) {
    return lift<int64_t>([=](int64_t a, int64_t b) -> int64_t {
      return b == 0 || (b == -1 && a == INT64_MIN) ? 0 : function(a, b);
    });
  };
  return llvm::StringSwitch<LaneFunction>(name)
      .Cases({"extsi", "trunci", "index_cast"},
             both([](int64_t a) { return a; }))
      .Case("sitofp", both([](int64_t a) { return static_cast<double>(a); }))
      .Case("divsi", dividing(std::divides<int64_t>()))
      .Case("remsi", dividing(std::modulus<int64_t>()))
      .Case("floordivsi", dividing(llvm::divideFloorSigned<int64_t, int64_t>))
      .Case("ceildivsi", dividing(llvm::divideCeilSigned<int64_t, int64_t>))
      .Case("maxsi", both([](int64_t a, int64_t b) { return std::max(a, b); }))
      .Case("minsi", both([](int64_t a, int64_t b) { return std::min(a, b); }))
      .Case("shrsi", both([](int64_t a, int64_t b) { return a >> (b & 63); }))
      .Case("absi", both([](int64_t a) { return llvm::AbsoluteValue(a); }))
      .Case("ipowi", both(getPower))
      .Default(nullptr);
}

static LaneFunction getIntegerFunction(StringRef name, Format format) {
  auto bits = [&](auto function) {
    return lift<uint64_t>(function, format.getMask());
  };
  auto dividing = [&](auto function) {
    return bits(
        [=](uint64_t a, uint64_t b) { return b == 0 ? 0 : function(a, b); });
  };
  int width = format.bits;
  return llvm::StringSwitch<LaneFunction>(name)
      .Case("addi", bits(std::plus<uint64_t>()))
      .Case("subi", bits(std::minus<uint64_t>()))
      .Case("muli", bits(std::multiplies<uint64_t>()))
      .Case("andi", bits(std::bit_and<uint64_t>()))
      .Case("ori", bits(std::bit_or<uint64_t>()))
      .Case("xori", bits(std::bit_xor<uint64_t>()))
      .Cases({"extui", "index_castui", "unrealized_conversion_cast"},
             bits([](uint64_t a) { return a; }))
      .Case("uitofp", bits([](uint64_t a) { return static_cast<double>(a); }))
      .Case("divui", dividing(std::divides<uint64_t>()))
      .Case("remui", dividing(std::modulus<uint64_t>()))
      .Case("ceildivui", dividing([](uint64_t a, uint64_t b) {
              return llvm::divideCeil(a, b);
            }))
      .Case("maxui",
            bits([](uint64_t a, uint64_t b) { return std::max(a, b); }))
      .Case("minui",
            bits([](uint64_t a, uint64_t b) { return std::min(a, b); }))
      .Case("shli", bits([](uint64_t a, uint64_t b) { return a << (b & 63); }))
      .Case("shrui", bits([](uint64_t a, uint64_t b) { return a >> (b & 63); }))
      .Case("ctpop", bits([](uint64_t a) { return llvm::popcount(a); }))
      .Case("ctlz",
            bits([=](uint64_t a) { return width - llvm::bit_width(a); }))
      .Case("cttz", bits([=](uint64_t a) {
              return std::min(llvm::countr_zero(a), width);
            }))
      .Default(getSignedFunction(name));
}

/// A predicate is spelt as its kind, if any, and then a relation, as in `ult`.
template <typename Number>
static LaneFunction getComparison(StringRef relation, bool ifUnordered = false,
                                  uint64_t mask = 0) {
  bool ifLess = llvm::is_contained({"lt", "le", "ne", "rd"}, relation);
  bool ifEqual = llvm::is_contained({"eq", "le", "ge", "rd"}, relation);
  bool ifGreater = llvm::is_contained({"gt", "ge", "ne", "rd"}, relation);
  return lift<Number>(
      [=](Number a, Number b) {
        return a < b    ? ifLess
               : a == b ? ifEqual
               : a > b  ? ifGreater
                        : ifUnordered;
      },
      mask);
}

static LaneFunction getComparison(arith::CmpFPredicate predicate) {
  StringRef name = stringifyEnum(predicate);
  if (name == "true")
    return getComparison<double>("rd", true);
  return getComparison<double>(name.drop_front(), name.starts_with("u"));
}

/// TOSA's integers are signed unless their type says otherwise.
static LaneFunction getTosaCast(Type from, Type to, Format format) {
  if (to.isInteger(1))
    return format.kind == Format::Integer
               ? lift<int64_t>([](int64_t a) { return a != 0; })
               : lift<double>([](double a) { return a != 0; });
  if (format.kind == Format::Integer) {
    bool isUnsigned = from.isUnsignedInteger() || from.isInteger(1);
    return getIntegerFunction(to.isInteger()
                                  ? (isUnsigned ? "extui" : "extsi")
                                  : (isUnsigned ? "uitofp" : "sitofp"),
                              format);
  }
  if (!to.isInteger())
    return lift<double>([](double a) { return a; });
  unsigned bits = to.getIntOrFloatBitWidth();
  if (to.isUnsignedInteger())
    return lift<double>([most = llvm::maxUIntN(bits)](double a) {
      return a >= static_cast<double>(most) ? most
                                            : toUnsigned(std::nearbyint(a));
    });
  return lift<double>([most = llvm::maxIntN(bits)](double a) {
    return a >= static_cast<double>(most)
               ? most
               : std::max(toSigned(std::nearbyint(a)), -most - 1);
  });
}

LaneFunction memplan::reference::getLaneFunction(Operation *op) {
  if (op->getNumResults() != 1 || op->getNumOperands() == 0)
    return nullptr;
  Type type = getElementTypeOrSelf(op->getOperand(0));
  Type resultType = getElementTypeOrSelf(op->getResult(0));
  std::optional<Format> from = Format::of(type), to = Format::of(resultType);
  if (!from || !to)
    return nullptr;
  if (isa<tosa::CastOp>(op))
    return getTosaCast(type, resultType, *from);
  if (!isa<UnrealizedConversionCastOp>(op) &&
      !isa_and_present<arith::ArithDialect, math::MathDialect>(
          op->getDialect()))
    return nullptr;
  if (isa<arith::SelectOp>(op))
    return lift<int64_t>(
        [](int64_t choice, int64_t a, int64_t b) { return choice ? a : b; });
  if (isa<arith::BitcastOp>(op))
    return [=](MutableArrayRef<Cell> results, const Cell *const *operands) {
      std::array<char, sizeof(Cell)> bytes = {};
      for (auto [lane, result] : llvm::enumerate(results)) {
        from->store(bytes.data(), 0, operands[0][lane]);
        to->load(bytes.data(), 0, result);
      }
    };
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return getComparison(compare.getPredicate());
  if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
    StringRef name = stringifyEnum(compare.getPredicate());
    return name.starts_with("u")
               ? getComparison<uint64_t>(name.take_back(2), false,
                                         from->getMask())
               : getComparison<int64_t>(name.take_back(2));
  }
  StringRef name = op->getName().stripDialect();
  if (auto real = dyn_cast<FloatType>(type))
    return getRealFunction(name, real);
  return getIntegerFunction(name, *from);
}
