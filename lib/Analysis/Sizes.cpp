//===- Sizes.cpp - Sizes as polynomials -----------------------------------===//

#include "Analysis/Sizes.h"

#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/SmallSet.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace memplan;

/// Past these, a polynomial is no size, and becomes a variable.
static constexpr size_t kMostTerms = 16, kMostFactors = 6;
static constexpr int64_t kLargestCoefficient = int64_t{1} << 40;

Size Size::ofVariable(unsigned variable) {
  Size size;
  size.add({variable}, 1);
  return size;
}

void Size::add(const Factors &factors, uint64_t coefficient) {
  terms[factors] += coefficient;
  if (terms[factors] == 0)
    terms.erase(factors);
}

std::optional<int64_t> Size::getConstant() const {
  if (terms.empty())
    return 0;
  auto [factors, coefficient] = *terms.rbegin();
  return factors.empty() ? std::optional(coefficient) : std::nullopt;
}

Size Size::operator+(const Size &other) const {
  Size sum = *this;
  for (const auto &[factors, coefficient] : other.terms)
    sum.add(factors, coefficient);
  return sum;
}

Size Size::operator*(const Size &other) const {
  Size product;
  for (const auto &[left, scale] : terms)
    for (const auto &[right, coefficient] : other.terms) {
      Factors factors;
      std::ranges::merge(left, right, std::back_inserter(factors));
      product.add(factors, static_cast<uint64_t>(scale) * coefficient);
    }
  return product;
}

std::optional<Size> Size::divideExactly(const Size &divisor) const {
  if (divisor.terms.size() != 1 || divisor.terms.begin()->second <= 0)
    return std::nullopt;
  const auto &[common, scale] = *divisor.terms.begin();
  Size quotient;
  for (const auto &[factors, coefficient] : terms) {
    if (coefficient % scale != 0 || !std::ranges::includes(factors, common))
      return std::nullopt;
    Factors rest;
    std::ranges::set_difference(factors, common, std::back_inserter(rest));
    quotient.add(rest, coefficient / scale);
  }
  return quotient;
}

static int64_t saturate(__int128 value) {
  return std::clamp<__int128>(value, INT64_MIN, INT64_MAX);
}

static SizeRange multiplyRanges(SizeRange lhs, SizeRange rhs) {
  auto times = [](__int128 a, __int128 b) { return saturate(a * b); };
  auto [least, most] =
      std::minmax({times(lhs.least, rhs.least), times(lhs.least, rhs.most),
                   times(lhs.most, rhs.least), times(lhs.most, rhs.most)});
  return {least, most};
}

static SizeRange unite(SizeRange lhs, SizeRange rhs) {
  return {std::min(lhs.least, rhs.least), std::max(lhs.most, rhs.most)};
}

SizeRange Sizes::getRange(const Size &size) const {
  if (std::optional<int64_t> constant = size.getConstant())
    return {*constant, *constant};
  SizeRange sum{0, 0};
  for (const auto &[factors, coefficient] : size.getTerms()) {
    SizeRange term{coefficient, coefficient};
    if (llvm::AbsoluteValue(coefficient) > kLargestCoefficient)
      return {};
    for (unsigned factor : factors) {
      if (!variables[factor].range.isKnown())
        return {};
      term = multiplyRanges(term, variables[factor].range);
    }
    // What has no bound gains none by an addition.
    auto add = [](int64_t a, int64_t b, int64_t none) {
      bool isOpen =
          none < 0 ? std::min(a, b) <= -INT64_MAX : std::max(a, b) == INT64_MAX;
      return isOpen ? none : saturate(static_cast<__int128>(a) + b);
    };
    sum = {add(sum.least, term.least, INT64_MIN),
           add(sum.most, term.most, INT64_MAX)};
  }
  return sum;
}

SizeRange Sizes::getDifference(const Size &lhs, const Size &rhs) const {
  bool mayWrap = !getRange(lhs).isKnown() || !getRange(rhs).isKnown() ||
                 (lhs.getConstant() && rhs.getConstant());
  return mayWrap && lhs != rhs ? SizeRange() : getRange(lhs - rhs);
}

bool Sizes::isKnownOnEntry(const Size &size) const {
  return llvm::all_of(size.getTerms(), [&](const auto &term) {
    return llvm::all_of(term.first, [&](unsigned factor) {
      return variables[factor].isKnownOnEntry;
    });
  });
}

bool Sizes::isSizeType(Type type) {
  return type.isIndex() || type.isSignlessInteger(64) ||
         type.isSignlessInteger(1);
}

static bool isFunctionArgument(Value value) {
  return isa<BlockArgument>(value) && value.getParentBlock()->isEntryBlock() &&
         isa<FunctionOpInterface>(value.getParentBlock()->getParentOp());
}

