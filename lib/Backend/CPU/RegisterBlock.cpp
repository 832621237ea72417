//===- RegisterBlock.cpp - A few outputs, in registers --------------------===//

#include "Backend/CPU/RegisterBlock.h"

#include "Backend/CPU/Pairs.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::cpu;

RegisterBlock::RegisterBlock(KernelBuilder &builder, const Kernel &kernel,
                             const Operands &operands,
                             ArrayRef<Position> positions, int64_t lanes)
    : builder(builder), kernel(kernel), operands(operands), lanes(lanes),
      term(kernel.ranges.size()) {
  if (kernel.hasLanesInDepth)
    std::swap(this->lanes, depthLanes);
  for (const Position &position : positions)
    locate(points.emplace_back(Point{position}));
}

Value RegisterBlock::getStride(const Pointer &pointer, size_t loop) {
  return builder.captureInteger(pointer.strides[loop]);
}

Value RegisterBlock::getOffset(const Pointer &pointer,
                               const Position &position) {
  Value offset = builder.getInteger(0);
  for (auto [loop, index] : llvm::enumerate(position))
    if (index)
      offset = builder.add(offset,
                           builder.multiply(index, getStride(pointer, loop)));
  return offset;
}

void RegisterBlock::locate(Point &point) {
  point.written.resize(kernel.slots.size());
  for (auto [number, slot, pointer] :
       llvm::enumerate(kernel.slots, operands.slots)) {
    const Point *same = llvm::find_if(points, [&](const Point &other) {
      return llvm::all_of(llvm::seq(kernel.ranges.size()), [&](size_t loop) {
        return !slot.strides[loop] ||
               other.position[loop] == point.position[loop];
      });
    });
    auto &addresses = point.addresses.emplace_back();
    if (same != &point)
      addresses = same->addresses[number];
    if (same != &point || slot.isInternal)
      continue;
    Position position = point.position;
    Value column;
    if (pointer.panelLanes) {
      Value &index = position[kernel.columns.front()];
      column = builder.remainder(index, pointer.panelLanes);
      index = builder.divide(index, pointer.panelLanes);
    }
    addresses = {builder.advance(builder.capture(pointer.start), slot.element,
                                 getOffset(pointer, position))};
    if (!pointer.panelLanes)
      continue;
    addresses[0] = builder.advance(addresses[0], slot.element, column);
    while (std::ssize(addresses) * pointer.panelLanes < lanes)
      addresses.push_back(
          builder.advance(addresses.back(), slot.element,
                          getStride(pointer, kernel.columns.front())));
  }
}

std::optional<unsigned> RegisterBlock::getLaneLoop() const {
  if (lanes == 1)
    return std::nullopt;
  return kernel.hasLanesInDepth ? kernel.depth.back() : kernel.columns.front();
}

Lanes RegisterBlock::read(const Point &point, const NestOperand &operand) {
  if (!operand.getType())
    return {builder.capture(operand.value)};
  const Slot &slot = *kernel.findSlot(operand);
  size_t number = &slot - kernel.slots.data();
  if (point.written[number].value)
    return point.written[number];
  // Nothing has given it a value, so any will do.
  if (slot.isInternal)
    return {
        arith::ConstantOp::create(builder, builder.getZeroAttr(slot.element))};
  ArrayRef<Value> addresses = point.addresses[number];
  Lanes &value = shared[{&slot, addresses.front().getAsOpaquePointer()}];
  if (value.value)
    return value;
  const Pointer &pointer = operands.slots[number];
  Value &offset = shared[{&slot}].value;
  if (!offset)
    offset = getOffset(pointer, term);
  auto load = [&](Value address, int64_t count, Value stride) {
    return builder.load(builder.advance(address, slot.element, offset),
                        slot.element, count, stride);
  };
  if (!pointer.panelLanes)
    return value =
               load(addresses.front(), lanes,
                    lanes > 1 ? getStride(pointer, *getLaneLoop()) : nullptr);
  Values parts;
  for (auto [part, address] : llvm::enumerate(addresses))
    parts.push_back(load(address,
                         std::min<int64_t>(pointer.panelLanes,
                                           lanes - part * pointer.panelLanes),
                         {})
                        .value);
  return value = builder.concatenate(parts);
}

