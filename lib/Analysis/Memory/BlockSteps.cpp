//===- BlockSteps.cpp - A block, as steps that touch buffers --------------===//

#include "Analysis/Memory/BlockSteps.h"

#include "Analysis/Memory/Alignment.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;

bool Step::isFill() const {
  return nest && effects.size() == 1 && effects.front().overwrites &&
         nest->getForwardedInput();
}

static Step describeStep(Operation *op, BlockBuffers &buffers) {
  if (!op)
    return {};
  Step step{op, Nest::of(op)};
  step.effects =
      step.nest ? buffers.describe(*step.nest) : buffers.describe(op);
  return step;
}

BlockSteps::BlockSteps(Block &block, const Calls &calls,
                       SymbolTableCollection &symbols, bool allowsOverlays)
    : block(block), buffers(block, calls, symbols),
      allowsOverlays(allowsOverlays) {
  steps.reserve(block.getOperations().size());
  for (Operation &op : llvm::drop_end(block)) {
    Step step = describeStep(&op, buffers);
    if (step.effects.empty() && !step.effects.isBarrier)
      continue;
    for (const BufferEffect &effect : step.effects) {
      effect.buffer->uses.insert(size());
      if (effect.writes)
        effect.buffer->writes.insert(size());
    }
    steps.push_back(std::move(step));
  }
  liveBytes = LiveBytes(size());
  overlaid.resize(size());
  for (const Buffer &buffer : buffers.getAll())
    count(buffer, 1);
  for (int position = 0; position < size(); ++position)
    recountOverlay(position);
}

Work BlockSteps::getWork() const {
  Work total;
  for (const Step &step : steps) {
    Work work = step.nest ? step.nest->getWork() : Work();
    total.operations += work.operations;
    total.multiplyAdds += work.multiplyAdds;
  }
  return total;
}

static bool haveSameBytes(const Buffer &lhs, const Buffer &rhs) {
  IntervalOp left = lhs.getPlainInterval(), right = rhs.getPlainInterval();
  return lhs.bytes == rhs.bytes && left.getPoolAttr() == right.getPoolAttr() &&
         getElementSize(left.getType()) == getElementSize(right.getType());
}

SmallVector<Overlay, 2> BlockSteps::getPossibleOverlays(int position) const {
  SmallVector<Overlay, 2> overlays;
  // A copy may become a `memcpy`, whose operands must not overlap.
  if (!allowsOverlays || isa_and_present<memref::CopyOp>(steps[position].op))
    return overlays;
  const BufferEffects &effects = steps[position].effects;
  for (const BufferEffect &output : effects)
    if (output.overwrites && output.buffer->isTemporary())
      for (const BufferEffect &input : effects)
        if (input.isInStep && input.buffer->isTemporary() &&
            haveSameBytes(*input.buffer, *output.buffer))
          overlays.push_back({output.buffer, input.buffer});
  return overlays;
}

std::optional<Overlay> BlockSteps::getOverlay(int position) const {
  for (Overlay overlay : getPossibleOverlays(position))
    if (overlay.output->getFirst() == position &&
        overlay.input->getLast() == position)
      return overlay;
  return std::nullopt;
}

Buffer *BlockSteps::getProducedValue(int position) {
  const Step &step = steps[position];
  if (!step.nest || !step.nest->isElementwise() || !step.nest->isPure())
    return nullptr;
  Buffer &value = buffers.get(step.nest->outputs.front().value);
  if (!value.isTemporary() || value.writes.size() != 1 ||
      value.getFirst() != position || value.getLast() == position ||
      !step.effects.find(&value)->overwrites)
    return nullptr;
  for (const BufferEffect &effect : step.effects)
    if (effect.buffer->isWrittenIn(position + 1, value.getLast()))
      return nullptr;
  return &value;
}

SmallVector<Operation *> BlockSteps::getUsers(const Buffer &buffer,
                                              int first) const {
  SmallVector<Operation *> users;
  for (int position :
       llvm::make_range(buffer.uses.lower_bound(first), buffer.uses.end()))
    users.push_back(steps[position].op);
  return users;
}

void BlockSteps::count(const Buffer &buffer, int sign) {
  if (!buffer.uses.empty())
    liveBytes.add(buffer.getFirst(), buffer.getLast() + 1, sign * buffer.bytes);
}

void BlockSteps::recountOverlay(int position) {
  std::optional<Overlay> overlay = getOverlay(position);
  int64_t bytes = overlay ? overlay->output->bytes : 0;
  liveBytes.add(position, position + 1, overlaid[position] - bytes);
  overlaid[position] = bytes;
}

/// Swaps a step's accesses with `accesses`.
void BlockSteps::exchange(int position, BufferEffects &effects) {
  SmallVector<int> affected = {position};
  auto update = [&](const BufferEffect &effect, bool isAdded) {
    Buffer &buffer = *effect.buffer;
    auto noteEnds = [&] {
      if (buffer.isTemporary() && !buffer.uses.empty())
        affected.append({buffer.getFirst(), buffer.getLast()});
    };
    noteEnds();
    count(buffer, -1);
    buffer.uses.erase(position);
    buffer.writes.erase(position);
    if (isAdded)
      buffer.uses.insert(position);
    if (isAdded && effect.writes)
      buffer.writes.insert(position);
    count(buffer, 1);
    noteEnds();
  };
  for (const BufferEffect &effect : steps[position].effects)
    update(effect, false);
  for (const BufferEffect &effect : effects)
    update(effect, true);
  std::swap(steps[position].effects, effects);
  llvm::sort(affected);
  for (int step : llvm::make_range(affected.begin(), llvm::unique(affected)))
    recountOverlay(step);
}

int64_t BlockSteps::getCost(SmallVector<Edit> edits) {
  int begin = size(), end = 0;
  for (const Edit &edit : edits) {
    begin = std::min(begin, edit.position);
    end = std::max(end, edit.position + 1);
  }
  int64_t before = liveBytes.getPeak(begin, end);
  for (Edit &edit : edits)
    exchange(edit.position, edit.effects);
  int64_t after = liveBytes.getPeak(begin, end);
  for (Edit &edit : llvm::reverse(edits))
    exchange(edit.position, edit.effects);
  return after - before;
}

void BlockSteps::discount(Buffer &buffer) {
  count(buffer, -1);
  buffer.bytes = 0;
  recountOverlay(buffer.getFirst());
  recountOverlay(buffer.getLast());
}

void BlockSteps::refresh(int position) {
  Step step = describeStep(steps[position].op, buffers);
  steps[position].nest = std::move(step.nest);
  exchange(position, step.effects);
}

void BlockSteps::replace(int position, Operation *op) {
  std::exchange(steps[position].op, op)->erase();
  refresh(position);
}

void BlockSteps::hoist(int from, int to) {
  steps[from].op->moveBefore(steps[to].op);
  BufferEffects moving;
  exchange(from, moving);
  for (int position = to; position < from; ++position) {
    exchange(position, moving);
    std::swap(steps[position].op, steps[from].op);
    std::swap(steps[position].nest, steps[from].nest);
  }
  exchange(from, moving);
}