Size Sizes::addVariable(Variable variable) {
  variable.isKnownOnEntry |= isFunctionArgument(variable.value);
  variables.push_back(variable);
  return Size::ofVariable(variables.size() - 1);
}

Size Sizes::derive(Operation *op, SizeRange range, bool isSafe) {
  std::vector<Size> operands;
  for (Value operand : op->getOperands()) {
    operands.push_back(get(operand));
    isSafe &= isKnownOnEntry(operands.back());
  }
  auto [entry, isNew] = derived.try_emplace(
      {op->getName().getAsOpaquePointer(),
       op->getAttrDictionary().getAsOpaquePointer(), std::move(operands)});
  if (isNew)
    entry->second = addVariable({op->getResult(0), 0, range, isSafe, true});
  return entry->second;
}

Size Sizes::computeQuotient(Operation *op) {
  Size lhs = get(op->getOperand(0)), rhs = get(op->getOperand(1));
  SizeRange dividend = getRange(lhs), divisor = getRange(rhs), range;
  if (dividend.least < 0 || divisor.least < 0)
    return derive(op, range, divisor.least > 0);
  bool isRemainder = isa<arith::RemSIOp, arith::RemUIOp>(op);
  if (std::optional<Size> quotient = lhs.divideExactly(rhs))
    return isRemainder ? 0 : *quotient;
  range = {0, dividend.most};
  if (isRemainder && divisor.most != INT64_MAX)
    range.most = std::min(range.most, divisor.most - 1);
  else if (!isRemainder && divisor.least > 0 && range.most != INT64_MAX)
    range.most = isa<arith::CeilDivSIOp, arith::CeilDivUIOp>(op)
                     ? llvm::divideCeilSigned(range.most, divisor.least)
                     : range.most / divisor.least;
  return derive(op, range, divisor.least > 0);
}

Size Sizes::computeAffine(Operation *op) {
  AffineMap map = cast<affine::AffineApplyOp>(op).getAffineMap();
  // An inexact quotient has only a range.
  using Part = std::pair<std::optional<Size>, SizeRange>;
  auto evaluate = [&](auto &self, AffineExpr expr) -> Part {
    std::optional<Size> size;
    if (auto constant = dyn_cast<AffineConstantExpr>(expr))
      size = constant.getValue();
    else if (auto dim = dyn_cast<AffineDimExpr>(expr))
      size = get(op->getOperand(dim.getPosition()));
    else if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
      size = get(op->getOperand(map.getNumDims() + symbol.getPosition()));
    if (size)
      return {size, getRange(*size)};
    auto [lhs, left] = self(self, cast<AffineBinaryOpExpr>(expr).getLHS());
    auto [rhs, right] = self(self, cast<AffineBinaryOpExpr>(expr).getRHS());
    if (lhs && rhs && expr.getKind() == AffineExprKind::Add)
      size = *lhs + *rhs;
    else if (lhs && rhs && expr.getKind() == AffineExprKind::Mul)
      size = *lhs * *rhs;
    else if (lhs && rhs && expr.getKind() != AffineExprKind::Mod &&
             left.least >= 0 && right.least > 0)
      size = lhs->divideExactly(*rhs);
    return {size, size ? getRange(*size) : SizeRange()};
  };
  std::optional<Size> size = evaluate(evaluate, map.getResult(0)).first;
  return size ? *size : derive(op, {}, map.getResult(0).isPureAffine());
}

Size Sizes::computeComparison(Operation *op) {
  using Predicate = arith::CmpIPredicate;
  Predicate predicate = cast<arith::CmpIOp>(op).getPredicate();
  Size lhs = get(op->getOperand(0)), rhs = get(op->getOperand(1));
  auto holds = [&](int64_t a, int64_t b) {
    unsigned bits = op->getOperand(0).getType().isInteger(1) ? 1 : 64;
    return arith::applyCmpPredicate(predicate, APInt(64, a).trunc(bits),
                                    APInt(64, b).trunc(bits));
  };
  if (lhs.getConstant() && rhs.getConstant())
    return holds(*lhs.getConstant(), *rhs.getConstant());
  bool isSigned = predicate < Predicate::ult ||
                  std::min(getRange(lhs).least, getRange(rhs).least) >= 0;
  auto [least, most] = getDifference(lhs, rhs);
  llvm::SmallSet<bool, 2> outcomes;
  if (least < 0)
    outcomes.insert(holds(0, 1));
  if (least <= 0 && most >= 0)
    outcomes.insert(holds(0, 0));
  if (most > 0)
    outcomes.insert(holds(1, 0));
  return isSigned && outcomes.size() == 1 ? Size(*outcomes.begin())
                                          : derive(op, {0, 1});
}

