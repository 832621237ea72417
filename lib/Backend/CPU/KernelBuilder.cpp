//===- KernelBuilder.cpp - Code inside a CPU kernel -----------------------===//

#include "Backend/CPU/KernelBuilder.h"

#include "Backend/Host/MemRefs.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::cpu;

KernelBuilder::KernelBuilder(func::FuncOp function, Parameters &parameters,
                             unsigned pointerBits)
    : ImplicitLocOpBuilder(function.getLoc(), function.getContext()),
      entry(function.addEntryBlock()), parameters(parameters),
      positionType(getIntegerType(pointerBits)) {
  setInsertionPointToStart(entry);
  setInsertionPoint(func::ReturnOp::create(*this));
}

/// The type that stands for `element` in memory.
static Type getStoredType(Type element) {
  if (element.isInteger(1))
    return IntegerType::get(element.getContext(), 8);
  return element.isIndex() ? IntegerType::get(element.getContext(), 64)
                           : element;
}

static Type withElement(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(element) : element;
}

static Value fromStored(ImplicitLocOpBuilder &builder, Value value,
                        Type element) {
  Type type = withElement(value.getType(), element);
  if (element.isIndex())
    return arith::IndexCastOp::create(builder, type, value);
  return type == value.getType()
             ? value
             : arith::TruncIOp::create(builder, type, value);
}

Value KernelBuilder::capture(Value outside) {
  Value &inside = captured[outside];
  if (inside)
    return inside;
  InsertionGuard guard(*this);
  setInsertionPointToStart(entry);
  if (auto constant = outside.getDefiningOp<arith::ConstantOp>())
    return inside = clone(*constant)->getResult(0);
  if (auto constant = outside.getDefiningOp<LLVM::ConstantOp>())
    return inside = arith::ConstantIntOp::create(
               *this, cast<IntegerAttr>(constant.getValue()).getInt(), 64);
  parameters.insert(outside);
  int32_t number = llvm::find(parameters, outside) - parameters.begin();
  Value words = entry->getArgument(0);
  Value word = LLVM::GEPOp::create(*this, words.getType(), getI64Type(), words,
                                   ArrayRef<LLVM::GEPArg>(number));
  return inside = fromStored(*this,
                             LLVM::LoadOp::create(
                                 *this, getStoredType(outside.getType()), word),
                             outside.getType());
}

Value KernelBuilder::captureInteger(Value word) {
  Value inside = capture(word);
  if (std::optional<int64_t> constant = getConstantIntValue(inside))
    return getInteger(*constant);
  return inside.getType() == positionType
             ? inside
             : arith::TruncIOp::create(*this, positionType, inside);
}

Value KernelBuilder::getTask() { return entry->getArgument(1); }

Value KernelBuilder::getInteger(int64_t value) {
  Value &constant = integers[value];
  auto builder = ImplicitLocOpBuilder::atBlockBegin(getLoc(), entry);
  return constant
             ? constant
             : constant =
                   arith::ConstantIntOp::create(builder, positionType, value);
}

Value KernelBuilder::add(Value lhs, Value rhs) {
  return createOrFold<arith::AddIOp>(lhs, rhs,
                                     arith::IntegerOverflowFlags::nsw);
}

Value KernelBuilder::multiply(Value lhs, Value rhs) {
  return createOrFold<arith::MulIOp>(lhs, rhs,
                                     arith::IntegerOverflowFlags::nsw);
}

Value KernelBuilder::divide(Value lhs, int64_t rhs) {
  return createOrFold<arith::DivUIOp>(lhs, getInteger(rhs));
}

Value KernelBuilder::remainder(Value lhs, int64_t rhs) {
  return createOrFold<arith::RemUIOp>(lhs, getInteger(rhs));
}

Value KernelBuilder::advance(Value pointer, Type element, Value count) {
  if (getConstantIntValue(count) == 0)
    return pointer;
  return LLVM::GEPOp::create(*this, pointer.getType(), getStoredType(element),
                             pointer, count);
}

