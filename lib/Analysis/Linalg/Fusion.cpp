//===- Fusion.cpp - Nests that run as one ---------------------------------===//

#include "Analysis/Linalg/Fusion.h"

#include "Analysis/Memory/Views.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace memplan;

/// More would not fit the registers, and would make the code long.
static constexpr size_t kMostMembers = 6;

static bool isRegisterType(Type type) {
  if (type.isSignlessInteger())
    return llvm::is_contained({1U, 8U, 16U, 32U, 64U},
                              type.getIntOrFloatBitWidth());
  return isa<IndexType, Float16Type, BFloat16Type, Float32Type, Float64Type>(
      type);
}

static bool isPlainArithmetic(Operation &op) {
  if (auto load = dyn_cast<memref::LoadOp>(op))
    return load.getMemRefType().isStrided() && isRegisterType(load.getType());
  return isa<linalg::IndexOp, linalg::YieldOp, affine::AffineApplyOp,
             cf::AssertOp>(op) ||
         (isa_and_present<arith::ArithDialect, math::MathDialect>(
              op.getDialect()) &&
          op.getNumResults() == 1 && isRegisterType(op.getResultTypes()[0]) &&
          llvm::all_of(op.getOperandTypes(), isRegisterType));
}

/// Whether each output has an element for each point of the parallel loops.
static bool hasIndependentTrips(const Nest &nest) {
  return llvm::all_of(nest.outputs, [&](const NestOperand &output) {
    SmallVector<int> uses(nest.ranges.size());
    for (const Subscript &subscript : output.subscripts) {
      if (!subscript.isEvenlySpaced(nest.ranges))
        return false;
      for (unsigned loop : subscript.getLoops())
        ++uses[loop];
    }
    return llvm::all_of(llvm::seq(uses.size()), [&](size_t loop) {
      return nest.ranges[loop] == 1 || uses[loop] == !nest.isReduction[loop];
    });
  });
}

static bool canRunInRegisters(const Nest &nest) {
  return llvm::all_of(nest.getOperands(),
                      [](const NestOperand &operand) {
                        return isRegisterType(
                            getElementTypeOrSelf(operand.value));
                      }) &&
         (!nest.payload.body ||
          llvm::all_of(*nest.payload.body, isPlainArithmetic)) &&
         hasIndependentTrips(nest);
}

namespace {
/// Elements counted from the base of `start`, without its multiples of values.
struct Place {
  ViewOffset start;
  Subscript address;
  bool hasStandIns = false;
};
} // namespace

static std::optional<Place> findPlace(const Nest &nest,
                                      const NestOperand &operand) {
  ViewOffset root;
  root.base = getRoot(operand.value);
  if (!cast<ShapedType>(root.base.getType()).hasStaticShape())
    if (std::optional<Subscript> address = nest.getAddress(operand))
      return Place{root, *address, true};
  Place place{getViewOffset(operand.value), Subscript(nest.ranges.size())};
  place.address.constant = place.start.constant;
  for (auto [subscript, stride] : llvm::zip(
           operand.subscripts, operand.getType().getStridesAndOffset().first)) {
    if (ShapedType::isDynamic(stride) && !subscript.isZero())
      return std::nullopt;
    if (!subscript.isZero())
      place.address.add(subscript, stride);
  }
  return place;
}

bool Fusion::areSame(const NestOperand &lhs, const NestOperand &rhs) const {
  if (!lhs.getType() || !rhs.getType() ||
      (lhs.value == rhs.value && lhs.subscripts == rhs.subscripts))
    return lhs.getType() && lhs.value == rhs.value;
  std::optional<Place> left = findPlace(getAnchor(), lhs);
  std::optional<Place> right = findPlace(getAnchor(), rhs);
  return left && right && left->start.base == right->start.base &&
         left->start.factors == right->start.factors &&
         left->address == right->address &&
         left->hasStandIns == right->hasStandIns;
}

