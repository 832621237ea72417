//===- Uniformity.cpp - Where the threads of a block are together ---------===//

#include "Analysis/Uniformity.h"

#include "Analysis/ControlFlow.h"
#include "memplan/Dialect/MemPlan.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;

Uniformity::Uniformity(Operation *kernel, bool loadsDiffer)
    : kernel(kernel), loadsDiffer(loadsDiffer) {
  if (auto launch = dyn_cast<gpu::LaunchOp>(kernel)) {
    auto [x, y, z] = launch.getThreadIds();
    differing = {x, y, z};
  }
  Region &body = kernel->getRegion(0);
  auto countMarks = [&] {
    return differing.size() + splitOps.size() + splitBlocks.size();
  };
  for (size_t marks = SIZE_MAX; marks != countMarks();) {
    marks = countMarks();
    body.walk<WalkOrder::PreOrder>([&](Operation *op) { visit(op); });
  }

  SmallVector<Operation *> doubted;
  body.walk([&](Operation *op) {
    if (loadsDiffer && isBarrier(op) && getSplit(op))
      doubted.push_back(op);
  });
  if (doubted.empty())
    return;
  Uniformity hopeful(kernel, false);
  for (Operation *barrier : doubted)
    if (!hopeful.getSplit(barrier))
      synchronized.insert(barrier->getBlock());
}

/// Whether threads that give `op` the same operands may get different results.
bool Uniformity::makesValuesDiffer(Operation *op) const {
  if (auto load = dyn_cast<memref::LoadOp>(op)) {
    auto function = dyn_cast<gpu::GPUFuncOp>(kernel);
    auto argument = dyn_cast<BlockArgument>(load.getMemRef());
    if (!function || !argument || argument.getOwner() != &function.front() ||
        argument.getArgNumber() >= function.getNumArguments())
      return loadsDiffer;
    StringAttr access = kAccessAttr.get(function, argument.getArgNumber());
    return loadsDiffer && (!access || access != "read");
  }
  StringRef dialect = op->getName().getDialectNamespace();
  if (dialect == "gpu")
    return !isa<gpu::BlockDimOp, gpu::BlockIdOp, gpu::ClusterDimOp,
                gpu::ClusterIdOp, gpu::GridDimOp, gpu::NumSubgroupsOp,
                gpu::SubgroupSizeOp>(op);
  if (dialect == "nvvm")
    return !isa<NVVM::BlockDimXOp, NVVM::BlockDimYOp, NVVM::BlockDimZOp,
                NVVM::BlockIdXOp, NVVM::BlockIdYOp, NVVM::BlockIdZOp>(op);
  if (isa<LocalOp, AddressOfOp>(op))
    return false;
  return !isMemoryEffectFree(op) ||
         !llvm::is_contained({"affine", "arith", "complex", "index", "math",
                              "memref", "vector"},
                             dialect);
}

void Uniformity::visit(Operation *op) {
  if (op->getNumRegions() > 0)
    visitRegions(op);
  else if (op->getNumSuccessors() > 0)
    visitBranch(op);
  else if (makesValuesDiffer(op) ||
           llvm::any_of(op->getOperands(),
                        [&](Value value) { return differing.contains(value); }))
    differing.insert_range(op->getResults());
  if (splitBlocks.contains(op->getBlock()))
    differing.insert_range(op->getResults());
}

/// An operand of the op or its terminators is either handed on, or steers.
void Uniformity::visitRegions(Operation *op) {
  if (runsRegionsInAnyOrder(op)) {
    splitOps.insert(op);
  } else {
    auto branch = cast<RegionBranchOpInterface>(op);
    RegionBranchSuccessorMapping handed;
    branch.getSuccessorOperandInputMapping(handed);
    for (RegionBranchPoint point : branch.getAllRegionBranchPoints()) {
      Operation *from =
          point.isParent() ? op : point.getTerminatorPredecessorOrNull();
      for (OpOperand &use : from->getOpOperands())
        if (differing.contains(use.get()) && handed.contains(&use))
          differing.insert_range(handed[&use]);
        else if (differing.contains(use.get()))
          splitOps.insert(op);
    }
  }
  if (!splitOps.contains(op))
    return;
  differing.insert_range(op->getResults());
  for (Region &region : op->getRegions())
    differing.insert_range(region.getArguments());
}

void Uniformity::visitBranch(Operation *op) {
  auto branch = dyn_cast<BranchOpInterface>(op);
  bool steers = false;
  for (OpOperand &use : op->getOpOperands()) {
    if (!differing.contains(use.get()))
      continue;
    std::optional<BlockArgument> target =
        branch ? branch.getSuccessorBlockArgument(use.getOperandNumber())
               : std::nullopt;
    if (target)
      differing.insert(*target);
    steers |= !target;
  }
  if (!steers)
    return;
  // Threads meet again in the block that every path leads to.
  DominanceInfoNode *node = postDominance.getNode(op->getBlock());
  Block *meeting =
      node && node->getIDom() ? node->getIDom()->getBlock() : nullptr;
  DenseSet<Block *> seen;
  for (SmallVector<Block *> open(op->getSuccessors()); !open.empty();) {
    Block *block = open.pop_back_val();
    differing.insert_range(block->getArguments());
    if (block == meeting || !seen.insert(block).second)
      continue;
    splitBlocks.insert(block);
    llvm::append_range(open, block->getSuccessors());
  }
}

Operation *Uniformity::getSplit(Operation *op) const {
  Block *block = op->getBlock();
  if (op == kernel || synchronized.contains(block))
    return nullptr;
  Operation *parent = op->getParentOp();
  if (Operation *outer = getSplit(parent))
    return outer;
  if (splitOps.contains(parent))
    return parent;
  while (splitBlocks.contains(block) && dominance.getNode(block))
    block = dominance.getNode(block)->getIDom()->getBlock();
  return block == op->getBlock() ? nullptr : block->getTerminator();
}