Size Sizes::compute(Operation *op) {
  Value result = op->getResult(0);
  bool isFlag = result.getType().isInteger(1);
  auto opaque = [&] {
    return addVariable({result, 0, isFlag ? SizeRange{0, 1} : SizeRange()});
  };
  if (auto size = dyn_cast<memref::DimOp>(op)) {
    auto type = dyn_cast<MemRefType>(size.getSource().getType());
    int64_t dim = size.getConstantIndex().value_or(-1);
    return type && dim >= 0 && dim < type.getRank()
               ? getDim(size.getSource(), dim)
               : opaque();
  }
  if (!llvm::all_of(op->getOperandTypes(), isSizeType))
    return opaque();
  auto operand = [&](unsigned index) { return get(op->getOperand(index)); };
  if (isa<arith::CmpIOp>(op))
    return computeComparison(op);
  if (isa<arith::SelectOp>(op)) {
    if (std::optional<int64_t> choice = operand(0).getConstant())
      return operand(*choice ? 1 : 2);
    return operand(1) == operand(2)
               ? operand(1)
               : derive(op, unite(getRange(operand(1)), getRange(operand(2))));
  }
  if (isFlag)
    return isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op)
               ? derive(op, {0, 1})
               : opaque();
  return TypeSwitch<Operation *, Size>(op)
      .Case<arith::IndexCastUIOp, arith::ExtUIOp>(
          [&](auto) { return operand(0); })
      .Case([&](arith::IndexCastOp cast) {
        return operand(0) * (cast.getIn().getType().isInteger(1) ? -1 : 1);
      })
      .Case([&](affine::AffineApplyOp) { return computeAffine(op); })
      .Case([&](arith::AddIOp) { return operand(0) + operand(1); })
      .Case([&](arith::SubIOp) { return operand(0) - operand(1); })
      .Case([&](arith::MulIOp) { return operand(0) * operand(1); })
      .Case<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp,
            arith::CeilDivSIOp, arith::CeilDivUIOp, arith::RemSIOp,
            arith::RemUIOp>([&](auto) { return computeQuotient(op); })
      .Case<arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp>(
          [&](auto) {
            SizeRange lhs = getRange(operand(0)), rhs = getRange(operand(1));
            if (isa<arith::MinUIOp, arith::MaxUIOp>(op) &&
                std::min(lhs.least, rhs.least) < 0)
              return derive(op, {});
            bool isMin = isa<arith::MinSIOp, arith::MinUIOp>(op);
            auto [least, most] = getDifference(operand(0), operand(1));
            if (least >= 0 || most <= 0)
              return operand((least >= 0) == isMin);
            auto pick = [&](int64_t a, int64_t b) {
              return isMin ? std::min(a, b) : std::max(a, b);
            };
            // A bound on one side would not keep later arithmetic from
            // wrapping.
            SizeRange range{pick(lhs.least, rhs.least),
                            pick(lhs.most, rhs.most)};
            return derive(op,
                          lhs.isKnown() && rhs.isKnown() ? range : SizeRange());
          })
      .Default([&](Operation *) { return opaque(); });
}

Size Sizes::get(OpFoldResult integer) {
  if (auto value = dyn_cast<Value>(integer))
    return get(value);
  return cast<IntegerAttr>(cast<Attribute>(integer)).getInt();
}

Size Sizes::get(Value integer) {
  if (APInt constant; matchPattern(integer, m_ConstantInt(&constant)))
    return static_cast<int64_t>(constant.getZExtValue());
  if (auto found = known.find({integer, 0}); found != known.end())
    return found->second;
  Operation *op = integer.getDefiningOp();
  Size size =
      op && op->getNumResults() == 1 ? compute(op) : addVariable({integer});
  if (size.getTerms().size() > kMostTerms ||
      llvm::any_of(size.getTerms(), [](const auto &term) {
        return term.first.size() > kMostFactors;
      }))
    size = addVariable({integer});
  return known[{integer, 0}] = size;
}

/// A loop that keeps a size has the one that it started with.
Size Sizes::computeCarriedDim(BlockArgument carried, int64_t dim) {
  auto loop = cast<scf::ForOp>(carried.getOwner()->getParentOp());
  Size first = getDim(loop.getTiedLoopInit(carried)->get(), dim);
  unsigned index = variables.size();
  Size own = known[{carried, dim}] = addVariable({carried, dim, {0}});
  Size next = getDim(loop.getTiedLoopYieldedValue(carried)->get(), dim);
  if (next != own && next != first)
    return own;
  variables[index].range = unite(getRange(first), {0, 0});
  return first;
}