KernelBuilder::Values
KernelBuilder::repeat(Value begin, Value end, int64_t step,
                      const Values &carried,
                      function_ref<Values(Value, Values)> body) {
  std::optional<int64_t> first = getConstantIntValue(begin);
  std::optional<int64_t> last = getConstantIntValue(end);
  if (first && last && *last - *first <= step)
    return *last <= *first ? carried : body(begin, carried);
  auto loop = scf::ForOp::create(*this, begin, end, getInteger(step), carried);
  InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  Values next = body(loop.getInductionVar(), Values(loop.getRegionIterArgs()));
  if (!carried.empty())
    scf::YieldOp::create(*this, next);
  return loop.getResults();
}

Lanes KernelBuilder::load(Value pointer, Type element, int64_t lanes,
                          Value stride) {
  std::optional<int64_t> step = stride ? getConstantIntValue(stride) : 1;
  auto read = [&](Value at, int64_t count) {
    Type type = getStoredType(element);
    if (count > 1)
      type = VectorType::get(count, type);
    return fromStored(
        *this, LLVM::LoadOp::create(*this, type, at, getStoredBytes(element)),
        element);
  };
  if (lanes == 1 || step == 0)
    return {read(pointer, 1)};
  if (step == 1)
    return {read(pointer, lanes), Lanes::Vector};
  if (step != 2)
    return gather(lanes, [&](int64_t lane) {
      return read(advance(pointer, element, multiply(stride, getInteger(lane))),
                  1);
    });
  // Two loads that overlap reach the last element, and nothing past it.
  Value low = read(pointer, lanes);
  Value high = read(advance(pointer, element, getInteger(lanes - 1)), lanes);
  auto mask = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
    return 2 * lane + (2 * lane >= lanes);
  });
  return {vector::ShuffleOp::create(*this, low, high, mask), Lanes::Vector};
}

void KernelBuilder::store(Lanes value, Value pointer, int64_t lanes,
                          Value stride) {
  Type element = getElementTypeOrSelf(value.value);
  auto write = [&](Value part, Value at) {
    Type type = withElement(part.getType(), getStoredType(element));
    if (element.isIndex())
      part = arith::IndexCastOp::create(*this, type, part);
    else if (type != part.getType())
      part = arith::ExtUIOp::create(*this, type, part);
    LLVM::StoreOp::create(*this, part, at, getStoredBytes(element));
  };
  if (lanes == 1 || !stride || getConstantIntValue(stride) == 1)
    return write(spread(value, lanes), pointer);
  for (int64_t lane = 0; lane < lanes; ++lane)
    write(pick(value, lane),
          advance(pointer, element, multiply(stride, getInteger(lane))));
}

Value KernelBuilder::spread(Lanes value, int64_t lanes) {
  if (value.kind == Lanes::Vector || lanes == 1)
    return value.value;
  auto type = VectorType::get(lanes, value.value.getType());
  Value all = createOrFold<vector::BroadcastOp>(type, value.value);
  if (value.kind == Lanes::Uniform)
    return all;
  Value steps = arith::ConstantOp::create(
      *this, getIndexVectorAttr(llvm::to_vector(llvm::seq(lanes))));
  return arith::AddIOp::create(*this, all, steps);
}

Value KernelBuilder::pick(Lanes value, int64_t lane) {
  if (value.kind == Lanes::Vector)
    return vector::ExtractOp::create(*this, value.value, lane);
  if (value.kind == Lanes::Uniform)
    return value.value;
  return createOrFold<arith::AddIOp>(
      value.value, arith::ConstantIndexOp::create(*this, lane));
}

Lanes KernelBuilder::gather(int64_t lanes, function_ref<Value(int64_t)> make) {
  Values parts = llvm::map_to_vector(llvm::seq(lanes), make);
  if (!parts.front() || lanes == 1)
    return {parts.front()};
  return {vector::FromElementsOp::create(
              *this, VectorType::get(lanes, parts.front().getType()), parts),
          Lanes::Vector};
}

