//===- Softmax.cpp - A softmax, a tile of keys at a time ------------------===//

#include "Backend/CUDA/Tile/Attention/Softmax.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"

#include <numbers>

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;
using Role = Attention::Role;

namespace {
enum StateSlot : uint8_t { kLargest, kSum, kFirstOther };
} // namespace

/// The attention's expression at one lane of a strip.
class Softmax::Point {
public:
  Point(Softmax &owner, Evaluator &inputs, int64_t lane)
      : owner(owner), inputs(inputs), lane(lane) {}

  Value get(Value value) {
    const Attention &attention = owner.attention;
    if (known.contains(value))
      return known.lookup(value);
    if (Operation *op = value.getDefiningOp()) {
      for (Value operand : op->getOperands())
        get(operand);
      return owner.kernel.clone(*op, known)->getResult(0);
    }
    auto [member, source] = attention.leaves.at(value);
    known.map(value,
              inputs.evaluate(attention.members[member], source)[0][lane]);
    return known.lookup(value);
  }
  Value getAsF32(Value value) {
    return convert(owner.kernel, get(value), owner.kernel.getF32Type());
  }

  IRMapping known;

private:
  Softmax &owner;
  Evaluator &inputs;
  int64_t lane;
};

static SmallVector<const Attention::Reduction *>
findOtherReductions(const Attention &attention) {
  SmallVector<const Attention::Reduction *> others;
  for (const Attention::Reduction &reduction : attention.reductions)
    if (!attention.isMaximum(reduction) &&
        attention.getRole(reduction.term) != Role::Weight)
      others.push_back(&reduction);
  return others;
}

Softmax::Softmax(Kernel &kernel, const Chain &chain, const Attention &attention)
    : kernel(kernel), chain(chain), attention(attention),
      others(findOtherReductions(attention)) {}

SmallVector<Type> Softmax::getStateTypes(const Attention &attention) {
  SmallVector<Type> types(kFirstOther, attention.score.getType());
  for (const Attention::Reduction *other : findOtherReductions(attention))
    types.push_back(other->combiner.type);
  return types;
}

Value Softmax::getNumber(double value) const {
  return kernel.getConstant(kernel.getF32FloatAttr(value));
}

Values Softmax::getStart() const {
  Values state = {getNumber(-INFINITY), getNumber(0)};
  for (const Attention::Reduction *other : others)
    state.push_back(kernel.getConstant(other->combiner.getIdentity()));
  return state;
}

Value Softmax::exponentiate(Value logit, Value largest) {
  Value difference = arith::SubFOp::create(kernel, logit, largest);
  return math::Exp2Op::create(
      kernel, arith::MulFOp::create(kernel, difference,
                                    getNumber(std::numbers::log2e)));
}

/// Zero for a row that is all masked so far, whose weights would be NaN.
Value Softmax::makeShift(Value largest) {
  Value isMasked = arith::CmpFOp::create(kernel, arith::CmpFPredicate::OEQ,
                                         largest, getNumber(-INFINITY));
  return kernel.select(isMasked, getNumber(0), largest);
}

Value Softmax::scale(const Attention::Product &product, Value value) {
  Value factor;
  for (const Lanes &each : Evaluator(kernel, chain, {{0, 0, 0, 0}})
                               .evaluate(product.stage, product.scales))
    factor = factor ? arith::MulFOp::create(kernel, factor, each[0]) : each[0];
  return factor ? arith::MulFOp::create(kernel, value, factor) : value;
}

Lanes Softmax::getLogits(const Strip &strip, const Lanes &sums, Value isInside,
                         Values &state) {
  Evaluator inputs(kernel, chain, strip);
  Lanes logits;
  for (auto [lane, sum] : llvm::enumerate(sums)) {
    Point point(*this, inputs, lane);
    point.known.map(attention.score, scale(attention.products.front(), sum));
    Value logit = point.getAsF32(attention.logit);
    logits.push_back(kernel.select(isInside, logit, getNumber(-INFINITY)));
    for (auto [other, partial] :
         llvm::zip(others, llvm::drop_begin(state, kFirstOther))) {
      Value term =
          convert(kernel, point.get(other->term), other->combiner.type);
      partial = kernel.select(
          isInside, combine(kernel, other->combiner, partial, term), partial);
    }
  }
  return logits;
}

