//===- Timeline.cpp - A function's ops, numbered in order -----------------===//

#include "Analysis/Timeline.h"

#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/PostOrderIterator.h"

using namespace mlir;
using namespace memplan;

void Steps::cover(Steps other) {
  if (empty())
    *this = other;
  else if (!other.empty())
    *this = {std::min(begin, other.begin), std::max(end, other.end)};
}

Timeline::Timeline(Operation *function) { number(function); }

void Timeline::number(Operation *op) {
  int64_t begin = next++;
  for (Region &region : op->getRegions()) {
    if (!region.empty() && !region.hasOneBlock())
      for (Block *block :
           llvm::ReversePostOrderTraversal<Block *>(&region.front()))
        number(block);
    // What is left is a lone block, or blocks that nothing reaches.
    for (Block &block : region)
      if (!blocks.contains(&block))
        number(&block);
  }
  if (op->getNumRegions() != 0)
    ++next;
  ops[op] = {begin, next};
}

void Timeline::number(Block *block) {
  int64_t begin = next++;
  for (Operation &op : *block)
    number(&op);
  blocks[block] = {begin, next};
}

int64_t Timeline::getDefinition(Value value) const {
  if (Operation *op = value.getDefiningOp())
    return get(op).end - 1;
  return get(value.getParentBlock()).begin;
}

bool memplan::mayRepeat(Region &region) {
  if (mayRunInParallel(region))
    return true;
  auto branch = dyn_cast<RegionBranchOpInterface>(region.getParentOp());
  // A fused group runs its body once for each block of elements.
  if (auto group = dyn_cast<GroupOp>(region.getParentOp()))
    return group.isFused();
  // An op may leave out the back edge of a loop that it knows to run once.
  return isa<LoopLikeOpInterface>(region.getParentOp()) ||
         (branch && branch.isRepetitiveRegion(region.getRegionNumber()));
}

bool memplan::mayRunInParallel(Region &region) {
  Operation *op = region.getParentOp();
  return op->hasTrait<OpTrait::HasParallelRegion>() ||
         isa<affine::AffineParallelOp>(op) ||
         !isa<RegionBranchOpInterface, FunctionOpInterface>(op);
}
