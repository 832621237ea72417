//===- Schedule.cpp - A block, as steps that touch buffers ----------------===//

#include "Transforms/Shrink/Schedule.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::shrink;

bool Step::isFill() const {
  return nest && accesses.size() == 1 && accesses.front().overwrites &&
         nest->getForwardedInput();
}

static Step describeStep(Operation *op, Buffers &buffers) {
  if (!op)
    return {};
  Step step{op, Nest::of(op)};
  step.accesses =
      step.nest ? buffers.describe(*step.nest) : buffers.describe(op);
  return step;
}

Schedule::Schedule(Block &block, const Calls &calls,
                   SymbolTableCollection &symbols, bool allowsOverlays)
    : block(block), buffers(block, calls, symbols),
      allowsOverlays(allowsOverlays) {
  steps.reserve(block.getOperations().size());
  for (Operation &op : llvm::drop_end(block)) {
    Step step = describeStep(&op, buffers);
    if (step.accesses.empty() && !step.accesses.isBarrier)
      continue;
    for (const Access &access : step.accesses) {
      access.buffer->uses.insert(size());
      if (access.writes)
        access.buffer->writes.insert(size());
    }
    steps.push_back(std::move(step));
  }
  profile = Profile(size());
  overlaid.resize(size());
  for (const Buffer &buffer : buffers.getAll())
    count(buffer, 1);
  for (int position = 0; position < size(); ++position)
    recountOverlay(position);
}

Work Schedule::getWork() const {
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
         left.getBoundsAttr() == right.getBoundsAttr() &&
         (left.getType().hasStaticShape() ||
          left.getType().getShape() == right.getType().getShape());
}

SmallVector<Overlay, 2> Schedule::getPossibleOverlays(int position) const {
  SmallVector<Overlay, 2> overlays;
  // A copy may become a `memcpy`, whose operands must not overlap.
  if (!allowsOverlays || isa_and_present<memref::CopyOp>(steps[position].op))
    return overlays;
  const Accesses &accesses = steps[position].accesses;
  for (const Access &output : accesses)
    if (output.overwrites && output.buffer->isTemporary())
      for (const Access &input : accesses)
        if (input.isInStep && input.buffer->isTemporary() &&
            haveSameBytes(*input.buffer, *output.buffer))
          overlays.push_back({output.buffer, input.buffer});
  return overlays;
}

std::optional<Overlay> Schedule::getOverlay(int position) const {
  for (Overlay overlay : getPossibleOverlays(position))
    if (overlay.output->getFirst() == position &&
        overlay.input->getLast() == position)
      return overlay;
  return std::nullopt;
}

Buffer *Schedule::getProducedValue(int position) {
  const Step &step = steps[position];
  if (!step.nest || !step.nest->isElementwise() || !step.nest->isPure())
    return nullptr;
  Buffer &value = buffers.get(step.nest->outputs.front().value);
  if (!value.isTemporary() || value.writes.size() != 1 ||
      value.getFirst() != position || value.getLast() == position ||
      !step.accesses.find(&value)->overwrites)
    return nullptr;
  for (const Access &access : step.accesses)
    if (access.buffer->isWrittenIn(position + 1, value.getLast()))
      return nullptr;
  return &value;
}

SmallVector<Operation *> Schedule::getUsers(const Buffer &buffer,
                                            int first) const {
  SmallVector<Operation *> users;
  for (int position :
       llvm::make_range(buffer.uses.lower_bound(first), buffer.uses.end()))
    users.push_back(steps[position].op);
  return users;
}

void Schedule::count(const Buffer &buffer, int sign) {
  if (!buffer.uses.empty())
    profile.add(buffer.getFirst(), buffer.getLast() + 1, sign * buffer.bytes);
}

void Schedule::recountOverlay(int position) {
  std::optional<Overlay> overlay = getOverlay(position);
  int64_t bytes = overlay ? overlay->output->bytes : 0;
  profile.add(position, position + 1, overlaid[position] - bytes);
  overlaid[position] = bytes;
}

/// Swaps a step's accesses with `accesses`.
void Schedule::exchange(int position, Accesses &accesses) {
  SmallVector<int> affected = {position};
  auto update = [&](const Access &access, bool isAdded) {
    Buffer &buffer = *access.buffer;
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
    if (isAdded && access.writes)
      buffer.writes.insert(position);
    count(buffer, 1);
    noteEnds();
  };
  for (const Access &access : steps[position].accesses)
    update(access, false);
  for (const Access &access : accesses)
    update(access, true);
  std::swap(steps[position].accesses, accesses);
  llvm::sort(affected);
  for (int step : llvm::make_range(affected.begin(), llvm::unique(affected)))
    recountOverlay(step);
}

int64_t Schedule::getCost(SmallVector<Edit> edits) {
  int begin = size(), end = 0;
  for (const Edit &edit : edits) {
    begin = std::min(begin, edit.position);
    end = std::max(end, edit.position + 1);
  }
  int64_t before = profile.getPeak(begin, end);
  for (Edit &edit : edits)
    exchange(edit.position, edit.accesses);
  int64_t after = profile.getPeak(begin, end);
  for (Edit &edit : llvm::reverse(edits))
    exchange(edit.position, edit.accesses);
  return after - before;
}

void Schedule::refresh(int position) {
  Step step = describeStep(steps[position].op, buffers);
  steps[position].nest = std::move(step.nest);
  exchange(position, step.accesses);
}

void Schedule::replace(int position, Operation *op) {
  std::exchange(steps[position].op, op)->erase();
  refresh(position);
}

void Schedule::hoist(int from, int to) {
  steps[from].op->moveBefore(steps[to].op);
  Accesses moving;
  exchange(from, moving);
  for (int position = to; position < from; ++position) {
    exchange(position, moving);
    std::swap(steps[position].op, steps[from].op);
    std::swap(steps[position].nest, steps[from].nest);
  }
  exchange(from, moving);
}
