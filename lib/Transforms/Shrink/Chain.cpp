//===- Chain.cpp - Finding the axes and loops of a chain ------------------===//

#include "Transforms/Shrink/Chain.h"

#include "Transforms/Utils/ViewBuilder.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::shrink;

std::optional<unsigned> Footprint::findDim(Axis axis) const {
  const Axis *found = llvm::find(axes, axis);
  return found == axes.end() ? std::nullopt
                             : std::optional<unsigned>(found - axes.begin());
}

/// The last view on the way to `view` that still holds all of its root.
static Value getWholeView(Value view) {
  Value whole = view;
  while (isPlainView(view.getDefiningOp())) {
    bool isSlice = isa<memref::SubViewOp>(view.getDefiningOp());
    view = view.getDefiningOp()->getOperand(0);
    if (isSlice)
      whole = view;
  }
  return whole;
}

static Footprint findFootprint(const Nest &nest, const NestOperand &operand,
                               unsigned number, Buffer &buffer) {
  Footprint footprint{&buffer, number, number >= nest.inputs.size()};
  auto whole = dyn_cast<MemRefType>(getWholeView(operand.value).getType());
  if (!whole || !whole.hasStaticShape())
    return footprint;
  footprint.shape.assign(whole.getShape());
  // Undoing the views must not make a window of what was a plain subscript.
  auto countWindows = [&](ArrayRef<Subscript> subscripts) {
    return llvm::count_if(subscripts, [&](const Subscript &subscript) {
      return !subscript.isEvenlySpaced(nest.ranges);
    });
  };
  auto subscripts = nest.locate(operand, footprint.shape);
  if (subscripts &&
      countWindows(*subscripts) == countWindows(operand.subscripts)) {
    footprint.subscripts = std::move(*subscripts);
    for (auto [stride, extent] :
         llvm::zip(computeStrides(footprint.shape), footprint.shape))
      footprint.axes.push_back({stride, extent});
  }
  return footprint;
}

static bool canJoinChain(const Step &step) {
  if (!step.nest || !step.nest->isStatic() || step.effects.isBarrier)
    return false;
  auto isStatic = [](const NestOperand &operand) {
    return !operand.getType() || operand.getType().hasStaticShape();
  };
  return llvm::all_of(step.nest->getOperands(), isStatic) &&
         llvm::none_of(step.effects, [](const BufferEffect &effect) {
           return effect.writes && (effect.isIndirect || !effect.buffer->root);
         });
}

Footprints shrink::findFootprints(BlockSteps &blockSteps) {
  Footprints footprints(blockSteps.size());
  for (int position = 0; position < blockSteps.size(); ++position) {
    const Step &step = blockSteps[position];
    if (!canJoinChain(step))
      continue;
    footprints[position].emplace();
    for (auto [number, operand] : llvm::enumerate(step.nest->getOperands()))
      if (operand.getType())
        footprints[position]->push_back(
            findFootprint(*step.nest, operand, number,
                          blockSteps.getBuffers().get(operand.value)));
  }
  return footprints;
}

void Chain::addBand(Buffer &buffer, Axis axis) {
  Operation *definition = buffer.root.getDefiningOp();
  bool isFresh = definition && buffer.getFirst() >= begin &&
                 definition->getBlock() == &blockSteps->getBlock();
  bool isLocal = isFresh && buffer.isTemporary() && buffer.getLast() < end;
  bands.insert({&buffer, {axis, isLocal, isFresh}});
}

/// The loop that moves a subscript from row to row. Any others are a window.
static std::optional<unsigned> findRowLoop(const Nest &nest,
                                           const Subscript &subscript) {
  SmallVector<unsigned> loops = subscript.getLoops();
  for (unsigned loop : loops)
    if (!nest.isReduction[loop])
      return loop;
  return loops.empty() ? std::nullopt : std::optional(loops.front());
}

