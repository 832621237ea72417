//===- WriteThrough.cpp - Temporaries kept where they are bound -----------===//
//
// Where an elementwise op takes a temporary into a pad, a concatenation or a
// result, the temporary can be in that place all along: the op then works in
// place, or vanishes if it is a copy. Steps are taken last to first, so a whole
// chain follows. Likewise, what is made from a donated argument can replace it.
//
//===----------------------------------------------------------------------===//

#include "Dialect/ForeignOps.h"
#include "Transforms/Shrink/Techniques.h"
#include "Transforms/Utils/ViewBuilder.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::shrink;

static bool holdSameElements(BlockSteps &blockSteps, Value lhs, Value rhs) {
  return getElementTypeOrSelf(lhs) == getElementTypeOrSelf(rhs) &&
         blockSteps.getBuffers().areInOnePool(lhs, rhs);
}

/// Whether two operands of one root surely share no element.
static bool areApart(const Nest &lhsNest, const NestOperand &lhs,
                     const Nest &rhsNest, const NestOperand &rhs) {
  auto shape = cast<MemRefType>(getRoot(lhs.value).getType()).getShape();
  auto left = lhsNest.locate(lhs, shape), right = rhsNest.locate(rhs, shape);
  if (!left || !right)
    return false;
  for (auto [first, second] : llvm::zip(*left, *right))
    if (first.getMax(lhsNest.ranges) < second.constant ||
        second.getMax(rhsNest.ranges) < first.constant)
      return true;
  return false;
}

/// Has every user of `temporary` use `place`, and drops the step at `position`
/// if that leaves it copying a buffer to itself.
static LogicalResult relocate(BlockSteps &blockSteps, const Buffer &temporary,
                              Value place, int position) {
  SmallVector<int> uses(temporary.uses.begin(), temporary.uses.end());
  std::optional<NestOperand> source =
      blockSteps[position].nest->getForwardedInput();
  OpBuilder builder(blockSteps[uses.front()].op);
  place = createReshape(builder, place,
                        cast<MemRefType>(temporary.root.getType()).getShape());
  if (!place || failed(redirectAccesses(blockSteps.getUsers(temporary),
                                        temporary.root, place)))
    return failure();
  for (int use : uses)
    blockSteps.refresh(use);
  if (source && blockSteps[position].nest->inputs.size() == 1 &&
      source->getType())
    blockSteps.replace(position, nullptr);
  return success();
}

namespace {
/// Moves one input of an elementwise step into that step's output.
class Forwarder {
public:
  Forwarder(BlockSteps &blockSteps, int position, Buffer &source,
            BackEnd backEnd)
      : blockSteps(blockSteps), position(position), backEnd(backEnd),
        nest(*blockSteps[position].nest), output(nest.outputs.front()),
        source(source), target(blockSteps.getBuffers().get(output.value)) {}

  LogicalResult run();

private:
  bool isCopy() const;
  bool linesUp() const;
  bool staysClearOfOutput(int use) const;

  bool findsPlaceFree();
  bool addsToPeak() const;

  BlockSteps &blockSteps;
  int position;
  BackEnd backEnd;
  const Nest &nest;
  const NestOperand &output;
  Buffer &source, &target;
  /// A step that fills all of the target, and must come before the source.
  std::optional<int> fill;
};
} // namespace

bool Forwarder::isCopy() const {
  std::optional<NestOperand> input = nest.getForwardedInput();
  return input && getRoot(input->value) == source.root;
}

/// Whether each element of the source goes to the same element of the output.
bool Forwarder::linesUp() const {
  auto rootType = cast<MemRefType>(getRoot(output.value).getType());
  std::optional<SmallVector<unsigned>> order = nest.getLoopsOfView(output);
  if (!order || !rootType.getLayout().isIdentity() ||
      !holdSameElements(blockSteps, source.root, output.value) ||
      (isCopy() && hasForeignAttributes(nest.op)) ||
      blockSteps[position].effects.find(&source)->isIndirect)
    return false;
  return llvm::all_of(nest.inputs, [&](const NestOperand &input) {
    return getRoot(input.value) != source.root ||
           (nest.visitsOnce(input) && nest.getCoveringLoops(input) == order);
  });
}

/// Whether a step that uses the target leaves the output's part of it alone.
bool Forwarder::staysClearOfOutput(int use) const {
  const Step &step = blockSteps[use];
  if (!step.nest || step.effects.find(&target)->isIndirect)
    return false;
  return llvm::all_of(step.nest->getOperands(), [&](const NestOperand &other) {
    if (&other == &output || !other.getType() ||
        &blockSteps.getBuffers().get(other.value) != &target)
      return true;
    return target.root && areApart(nest, output, *step.nest, other);
  });
}