Lanes RegisterBlock::readIndex(const Scope &scope, const Subscript &index) {
  Value sum = builder.getInteger(index.constant);
  for (unsigned loop : index.getLoops())
    if (Value value = term[loop] ? term[loop] : scope.point.position[loop])
      sum = builder.add(sum, builder.multiply(value, builder.getInteger(
                                                         index.factors[loop])));
  int64_t step = lanes > 1 ? index.factors[*getLaneLoop()] : 0;
  auto getIndex = [&](int64_t lane) {
    return builder.createOrFold<arith::IndexCastOp>(
        builder.getIndexType(),
        builder.add(sum, builder.getInteger(lane * step)));
  };
  if (step > 1)
    return builder.gather(lanes, getIndex);
  return {getIndex(0), step ? Lanes::Counting : Lanes::Uniform};
}

Lanes RegisterBlock::readGathered(memref::LoadOp load,
                                  ArrayRef<Lanes> indices) {
  const Pointer &pointer = operands.gathered.at(load.getMemRef());
  auto getAddress = [&](int64_t lane) {
    Position position = llvm::map_to_vector(indices, [&](Lanes index) {
      return builder.createOrFold<arith::IndexCastOp>(
          builder.getPositionType(), builder.pick(index, lane));
    });
    return builder.advance(builder.capture(pointer.start), load.getType(),
                           getOffset(pointer, position));
  };
  Value stride = builder.getInteger(0);
  for (auto [dim, index] : llvm::enumerate(indices)) {
    if (index.kind == Lanes::Vector)
      return builder.gather(lanes, [&](int64_t lane) {
        return builder.load(getAddress(lane), load.getType(), 1).value;
      });
    if (index.kind == Lanes::Counting)
      stride = builder.add(stride, getStride(pointer, dim));
  }
  return builder.load(getAddress(0), load.getType(), lanes, stride);
}

Lanes RegisterBlock::evaluate(Scope &scope, Operation *op) {
  if (auto index = dyn_cast<linalg::IndexOp>(op))
    return readIndex(scope, scope.member.payload.indices[index.getDim()]);
  auto load = dyn_cast<memref::LoadOp>(op);
  SmallVector<Lanes> inputs;
  SmallVector<const void *> key = {op};
  for (Value operand : op->getOperands().drop_front(load != nullptr)) {
    inputs.push_back(evaluate(scope, operand));
    key.push_back(inputs.back().value.getAsOpaquePointer());
  }
  auto [entry, isNew] = shared.try_emplace(key);
  if (isNew)
    entry->second =
        load ? readGathered(load, inputs) : builder.apply(op, inputs, lanes);
  return entry->second;
}

Lanes RegisterBlock::evaluate(Scope &scope, Value value) {
  if (value.getParentBlock() != scope.member.payload.body)
    return {builder.capture(value)};
  if (Lanes known = scope.values.lookup(value); known.value)
    return known;
  Lanes result;
  if (Operation *op = value.getDefiningOp())
    result = evaluate(scope, op);
  for (const NestOperand &operand : scope.member.getOperands())
    if (operand.argument == value)
      result = read(scope.point, operand);
  return scope.values[value] = result;
}

/// An assertion may guard a load, so all of them come first.
static void forEachAssertion(const Nest &member,
                             function_ref<void(Operation *)> run) {
  llvm::for_each(member.payload.body->getOps<cf::AssertOp>(), run);
}

SmallVector<Lanes> RegisterBlock::runBody(Scope &scope) {
  if (!scope.member.payload.body)
    return {read(scope.point, scope.member.inputs.front())};
  forEachAssertion(scope.member, [&](Operation *op) { evaluate(scope, op); });
  return llvm::map_to_vector(
      scope.member.payload.body->back().getOperands(),
      [&](Value value) { return evaluate(scope, value); });
}

void RegisterBlock::runMap(const Nest &member) {
  for (Point &point : points) {
    Scope scope(member, point);
    for (auto [output, value] : llvm::zip(member.outputs, runBody(scope)))
      point.written[kernel.findSlot(output) - kernel.slots.data()] = value;
  }
}

Value RegisterBlock::getPanelRow() {
  Value row = builder.getInteger(0);
  for (unsigned loop : kernel.depth)
    row = builder.add(
        builder.multiply(row, builder.getInteger(kernel.ranges[loop])),
        term[loop]);
  return builder.advance(panel, builder.getF32Type(),
                         builder.multiply(row, builder.getInteger(pitch)));
}

/// Sums of floats may be fused with their products.
static Value allowFusing(Value value) {
  if (auto op = value.getDefiningOp<arith::ArithFastMathInterface>())
    op->setAttr(op.getFastMathAttrName(),
                arith::FastMathFlagsAttr::get(op.getContext(),
                                              arith::FastMathFlags::contract));
  return value;
}

