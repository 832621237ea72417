//===- Split.cpp - One interval for each value ----------------------------===//
//
// Bufferization reuses a buffer for unrelated values, which keeps it live
// between them, and hides from the other techniques that each has one writer.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Timeline.h"
#include "Transforms/Shrink/Techniques.h"
#include "Transforms/Utils/ViewBuilder.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::shrink;

/// Whether an interval from further out could be defined in `block`, and need
/// no slots.
static bool canSinkInto(IntervalOp interval, Block &block) {
  Region *home = interval->getParentRegion();
  if (!home->isProperAncestor(block.getParent()))
    return false;
  for (Region *region = block.getParent(); region != home;
       region = region->getParentRegion())
    if (mayRunInParallel(*region))
      return false;
  return true;
}

/// The fill to run again before the step at `position`, which updates `buffer`,
/// if others have read the filled buffer since. Bufferization leaves that where
/// several sums start from one tensor of zeros.
static Operation *findFillToRepeat(const BlockSteps &blockSteps,
                                   const Buffer &buffer, int position) {
  auto write = buffer.writes.find(position);
  if (write == buffer.writes.end() || write == buffer.writes.begin())
    return nullptr;
  int previous = *std::prev(write);
  bool isRead = *buffer.uses.upper_bound(previous) < position;
  return isRead && blockSteps[previous].isFill() ? blockSteps[previous].op
                                                 : nullptr;
}

/// Whether a step replaces each element of `buffer` by a function of itself,
/// next to another step that it might be fused with. If that comes to nothing,
/// an overlay puts the two values back in one place.
static bool isRewrittenAt(const BlockSteps &blockSteps, const Buffer &buffer,
                          int position) {
  const BufferEffect &effect = *blockSteps[position].effects.find(&buffer);
  if (!blockSteps.hasOverlays() || !buffer.isTemporary() || !effect.writes ||
      !effect.isInStep || !blockSteps[position].nest->payload.body ||
      position == buffer.getFirst())
    return false;
  auto isElementwise = [&](int other) {
    return blockSteps[other].nest && blockSteps[other].nest->isElementwise();
  };
  auto use = buffer.uses.find(position);
  return isElementwise(*std::prev(use)) ||
         (position != buffer.getLast() && isElementwise(*std::next(use)));
}

static bool split(BlockSteps &blockSteps, const Buffer &buffer) {
  IntervalOp interval = buffer.getPlainInterval();
  auto isOverwrittenAt = [&](int position) {
    return blockSteps[position].effects.find(&buffer)->overwrites;
  };
  // One from further out must carry nothing from one run to the next.
  bool isOuter = !buffer.isTemporary();
  if (isOuter && !(isOverwrittenAt(buffer.getFirst()) &&
                   canSinkInto(interval, blockSteps.getBlock())))
    return false;

  bool changed = false;
  SmallVector<Operation *> users;
  for (int position : llvm::reverse(buffer.uses)) {
    Operation *op = blockSteps[position].op;
    users.push_back(op);
    SmallVector<Value> inputs;
    if (isRewrittenAt(blockSteps, buffer, position)) {
      inputs = op->getOperands().drop_back();
    } else if (!isOverwrittenAt(position)) {
      Operation *fill = findFillToRepeat(blockSteps, buffer, position);
      if (!fill)
        continue;
      users.push_back(OpBuilder(users.back()).clone(*fill));
    } else if (position == buffer.getFirst() && !isOuter) {
      break;
    }
    std::reverse(users.begin(), users.end());
    renewInterval(interval, std::exchange(users, {}));
    // A step that rewrites is also the last to read the earlier value.
    op->setOperands(0, inputs.size(), inputs);
    if (!inputs.empty())
      users.push_back(op);
    changed = true;
  }
  return changed;
}

bool shrink::splitLifetimes(BlockSteps &blockSteps, const Tradeoff &) {
  bool changed = false;
  for (const Buffer &buffer : blockSteps.getBuffers().getAll())
    if (buffer.getPlainInterval() && buffer.isConfined)
      changed |= split(blockSteps, buffer);
  return changed;
}