/// Whether nothing else needs the output's place while the source would.
bool Forwarder::findsPlaceFree() {
  if (source.getLast() > position &&
      (!isCopy() || source.isWrittenIn(position, source.getLast())))
    return false;
  auto uses = llvm::make_range(target.uses.lower_bound(source.getFirst()),
                               target.uses.upper_bound(source.getLast()));
  for (int use : uses) {
    if (use == *uses.begin() && use < position && blockSteps[use].isFill())
      fill = use;
    else if ((use <= position || target.writes.contains(use)) &&
             !staysClearOfOutput(use))
      return false;
  }
  return true;
}

bool Forwarder::addsToPeak() const {
  // A pad's border is little, once its rows are a window.
  if (backEnd == BackEnd::CPU && fill && 2 * source.bytes >= target.bytes)
    return false;
  SmallVector<BlockSteps::Edit> edits;
  for (int use : source.uses) {
    BufferEffects effects = blockSteps[use].effects;
    llvm::erase_if(effects,
                   [&](BufferEffect old) { return old.buffer == &source; });
    effects[&target] = {.buffer = &target, .reads = true, .writes = true};
    edits.push_back({use, effects});
  }
  return blockSteps.getCost(std::move(edits)) > 0;
}

LogicalResult Forwarder::run() {
  // From one whole temporary to another is an overlay, which is verified.
  bool isOverlay = target.isTemporary() && nest.covers(output) && !isCopy();
  // Going where it is copied to, such as into a pad, saves that copy as well.
  bool isCopiedElsewhere = !isCopy() && llvm::any_of(source.uses, [&](int use) {
    return isa_and_present<memref::CopyOp>(blockSteps[use].op) &&
           !source.writes.contains(use);
  });
  if (isOverlay || isCopiedElsewhere || !linesUp() || !findsPlaceFree() ||
      addsToPeak())
    return failure();
  Operation *first = blockSteps[source.getFirst()].op;
  Value place = output.value;
  if (failed(hoistAbove(place, first)))
    return failure();
  if (fill && blockSteps[source.getFirst()].effects.isBarrier)
    return failure();
  if (fill) {
    const Nest &filler = *blockSteps[*fill].nest;
    SmallVector<Value> needed = filler.op->getOperands();
    needed.push_back(filler.getForwardedInput()->value);
    if (llvm::any_of(needed, [&](Value value) {
          return failed(hoistAbove(value, first));
        }))
      return failure();
    blockSteps.hoist(*fill, source.getFirst());
  }
  return relocate(blockSteps, source, place, position);
}

static bool forwardInputs(BlockSteps &blockSteps, int position,
                          BackEnd backEnd) {
  const Step &step = blockSteps[position];
  if (!step.nest || !step.nest->isElementwise())
    return false;
  for (const BufferEffect &effect : llvm::to_vector(step.effects))
    if (effect.buffer->isTemporary() && !effect.writes &&
        effect.buffer->getFirst() < position &&
        succeeded(
            Forwarder(blockSteps, position, *effect.buffer, backEnd).run()))
      return true;
  return false;
}

/// Keeps in a donated argument each temporary that is made from it as it dies.
static bool reuseDonated(BlockSteps &blockSteps, Buffer &donated) {
  for (bool changed = false;; changed = true) {
    int position = donated.getLast();
    const Step &step = blockSteps[position];
    if (!step.effects.find(&donated)->isInStep)
      return changed;
    Buffer &made =
        blockSteps.getBuffers().get(step.nest->outputs.front().value);
    if (!made.isTemporary() || made.getFirst() != position ||
        !step.effects.find(&made)->overwrites ||
        !holdSameElements(blockSteps, donated.root, made.root) ||
        hasForeignAttributes(step.op) ||
        failed(relocate(blockSteps, made, donated.root, position)) ||
        donated.uses.empty())
      return changed;
  }
}

bool shrink::writeThrough(BlockSteps &blockSteps, const Tradeoff &tradeoff) {
  bool changed = false;
  for (int position = blockSteps.size() - 1; position >= 0; --position)
    changed |= forwardInputs(blockSteps, position, tradeoff.backEnd);

  // The caller may look at a donated argument that the program itself writes.
  Block &block = blockSteps.getBlock();
  for (BlockArgument argument : block.getArguments()) {
    if (!isa<MemRefType>(argument.getType()))
      continue;
    Buffer &buffer = blockSteps.getBuffers().get(argument);
    if (buffer.isConfined && !buffer.uses.empty() && buffer.writes.empty() &&
        cast<MemRefType>(argument.getType()).getLayout().isIdentity())
      changed |= reuseDonated(blockSteps, buffer);
  }
  return changed;
}