/// Gives a loop to each step that touches a band, and an axis to each buffer
/// that such a loop walks, until there are no more.
LogicalResult Chain::spreadAxes(DenseMap<int, unsigned> &loops) {
  for (size_t next = 0; next < bands.size(); ++next) {
    auto [buffer, band] = *(bands.begin() + next);
    for (int use : llvm::make_range(buffer->uses.lower_bound(begin),
                                    buffer->uses.lower_bound(end))) {
      if (loops.contains(use))
        continue;
      ArrayRef<Footprint> operands = *(*footprints)[use];
      const Footprint *own = llvm::find_if(operands, [&](const Footprint &it) {
        return it.buffer == buffer && it.findDim(band.axis);
      });
      if (own == operands.end())
        return failure();
      std::optional<unsigned> loop = findRowLoop(
          *(*blockSteps)[use].nest, own->subscripts[*own->findDim(band.axis)]);
      if (!loop)
        return failure();
      loops[use] = *loop;
      for (const Footprint &other : operands)
        for (auto [subscript, axis] : llvm::zip(other.subscripts, other.axes))
          if (subscript.factors[*loop] && isWritten(*other.buffer))
            addBand(*other.buffer, axis);
    }
  }
  return success();
}

/// Whether running `loop` in pieces leaves each sum in its order.
static bool isOutermostReduction(const Nest &nest, unsigned loop) {
  for (unsigned outer = 0; outer < loop; ++outer)
    if (nest.isReduction[outer] && nest.ranges[outer] > 1)
      return false;
  return nest.isReduction[loop];
}

LogicalResult Chain::addMember(int position, unsigned loop) {
  const Nest &nest = *(*blockSteps)[position].nest;
  Member member{position, loop, nest.getWork().operations / nest.ranges[loop],
                nest.isReduction[loop]};
  if (member.accumulates && !isOutermostReduction(nest, loop))
    return failure();
  for (const Footprint &operand : *(*footprints)[position]) {
    const auto *band = bands.find(operand.buffer);
    bool isBand = band != bands.end();
    if (operand.isOutput && isBand == member.accumulates)
      return failure();
    if (!isBand)
      continue;
    std::optional<unsigned> dim = operand.findDim(band->second.axis);
    if (!dim)
      return failure();
    Subscript window = operand.subscripts[*dim];
    int64_t factor = std::exchange(window.factors[loop], 0);
    // Each trip must write rows of its own, and leave none out.
    int64_t height = window.getMax(nest.ranges) - window.constant + 1;
    if (factor == 0 || (operand.isOutput && factor != height))
      return failure();
    member.links.push_back({&operand,
                            unsigned(band - bands.begin()),
                            *dim,
                            factor,
                            {window.constant, window.constant + height}});
  }
  members.push_back(std::move(member));
  return success();
}

/// Whether the other steps can all run first, and the members' passes can then
/// interleave: outside the bands, what a member writes is its own.
bool Chain::canReorder() const {
  DenseSet<const Buffer *> read, written;
  const Member *member = members.begin();
  for (int position = begin; position < end; ++position) {
    bool isMember = member != members.end() && member->position == position;
    for (const BufferEffect &effect : (*blockSteps)[position].effects) {
      if (bands.contains(effect.buffer)) {
        if (effect.isIndirect)
          return false;
        continue;
      }
      auto isInput = [&](const Footprint &operand) {
        return operand.buffer == effect.buffer && !operand.isOutput;
      };
      if (written.contains(effect.buffer) ||
          (effect.writes && read.contains(effect.buffer)) ||
          (isMember && effect.writes &&
           llvm::any_of(*(*footprints)[position], isInput)))
        return false;
      if (isMember)
        (effect.writes ? written : read).insert(effect.buffer);
    }
    member += isMember;
  }
  return true;
}

std::optional<Chain> Chain::find(BlockSteps &blockSteps,
                                 const Footprints &footprints, int begin,
                                 int end, Buffer &seed, Axis axis) {
  Chain chain(blockSteps, footprints, begin, end);
  chain.addBand(seed, axis);
  DenseMap<int, unsigned> loops;
  if (failed(chain.spreadAxes(loops)))
    return std::nullopt;
  for (int position = begin; position < end; ++position)
    if (loops.contains(position) &&
        failed(chain.addMember(position, loops[position])))
      return std::nullopt;
  return chain.canReorder() ? std::optional(std::move(chain)) : std::nullopt;
}
