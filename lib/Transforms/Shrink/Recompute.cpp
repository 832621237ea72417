//===- Recompute.cpp - Cheap values, computed again -----------------------===//

#include "Transforms/Shrink/Techniques.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::shrink;

/// The bytes of a step's inputs that would have to stay live until `position`.
static int64_t countInputsKept(const Step &step, const Buffer &value,
                               int position) {
  int64_t bytes = 0;
  for (const BufferEffect &effect : step.effects)
    if (effect.buffer != &value && effect.buffer->getLast() < position)
      bytes += effect.buffer->bytes;
  return bytes;
}

bool shrink::recomputeValues(BlockSteps &blockSteps, const Tradeoff &tradeoff) {
  const LiveBytes &liveBytes = blockSteps.getLiveBytes();
  // Steps somewhat below the peak are the next to hold it up.
  int64_t high = std::max(tradeoff.goal, liveBytes.getPeak() / 4 * 3);
  double allowed = tradeoff.extraWork * blockSteps.getWork().operations;
  bool changed = false;
  for (int position = 0; position < blockSteps.size(); ++position) {
    Buffer *value = blockSteps.getProducedValue(position);
    if (!value || value->bytes < high / 64)
      continue;
    const Step &producer = blockSteps[position];
    double work = producer.nest->getWork().operations;
    SmallVector<int> readers(std::next(value->uses.begin()), value->uses.end());
    for (int end = readers.size(), next = end - 1; next > 0; --next) {
      if (work > allowed ||
          liveBytes.getPeak(readers[next - 1] + 1, readers[next]) <= high ||
          2 * countInputsKept(producer, *value, readers[next]) > value->bytes)
        continue;
      SmallVector<Operation *> users = {
          OpBuilder(blockSteps[readers[next]].op).clone(*producer.op)};
      for (int reader : ArrayRef(readers).slice(next, end - next))
        users.push_back(blockSteps[reader].op);
      renewInterval(value->getPlainInterval(), users);
      end = next;
      allowed -= work;
      changed = true;
    }
  }
  return changed;
}