Value RegisterBlock::accumulate(Scope &scope, const Combiner &combiner,
                                Value sum) {
  SmallVector<Lanes> factors;
  for (Value factor : combiner.factors) {
    bool isPacked = panel && factor == kernel.packedFactor;
    Lanes value = isPacked ? Lanes{panel} : evaluate(scope, factor);
    Value &wide = shared[{&combiner, value.value.getAsOpaquePointer()}].value;
    if (!wide && isPacked)
      wide = builder.load(getPanelRow(), combiner.type, lanes).value;
    else if (!wide)
      wide = builder.spread(
          {builder.convert(value.value, combiner.type), value.kind}, lanes);
    factors.push_back({wide, Lanes::Vector});
  }
  Lanes addend = factors.front();
  if (factors.size() == 2) {
    Value product =
        combiner.op->getOperand(isa<BlockArgument>(combiner.op->getOperand(0)));
    addend =
        builder.apply(product.getDefiningOp(), factors, lanes, combiner.type);
    allowFusing(addend.value);
  }
  addend.kind = Lanes::Vector;
  return allowFusing(builder
                         .apply(combiner.op, {{sum, Lanes::Vector}, addend},
                                lanes, combiner.type)
                         .value);
}

/// `sums` has one for each output of each point.
RegisterBlock::Values RegisterBlock::addTerm(Values sums) {
  const Nest &anchor = kernel.fusion.getAnchor();
  shared.clear();
  Value *sum = sums.begin();
  for (Point &point : points) {
    Scope scope(anchor, point);
    if (kernel.combiners.empty()) {
      for (auto [number, output] : llvm::enumerate(anchor.outputs))
        scope.values[output.argument] = {
            sum[number], lanes > 1 ? Lanes::Vector : Lanes::Uniform};
      for (Lanes value : runBody(scope))
        *sum++ = builder.spread(value, lanes);
      continue;
    }
    forEachAssertion(anchor, [&](Operation *op) { evaluate(scope, op); });
    for (const Combiner &combiner : kernel.combiners) {
      *sum = accumulate(scope, combiner, *sum);
      ++sum;
    }
  }
  shared.clear();
  return sums;
}

RegisterBlock::Values RegisterBlock::addPairs(Values sums) {
  DenseMap<std::pair<Value, Value>, std::array<Value, 2>> known;
  for (auto [point, sum] : llvm::zip(points, sums)) {
    auto getPairs = [&](Value factor) {
      const Slot *slot = kernel.getSources(factor).front();
      size_t number = slot - kernel.slots.data();
      Value first = point.addresses[number].front();
      std::array<Value, 2> &pairs = known[{factor, first}];
      if (!pairs[0])
        pairs =
            buildPairs(builder,
                       builder.advance(first, slot->element,
                                       getOffset(operands.slots[number], term)),
                       ByteFactor::of(factor)->offset);
      return pairs;
    };
    std::array<Value, 2> lhs = getPairs(kernel.combiners.front().factors[0]);
    sum = buildPairProducts(builder, lhs,
                            getPairs(kernel.combiners.front().factors[1]), sum);
  }
  return sums;
}

/// How many trips of a loop of the sum are written out in a row.
int64_t RegisterBlock::countCopies(size_t level) const {
  constexpr int64_t kMostTerms = 9, kMostPairs = 16;
  int64_t range = kernel.ranges[kernel.depth[level]];
  if (!kernel.isUnrolled || range < 0)
    return 1;
  if (kernel.hasPairs && lanes > 1 && level + 1 == kernel.depth.size())
    return range / lanes <= kMostPairs ? range / lanes
                                       : std::gcd(range / lanes, kMostPairs);
  int64_t terms = kernel.getExtent(ArrayRef(kernel.depth).drop_front(level));
  return !kernel.hasLanesInDepth && terms > 0 && terms <= kMostTerms ? range
                                                                     : 1;
}

