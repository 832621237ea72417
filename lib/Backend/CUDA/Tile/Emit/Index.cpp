//===- Index.cpp - Index arithmetic that reads as arithmetic --------------===//

#include "Backend/CUDA/Tile/Emit/Index.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

static constexpr auto kNoWrap = arith::IntegerOverflowFlags::nsw;

Index::Index(ImplicitLocOpBuilder &builder, Value value) : builder(&builder) {
  if (std::optional<int64_t> known = getConstantIntValue(value))
    constant = *known;
  else
    this->value = value;
}

Value Index::materialize(ImplicitLocOpBuilder &at) const {
  if (value && constant == 0)
    return value;
  Value number = arith::ConstantIndexOp::create(at, constant);
  return value ? arith::AddIOp::create(at, value, number, kNoWrap) : number;
}

std::pair<Index, int64_t> Index::peel(int64_t unit) const {
  int64_t whole = std::max<int64_t>(constant, 0) / unit * unit;
  return {Index(builder, value, constant - whole), whole};
}

template <typename Op, typename... Flags>
Index Index::apply(Index rhs, Flags... flags) const {
  ImplicitLocOpBuilder &at = value ? *builder : *rhs.builder;
  Value left = materialize(at), right = rhs.materialize(at);
  return {&at, Op::create(at, left, right, flags...), 0};
}

Index Index::operator+(Index rhs) const {
  Index sum = value ? *this : rhs;
  if (value && rhs.value)
    sum.value = arith::AddIOp::create(*builder, value, rhs.value, kNoWrap);
  sum.constant = constant + rhs.constant;
  return sum;
}

Index Index::operator-(Index rhs) const {
  return rhs.value ? apply<arith::SubIOp>(rhs, kNoWrap) : *this + -rhs.constant;
}

Index Index::operator*(Index rhs) const {
  if (rhs.value)
    return value ? apply<arith::MulIOp>(rhs, kNoWrap) : rhs * *this;
  if (!value || rhs.constant == 0)
    return constant * rhs.constant;
  if (rhs.constant == 1)
    return *this;
  return Index(builder, value, 0).apply<arith::MulIOp>(rhs, kNoWrap) +
         constant * rhs.constant;
}

Index Index::operator/(Index rhs) const {
  if (rhs.value)
    return apply<arith::DivUIOp>(rhs);
  if (!value || rhs.constant == 1)
    return {builder, value, constant / rhs.constant};
  auto [rest, whole] = peel(rhs.constant);
  return rest.apply<arith::DivUIOp>(rhs) + whole / rhs.constant;
}

Index Index::operator%(Index rhs) const {
  if (rhs.value)
    return apply<arith::RemUIOp>(rhs);
  if (!value || rhs.constant == 1)
    return constant % rhs.constant;
  return peel(rhs.constant).first.apply<arith::RemUIOp>(rhs);
}

Index Index::operator^(Index rhs) const {
  return value || rhs.value ? apply<arith::XOrIOp>(rhs)
                            : constant ^ rhs.constant;
}

Index Index::min(Index rhs) const {
  return value || rhs.value ? apply<arith::MinSIOp>(rhs)
                            : std::min(constant, rhs.constant);
}

int64_t tile::roundUpToPowerOfTwo(int64_t number, int64_t limit) {
  return llvm::bit_ceil<uint64_t>(std::min(number, limit));
}

SmallVector<Index> tile::delinearize(Index index, ArrayRef<Index> radix) {
  SmallVector<Index> digits(radix.size());
  size_t outermost = 0;
  while (outermost < radix.size() && radix[outermost].getIfConstant() == 1)
    ++outermost;
  for (size_t digit = radix.size(); digit-- > outermost + 1;) {
    digits[digit] = index % radix[digit];
    index = index / radix[digit];
  }
  if (outermost < radix.size())
    digits[outermost] = index;
  return digits;
}