Size Sizes::computeDim(Value memref, int64_t dim) {
  auto opaque = [&](int64_t most = INT64_MAX) {
    return addVariable({memref, dim, {0, most}});
  };
  Operation *op = memref.getDefiningOp();
  if (!op) {
    if (isa<scf::ForOp>(memref.getParentBlock()->getParentOp()))
      return computeCarriedDim(cast<BlockArgument>(memref), dim);
    return opaque(getDeclaredBound(memref, dim).value_or(INT64_MAX));
  }
  auto either = [&](Value lhs, Value rhs) {
    Size left = getDim(lhs, dim), right = getDim(rhs, dim);
    return left == right ? left
                         : opaque(unite(getRange(left), getRange(right)).most);
  };
  auto type = cast<MemRefType>(memref.getType());
  unsigned number = cast<OpResult>(memref).getResultNumber();
  return TypeSwitch<Operation *, Size>(op)
      .Case<memref::AllocOp, memref::AllocaOp, IntervalOp>([&](auto made) {
        return get(Value(made.getDynamicSizes()[type.getDynamicDimIndex(dim)]));
      })
      .Case([&](memref::SubViewOp slice) {
        return get(Value(slice.getSizes()[type.getDynamicDimIndex(dim)]));
      })
      .Case([&](memref::ExpandShapeOp view) {
        return get(view.getMixedOutputShape()[dim]);
      })
      .Case([&](memref::CollapseShapeOp view) {
        Size product = 1;
        for (SmallVector<ReassociationIndices, 4> groups =
                 view.getReassociationIndices();
             int64_t part : groups[dim])
          product = product * getDim(view.getSrc(), part);
        return product;
      })
      .Case([&](memref::CastOp view) {
        return isa<MemRefType>(view.getSource().getType())
                   ? getDim(view.getSource(), dim)
                   : opaque();
      })
      .Case([&](arith::SelectOp select) {
        return either(select.getTrueValue(), select.getFalseValue());
      })
      .Case([&](scf::IfOp branch) {
        return either(branch.thenYield().getOperand(number),
                      branch.elseYield().getOperand(number));
      })
      .Case([&](scf::ForOp loop) {
        Size first = getDim(loop.getInitArgs()[number], dim);
        return getDim(loop.getRegionIterArg(number), dim) == first ? first
                                                                   : opaque();
      })
      .Default([&](Operation *) { return opaque(); });
}

Size Sizes::getDim(Value memref, int64_t dim) {
  auto type = cast<MemRefType>(memref.getType());
  if (!type.isDynamicDim(dim))
    return type.getDimSize(dim);
  if (auto found = known.find({memref, dim}); found != known.end())
    return found->second;
  Size size = computeDim(memref, dim);
  return known[{memref, dim}] = size;
}

Value Sizes::buildVariable(OpBuilder &builder, Location loc, unsigned index,
                           Built &built) {
  Variable variable = variables[index];
  Value &value = built[{Size::ofVariable(index), nullptr}];
  if (value)
    return value;
  if (isa<MemRefType>(variable.value.getType()))
    return value = memref::DimOp::create(builder, loc, variable.value,
                                         variable.dim);
  if (!variable.isDerived)
    return value = variable.value;
  Operation *op = variable.value.getDefiningOp();
  SmallVector<Value> operands;
  for (Value operand : op->getOperands())
    operands.push_back(
        build(builder, loc, get(operand), operand.getType(), built));
  Operation *copy = builder.clone(*op);
  copy->setOperands(operands);
  return value = copy->getResult(0);
}

Value Sizes::build(OpBuilder &builder, Location loc, const Size &size,
                   Type type, Built &built) {
  Value &result = built[{size, type.getAsOpaquePointer()}];
  if (result)
    return result;
  auto convert = [&](Value value, Type to) {
    return value.getType() == to
               ? value
               : arith::IndexCastUIOp::create(builder, loc, to, value);
  };
  Type index = builder.getIndexType();
  if (std::optional<int64_t> constant = size.getConstant())
    return result = arith::ConstantOp::create(
               builder, loc, builder.getIntegerAttr(type, *constant));
  const auto &[firstFactors, scale] = *size.getTerms().begin();
  if (size.getTerms().size() == 1 && firstFactors.size() == 1 && scale == 1) {
    Value value = buildVariable(builder, loc, firstFactors.front(), built);
    if (value.getType() == type || type == index)
      return result = convert(value, type);
  }
  if (type != index)
    return result = convert(build(builder, loc, size, index, built), type);
  Value sum;
  for (const auto &[factors, coefficient] : size.getTerms()) {
    Value term;
    if (coefficient != 1 || factors.empty())
      term = build(builder, loc, coefficient, index, built);
    for (unsigned factor : factors) {
      Value next = build(builder, loc, Size::ofVariable(factor), index, built);
      term = term ? arith::MulIOp::create(builder, loc, next, term) : next;
    }
    sum = sum ? arith::AddIOp::create(builder, loc, term, sum) : term;
  }
  return result = sum;
}