/// The last loop runs from `first` to `end`, and the others whole.
RegisterBlock::Values
RegisterBlock::repeatDepth(size_t level, Value first, Value end, Values sums,
                           function_ref<Values(Values)> body) {
  if (level == kernel.depth.size())
    return body(std::move(sums));
  unsigned loop = kernel.depth[level];
  bool isLast = level + 1 == kernel.depth.size();
  int64_t step = isLast && kernel.hasLanesInDepth ? lanes : 1;
  int64_t copies = countCopies(level);
  sums = builder.repeat(
      isLast && first ? first : builder.getInteger(0),
      isLast && end ? end : builder.captureInteger(operands.ranges[loop]),
      step * copies, sums, [&](Value index, Values carried) {
        for (int64_t copy = 0; copy < copies; ++copy) {
          term[loop] = builder.add(index, builder.getInteger(copy * step));
          carried =
              repeatDepth(level + 1, first, end, std::move(carried), body);
        }
        return carried;
      });
  term[loop] = nullptr;
  return sums;
}

/// Takes in whole vectors of terms, and then those that are left over.
RegisterBlock::Values RegisterBlock::sumAcrossLanes(Values sums) {
  auto addEach = [&](Values carried) { return addTerm(std::move(carried)); };
  auto getCombiner = [&](size_t number) -> const Combiner & {
    return kernel.combiners[number % kernel.combiners.size()];
  };
  Value range = builder.captureInteger(operands.ranges[kernel.depth.back()]);
  Value whole = builder.multiply(builder.divide(range, depthLanes),
                                 builder.getInteger(depthLanes));
  lanes = depthLanes;
  if (kernel.hasPairs) {
    sums = repeatDepth(0, {}, whole, sums, [&](Values carried) {
      return addPairs(std::move(carried));
    });
    lanes = 1;
    return repeatDepth(0, whole, {}, sums, addEach);
  }
  Values partial;
  for (size_t number : llvm::seq(sums.size()))
    partial.push_back(builder.spread(
        {arith::ConstantOp::create(builder, getCombiner(number).getIdentity())},
        lanes));
  partial = repeatDepth(0, {}, whole, partial, addEach);
  lanes = 1;
  for (auto [number, sum] : llvm::enumerate(sums)) {
    auto combine = [&](Value lhs, Value rhs) {
      return builder
          .apply(getCombiner(number).op, {{lhs}, {rhs}}, 1,
                 getCombiner(number).type)
          .value;
    };
    Value rest = partial[number];
    for (int64_t half = depthLanes / 2; half > 0; half /= 2)
      rest = combine(builder.slice(rest, 0, half),
                     builder.slice(rest, half, half));
    sum = combine(sum, rest);
  }
  return repeatDepth(0, whole, {}, sums, addEach);
}

void RegisterBlock::runReduction() {
  const Nest &anchor = kernel.fusion.getAnchor();
  Values sums;
  for (const Point &point : points)
    for (auto [number, output] : llvm::enumerate(anchor.outputs)) {
      Value first = builder.spread(read(point, output), lanes);
      sums.push_back(
          kernel.combiners.empty()
              ? first
              : builder.convert(first, kernel.combiners[number].type));
    }
  if (kernel.hasLanesInDepth)
    sums = sumAcrossLanes(sums);
  else
    sums = repeatDepth(0, {}, {}, sums, [&](Values carried) {
      return addTerm(std::move(carried));
    });
  const Value *sum = sums.begin();
  for (Point &point : points)
    for (const NestOperand &output : anchor.outputs)
      point.written[kernel.findSlot(output) - kernel.slots.data()] = {
          builder.convert(*sum++, output.getType().getElementType()),
          lanes > 1 ? Lanes::Vector : Lanes::Uniform};
}

void RegisterBlock::emit(Value packed, int64_t packedPitch) {
  panel = packed;
  pitch = packedPitch;
  for (const Nest &member : kernel.fusion.getMembers())
    if (&member == &kernel.fusion.getAnchor() && !kernel.depth.empty())
      runReduction();
    else
      runMap(member);
  for (const Point &point : points)
    for (auto [number, slot] : llvm::enumerate(kernel.slots))
      if (slot.isStored)
        builder.store(
            point.written[number], point.addresses[number].front(), lanes,
            lanes > 1 ? getStride(operands.slots[number], *getLaneLoop())
                      : nullptr);
}

void RegisterBlock::pack(Value packed, int64_t packedPitch) {
  panel = packed;
  pitch = packedPitch;
  repeatDepth(0, {}, {}, {}, [&](Values none) {
    shared.clear();
    Scope scope(kernel.fusion.getAnchor(), points.front());
    Lanes factor = evaluate(scope, kernel.packedFactor);
    factor.value = builder.convert(factor.value, builder.getF32Type());
    builder.store(factor, getPanelRow(), lanes);
    return none;
  });
}
