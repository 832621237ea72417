//===- StepOrder.cpp - The orders that steps may run in -------------------===//

#include "Transforms/Utils/StepOrder.h"

using namespace mlir;
using namespace memplan;

Precedence::Precedence(BlockSteps &blockSteps)
    : before(blockSteps.size()), after(blockSteps.size()) {
  for (const Buffer &buffer : blockSteps.getBuffers().getAll())
    addMemory(buffer);
  addBarriers(blockSteps);
  addValues(blockSteps);
}

void Precedence::require(int first, int second) {
  if (first < 0)
    return;
  before[second].push_back(first);
  after[first].push_back(second);
}

void Precedence::addMemory(const Buffer &buffer) {
  int writer = -1;
  SmallVector<int> readers;
  for (int use : buffer.uses) {
    require(writer, use);
    if (!buffer.writes.contains(use)) {
      readers.push_back(use);
      continue;
    }
    for (int reader : std::exchange(readers, {}))
      require(reader, use);
    writer = use;
  }
}

void Precedence::addBarriers(const BlockSteps &blockSteps) {
  int barrier = -1;
  for (int position = 0; position < blockSteps.size(); ++position) {
    require(barrier, position);
    if (!blockSteps[position].effects.isBarrier)
      continue;
    for (int earlier = barrier + 1; earlier < position; ++earlier)
      require(earlier, position);
    barrier = position;
  }
}

/// Steps with results keep their order, so an op need only follow the last one
/// that it depends on.
void Precedence::addValues(const BlockSteps &blockSteps) {
  DenseMap<Operation *, int> sources;
  int position = 0, lastWithResults = -1;
  for (Operation &op : blockSteps.getBlock()) {
    int source = -1;
    op.walk([&](Operation *nested) {
      for (Value operand : nested->getOperands())
        source =
            std::max(source, sources.lookup_or(operand.getDefiningOp(), -1));
    });
    if (position < blockSteps.size() && blockSteps[position].op == &op) {
      require(source, position);
      if (op.getNumResults())
        require(std::exchange(lastWithResults, position), position);
      source = position++;
    }
    sources[&op] = source;
  }
}

void memplan::applyOrder(BlockSteps &blockSteps, const Order &order) {
  Block &block = blockSteps.getBlock();
  DenseMap<Operation *, int> places;
  for (auto [place, position] : llvm::enumerate(order))
    places[blockSteps[position].op] = place;
  SmallVector<Operation *> ops(llvm::make_pointer_range(block));
  for (Operation *op : llvm::reverse(ops)) {
    int place = blockSteps.size();
    for (Operation *user : op->getUsers())
      place = std::min(
          place, places.lookup_or(block.findAncestorOpInBlock(*user), place));
    places.try_emplace(op, place);
  }
  llvm::stable_sort(ops, [&](Operation *lhs, Operation *rhs) {
    return places[lhs] < places[rhs];
  });
  for (Operation *op : ops)
    op->moveBefore(&block, block.end());
}