/// Whether memory that is written is otherwise reached only at that element.
bool Fusion::isFreeOfHazards() const {
  for (const Nest &writer : members)
    for (const NestOperand &output : writer.outputs)
      for (const Nest &other : members) {
        for (const NestOperand &operand : other.getOperands())
          if (operand.getType() &&
              getViewRoot(operand.value) == getViewRoot(output.value) &&
              !areSame(operand, output))
            return false;
        if (!other.payload.body)
          continue;
        for (auto load : other.payload.body->getOps<memref::LoadOp>())
          if (getViewRoot(load.getMemRef()) == getViewRoot(output.value))
            return false;
      }
  // A sum that is also an input would change under the reduction.
  const Nest &nest = getAnchor();
  return !llvm::is_contained(nest.isReduction, true) ||
         llvm::none_of(nest.inputs, [&](const NestOperand &input) {
           return llvm::any_of(nest.outputs, [&](const NestOperand &output) {
             return areSame(input, output);
           });
         });
}

std::optional<Fusion> Fusion::of(Nest anchor) {
  Fusion fusion;
  fusion.members.push_back(std::move(anchor));
  if (canRunInRegisters(fusion.getAnchor()) && fusion.isFreeOfHazards())
    return fusion;
  return std::nullopt;
}

/// A loop of `address` that a step of `other` falls inside, and how many of its
/// trips that step is.
static std::optional<std::pair<unsigned, int64_t>>
findSplit(const Subscript &address, ArrayRef<int64_t> ranges,
          const Subscript &other) {
  for (unsigned loop : address.getLoops())
    for (int64_t step : other.factors) {
      int64_t inner = step / address.factors[loop];
      if (step % address.factors[loop] == 0 && inner > 1 &&
          inner < ranges[loop] && ranges[loop] % inner == 0)
        return std::pair(loop, inner);
    }
  return std::nullopt;
}

/// Puts `nest` on the members' loops, so that its `operand` is a member's
/// `output`.
LogicalResult Fusion::align(Nest &nest, unsigned operand, unsigned member,
                            unsigned output) {
  auto getOwn = [&]() -> NestOperand & {
    return *std::next(nest.getOperands().begin(), operand);
  };
  auto getOther = [&]() -> NestOperand & {
    return members[member].outputs[output];
  };
  // Pairs of subscripts that must come out equal.
  SmallVector<Subscript, 0> own = getOwn().subscripts,
                            other = getOther().subscripts;
  while (findPlace(nest, getOwn()) && findPlace(members[member], getOther())) {
    own = {findPlace(nest, getOwn())->address};
    other = {findPlace(members[member], getOther())->address};
    if (auto split = findSplit(own[0], nest.ranges, other[0]))
      nest.splitLoop(split->first, split->second);
    else if (auto theirs = findSplit(other[0], getAnchor().ranges, own[0]))
      for (Nest &each : members)
        each.splitLoop(theirs->first, theirs->second);
    else
      break;
  }
  const Nest &loops = getAnchor();
  SmallVector<Subscript> oldLoops(nest.ranges.size(),
                                  Subscript(loops.ranges.size()));
  for (auto [mine, theirs] : llvm::zip(own, other)) {
    if (mine.getLoops().size() != theirs.getLoops().size())
      return failure();
    for (auto [from, to] : llvm::zip(mine.getLoops(), theirs.getLoops())) {
      if (nest.ranges[from] != loops.ranges[to])
        return failure();
      oldLoops[from] = Subscript::ofLoop(to, loops.ranges.size());
    }
  }
  for (auto [range, loop] : llvm::zip(nest.ranges, oldLoops))
    if (range != 1 && loop.isZero())
      return failure();
  nest.reindex(oldLoops, loops.ranges, loops.isReduction);
  return success(areSame(getOwn(), getOther()));
}