Value KernelBuilder::slice(Value vector, int64_t first, int64_t count) {
  if (count == 1)
    return pick({vector, Lanes::Vector}, first);
  return vector::ShuffleOp::create(
      *this, vector, vector, llvm::to_vector(llvm::seq(first, first + count)));
}

Lanes KernelBuilder::concatenate(ArrayRef<Value> vectors) {
  if (vectors.size() == 1)
    return {vectors.front(), isa<VectorType>(vectors.front().getType())
                                 ? Lanes::Vector
                                 : Lanes::Uniform};
  size_t half = llvm::PowerOf2Ceil(vectors.size()) / 2;
  Value low = concatenate(vectors.take_front(half)).value;
  Lanes high = concatenate(vectors.drop_front(half));
  int64_t lanes = cast<VectorType>(low.getType()).getNumElements(), rest = 1;
  if (high.kind == Lanes::Vector) {
    // Both sides of a shuffle must be as wide, to stay one instruction.
    rest = cast<VectorType>(high.value.getType()).getNumElements();
    auto mask = llvm::to_vector(llvm::seq(rest));
    mask.resize(lanes, 0);
    high.value = createOrFold<vector::ShuffleOp>(high.value, high.value, mask);
  }
  return {vector::ShuffleOp::create(*this, low, spread(high, lanes),
                                    llvm::to_vector(llvm::seq(lanes + rest))),
          Lanes::Vector};
}

Value KernelBuilder::convert(Value value, Type element) {
  Type type = withElement(value.getType(), element);
  if (type == value.getType())
    return value;
  if (getElementTypeOrSelf(value).getIntOrFloatBitWidth() <
      element.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(*this, type, value);
  return arith::TruncFOp::create(*this, type, value);
}

static bool isHalfFloat(Type type) {
  return isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(type));
}

/// Processors compute on half floats as f32, and LLVM would call a library to
/// round each lane.
Value KernelBuilder::applyOnce(Operation *op, ValueRange operands,
                               Type element) {
  Values inputs(operands);
  Type computed = element;
  if (!isa<arith::BitcastOp, arith::ExtFOp, arith::SelectOp, arith::TruncFOp>(
          op)) {
    for (Value &input : inputs)
      input =
          isHalfFloat(input.getType()) ? convert(input, getF32Type()) : input;
    // An integer that f32 holds exactly is still rounded only once.
    if (element && isHalfFloat(element) && !inputs.empty() &&
        !getElementTypeOrSelf(inputs[0]).isInteger(32) &&
        !getElementTypeOrSelf(inputs[0]).isInteger(64))
      computed = getF32Type();
  }
  Operation *copy = clone(*op);
  copy->setOperands(inputs);
  if (!element)
    return {};
  Value result = copy->getResult(0);
  result.setType(inputs.empty()
                     ? computed
                     : withElement(inputs.back().getType(), computed));
  return computed == element ? result : convert(result, element);
}

Lanes KernelBuilder::apply(Operation *op, ArrayRef<Lanes> operands,
                           int64_t lanes, Type element) {
  if (!element && op->getNumResults() == 1)
    element = op->getResultTypes()[0];
  auto count = [&](Lanes::Kind kind) {
    return llvm::count_if(operands, [&](Lanes it) { return it.kind == kind; });
  };
  auto applyTo = [&](auto get) {
    return applyOnce(op, llvm::map_to_vector(operands, get), element);
  };
  auto plain = [](Lanes it) { return it.value; };
  if (lanes == 1 || count(Lanes::Uniform) == std::ssize(operands))
    return {applyTo(plain)};
  if (isa<arith::AddIOp>(op) && count(Lanes::Counting) == 1 &&
      count(Lanes::Uniform) == 1)
    return {applyTo(plain), Lanes::Counting};
  if (op->hasTrait<OpTrait::Vectorizable>() && !isa<math::IPowIOp>(op))
    return {applyTo([&](Lanes it) { return spread(it, lanes); }),
            Lanes::Vector};
  return gather(lanes, [&](int64_t lane) {
    return applyTo([&](Lanes it) { return pick(it, lane); });
  });
}