Value Softmax::takeLogits(MutableArrayRef<Value> logits, int64_t lanes,
                          Values &state) {
  Value largest = state[kLargest];
  for (Value logit : logits)
    largest = arith::MaxNumFOp::create(kernel, largest, logit);
  for (int64_t mask = 1; mask < lanes; mask *= 2)
    largest = arith::MaxNumFOp::create(kernel, largest,
                                       kernel.exchange(largest, mask));
  Value shift = makeShift(largest);
  Value factor = exponentiate(std::exchange(state[kLargest], largest), shift);
  state[kSum] = arith::MulFOp::create(kernel, state[kSum], factor);
  for (Value &logit : logits) {
    logit = exponentiate(logit, shift);
    state[kSum] = arith::AddFOp::create(kernel, state[kSum], logit);
  }
  return factor;
}

void Softmax::joinLanes(int64_t lanes, Values &state) {
  for (int64_t mask = 1; mask < lanes; mask *= 2) {
    state[kSum] = arith::AddFOp::create(kernel, state[kSum],
                                        kernel.exchange(state[kSum], mask));
    for (auto [other, partial] :
         llvm::zip(others, llvm::drop_begin(state, kFirstOther)))
      partial = combine(kernel, other->combiner, partial,
                        kernel.exchange(partial, mask));
  }
}

void Softmax::merge(Values &state, Lanes &sums, const Values &otherState,
                    const Lanes &otherSums) {
  Value largest =
      arith::MaxNumFOp::create(kernel, state[kLargest], otherState[kLargest]);
  Value shift = makeShift(largest);
  Value own = exponentiate(std::exchange(state[kLargest], largest), shift);
  Value other = exponentiate(otherState[kLargest], shift);
  auto add = [&](Value &sum, Value term) {
    sum = math::FmaOp::create(kernel, term, other,
                              arith::MulFOp::create(kernel, sum, own));
  };
  add(state[kSum], otherState[kSum]);
  for (auto [sum, term] : llvm::zip(sums, otherSums))
    add(sum, term);
  for (auto [index, reduction] : llvm::enumerate(others))
    state[kFirstOther + index] =
        combine(kernel, reduction->combiner, state[kFirstOther + index],
                otherState[kFirstOther + index]);
}

/// Does to a sum of our weights what turns ours into the program's `weight`.
Value Softmax::weigh(Point &point, Value weight, Value largest, Value sum) {
  Operation *op = weight.getDefiningOp();
  if (attention.getRole(weight) == Role::Shifted && isa<arith::SubFOp>(op))
    return arith::MulFOp::create(
        kernel, sum, exponentiate(largest, point.getAsF32(op->getOperand(1))));
  if (op->getNumOperands() == 1)
    return weigh(point, op->getOperand(0), largest, sum);
  OperationState linear(kernel.getLoc(), op->getName());
  linear.addTypes(sum.getType());
  for (Value operand : op->getOperands())
    linear.addOperands(attention.getRole(operand) == Role::Weight
                           ? weigh(point, operand, largest, sum)
                       : operand.getType().isInteger(1)
                           ? point.get(operand)
                           : point.getAsF32(operand));
  return kernel.OpBuilder::create(linear)->getResult(0);
}

Lanes Softmax::finish(Index row, const Values &state, Lanes sums) {
  Evaluator inputs(kernel, chain, {{row, 0}, 1});
  Point point(*this, inputs, 0);
  const Value *other = state.begin() + kFirstOther;
  for (const Attention::Reduction &reduction : attention.reductions) {
    Value total =
        attention.isMaximum(reduction) ? state[kLargest]
        : llvm::is_contained(others, &reduction)
            ? *other++
            : weigh(point, reduction.term, state[kLargest], state[kSum]);
    Type type = reduction.combiner.type;
    total = combine(kernel, reduction.combiner,
                    convert(kernel, point.get(reduction.initial), type),
                    convert(kernel, total, type));
    point.known.map(reduction.result,
                    convert(kernel, total, reduction.result.getType()));
  }
  // A sum over no keys is zero, whatever it is divided by.
  const Stage &first = attention.members.front();
  Value hasKeys = kernel.isBelow(0, getExtent(kernel, first, first.axes[1]));
  for (Value &sum : sums) {
    sum = scale(attention.products.back(),
                weigh(point, attention.weight, state[kLargest], sum));
    sum = kernel.select(hasKeys, sum, getNumber(0));
  }
  return sums;
}