LogicalResult Fusion::add(Nest nest, bool isInit) {
  if (members.size() == kMostMembers || !nest.isElementwise() ||
      !nest.isPure() || !canRunInRegisters(nest))
    return failure();
  for (auto [number, operand] : llvm::enumerate(nest.getOperands())) {
    if (!operand.getType() || isInit != (number == nest.inputs.size()))
      continue;
    for (auto [member, other] : llvm::enumerate(members))
      for (auto [index, output] : llvm::enumerate(other.outputs)) {
        if (getRoot(output.value) != getRoot(operand.value))
          continue;
        Fusion larger = *this;
        if (failed(larger.align(nest, number, member, index)))
          return failure();
        larger.members.insert(
            isInit ? larger.members.begin() : larger.members.end(), nest);
        larger.anchor += isInit;
        if (!larger.isFreeOfHazards())
          return failure();
        *this = std::move(larger);
        return success();
      }
  }
  return failure();
}

LogicalResult Fusion::prepend(Nest init) { return add(std::move(init), true); }

LogicalResult Fusion::append(Nest epilogue) {
  return add(std::move(epilogue), false);
}

std::optional<int> memplan::findInit(BlockSteps &blockSteps, int position) {
  const Buffer &sums = blockSteps.getBuffers().get(
      blockSteps[position].nest->outputs.front().value);
  auto use = sums.uses.find(position);
  if (use == sums.uses.begin())
    return std::nullopt;
  int init = *std::prev(use);
  for (const BufferEffect &effect : blockSteps[init].effects)
    if (effect.buffer != &sums &&
        (effect.buffer->isWrittenIn(init, position) ||
         (effect.buffer->isTemporary() && init + 1 < position)))
      return std::nullopt;
  return init;
}

/// Whether the steps write no memory that they might reach under another name.
static bool tellsBuffersApart(BlockSteps &blockSteps, ArrayRef<int> positions) {
  SmallVector<Value> roots;
  bool isWritten = false;
  for (int position : positions)
    for (const BufferEffect &effect : blockSteps[position].effects) {
      if (effect.buffer->root)
        continue;
      isWritten |= effect.writes;
      for (const NestOperand &operand :
           blockSteps[position].nest->getOperands())
        if (operand.getType() &&
            !blockSteps.getBuffers().get(operand.value).root)
          roots.push_back(getRoot(operand.value));
    }
  return !isWritten || llvm::all_equal(roots);
}

SmallVector<FusedSteps> memplan::findFusedSteps(BlockSteps &blockSteps) {
  SmallVector<FusedSteps> found;
  DenseSet<int> taken;
  auto isFree = [&](int position) {
    return position < blockSteps.size() && blockSteps[position].nest &&
           !blockSteps[position].effects.isBarrier && !taken.contains(position);
  };
  for (int anchor = 0; anchor < blockSteps.size(); ++anchor) {
    std::optional<Fusion> fusion;
    if (isFree(anchor) &&
        llvm::is_contained(blockSteps[anchor].nest->isReduction, true))
      fusion = Fusion::of(*blockSteps[anchor].nest);
    if (!fusion)
      continue;
    FusedSteps steps{{anchor}};
    auto join = [&](int position) {
      SmallVector<int> more = steps.positions;
      more.insert(position < anchor ? more.begin() : more.end(), position);
      if (!isFree(position) || !tellsBuffersApart(blockSteps, more) ||
          failed(position < anchor
                     ? fusion->prepend(*blockSteps[position].nest)
                     : fusion->append(*blockSteps[position].nest)))
        return false;
      steps.positions = more;
      return true;
    };
    if (std::optional<int> init = findInit(blockSteps, anchor))
      join(*init);
    while (join(steps.positions.back() + 1)) {
    }
    if (steps.positions.size() == 1)
      continue;
    taken.insert_range(steps.positions);
    for (int position : steps.positions)
      for (const BufferEffect &effect : blockSteps[position].effects)
        if (effect.buffer->isTemporary() && effect.overwrites &&
            effect.buffer->getFirst() == position &&
            llvm::all_of(effect.buffer->uses, [&](int use) {
              return llvm::is_contained(steps.positions, use);
            }))
          steps.registers.push_back(effect.buffer);
    found.push_back(std::move(steps));
  }
  return found;
}
