//===- GatherLarge.cpp - Keep the steps on large values together ----------===//

#include "Transforms/Schedule/Schedule.h"
#include "Transforms/Utils/StepOrder.h"

using namespace mlir;
using namespace memplan;

/// No group spans many more steps than this.
static constexpr int kShortLife = 64;
/// A step may wait if its operands are this many times smaller.
static constexpr int64_t kRatio = 4;

/// Appends the steps of a half-open run, with those last that no step on large
/// values needs.
static void orderRun(BlockSteps &blockSteps, const Precedence &precedence,
                     int begin, int end, int64_t largest, Order &order) {
  std::vector<bool> isNeeded(end - begin);
  for (int position = end; position-- > begin;) {
    auto isLarge = [&](const BufferEffect &effect) {
      return effect.buffer->isTemporary() &&
             effect.buffer->bytes > largest / kRatio;
    };
    if (!isNeeded[position - begin] &&
        llvm::none_of(blockSteps[position].effects, isLarge))
      continue;
    isNeeded[position - begin] = true;
    for (int earlier : precedence.before[position])
      if (earlier >= begin)
        isNeeded[earlier - begin] = true;
  }
  for (bool wanted : {true, false})
    for (int position = begin; position < end; ++position)
      if (isNeeded[position - begin] == wanted)
        order.push_back(position);
}

bool schedule::gatherLargeValues(BlockSteps &blockSteps) {
  SmallVector<const Buffer *> brief;
  int64_t largest = 0;
  for (const Buffer &buffer : blockSteps.getBuffers().getAll())
    if (buffer.isTemporary() && !buffer.uses.empty() &&
        buffer.getLast() - buffer.getFirst() <= kShortLife) {
      brief.push_back(&buffer);
      largest = std::max(largest, buffer.bytes);
    }
  // For each step, the last use of a large value that is born in it.
  std::vector<int> reach(blockSteps.size());
  for (const Buffer *buffer : brief)
    if (buffer->bytes > largest / 2)
      reach[buffer->getFirst()] =
          std::max(reach[buffer->getFirst()], buffer->getLast());

  Precedence precedence(blockSteps);
  Order order;
  for (int begin = 0, end = 1; begin < blockSteps.size(); begin = end++) {
    for (int position = begin; position < end; ++position)
      end = std::max(end, reach[position] + 1);
    orderRun(blockSteps, precedence, begin, end, largest, order);
  }
  if (llvm::is_sorted(order))
    return false;
  applyOrder(blockSteps, order);
  return true;
}
