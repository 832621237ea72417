//===- Divergence.cpp - Where the threads of a block part ways ------------===//

#include "Verify/Divergence.h"

#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;

/// Whether no thread writes what `load` reads.
static bool readsFixedMemory(memref::LoadOp load) {
  auto argument = dyn_cast<BlockArgument>(load.getMemRef());
  auto kernel = dyn_cast_if_present<gpu::GPUFuncOp>(
      argument ? argument.getOwner()->getParentOp() : nullptr);
  if (!kernel || !argument.getOwner()->isEntryBlock() ||
      argument.getArgNumber() >= kernel.getNumArguments())
    return false;
  auto access = kAccessAttr.get(kernel, argument.getArgNumber());
  return access && access == "read";
}

/// Whether `op` gives all threads the same results for the same operands.
static bool isUniformOp(Operation *op) {
  if (auto load = dyn_cast<memref::LoadOp>(op))
    return readsFixedMemory(load);
  if (op->getNumRegions() != 0)
    return !isUnordered(op);
  if (isa<gpu::BlockDimOp, gpu::BlockIdOp, gpu::ClusterDimOp, gpu::ClusterIdOp,
          gpu::GridDimOp, gpu::NumSubgroupsOp, gpu::SubgroupSizeOp,
          NVVM::BlockDimXOp, NVVM::BlockDimYOp, NVVM::BlockDimZOp,
          NVVM::BlockIdXOp, NVVM::BlockIdYOp, NVVM::BlockIdZOp, LocalOp,
          AddressOfOp>(op))
    return true;
  return llvm::is_contained({"affine", "arith", "complex", "index", "math",
                             "memref", "vector"},
                            op->getName().getDialectNamespace()) &&
         isMemoryEffectFree(op);
}

Divergence::Divergence(Operation *kernel, bool trustsLoads) : kernel(kernel) {
  Region &body = kernel->getRegion(0);
  if (auto launch = dyn_cast<gpu::LaunchOp>(kernel)) {
    gpu::KernelDim3 thread = launch.getThreadIds();
    taint({thread.x, thread.y, thread.z});
  }
  body.walk([&](Operation *op) {
    if (isUniformOp(op) || (trustsLoads && isa<memref::LoadOp>(op)))
      return;
    taint(op->getResults());
    if (op->getNumRegions() != 0)
      splitRegions(op);
  });
  FlowGraph graph(body);
  // The set grows as it is read.
  for (size_t done = 0; done < varying.size();)
    for (OpOperand &use : varying[done++].getUses())
      follow(use, graph);

  std::unique_ptr<Divergence> hopeful;
  body.walk([&](Operation *op) {
    if (trustsLoads || !isBarrier(op) || !getSplit(op))
      return;
    if (!hopeful)
      hopeful.reset(new Divergence(kernel, true));
    if (!hopeful->getSplit(op))
      vouchedBlocks.insert(op->getBlock());
  });
}

void Divergence::taint(ValueRange values) { varying.insert_range(values); }

void Divergence::follow(OpOperand &use, const FlowGraph &graph) {
  Operation *op = use.getOwner();
  if (ArrayRef<Value> targets = graph.getTargets(use); !targets.empty())
    taint(targets);
  else if (op->getNumRegions() != 0)
    splitRegions(op);
  else if (op->getNumSuccessors() > 1)
    splitBlocks(op);
  else if (op->hasTrait<OpTrait::IsTerminator>() &&
           op->getParentOp() != kernel && !op->hasTrait<OpTrait::ReturnLike>())
    splitRegions(op->getParentOp());
  else
    taint(op->getResults());
}

void Divergence::splitRegions(Operation *op) {
  if (!divergentOps.insert(op).second)
    return;
  taint(op->getResults());
  for (Region &region : op->getRegions())
    taint(region.getArguments());
}

/// Threads are apart until they reach the block that every path leads to.
void Divergence::splitBlocks(Operation *branch) {
  Block *from = branch->getBlock();
  DominanceInfoNode *node = postDominance.getNode(from);
  Block *meeting =
      node && node->getIDom() ? node->getIDom()->getBlock() : nullptr;
  llvm::SmallSetVector<Block *, 8> apart;
  apart.insert_range(from->getSuccessors());
  for (size_t index = 0; index < apart.size(); ++index) {
    Block *block = apart[index];
    taint(block->getArguments());
    if (block == meeting)
      continue;
    apart.insert_range(block->getSuccessors());
    if (divergentBlocks.insert(block).second)
      for (Operation &op : *block)
        taint(op.getResults());
  }
}

Operation *Divergence::getSplit(Operation *op) const {
  Operation *split = nullptr;
  for (; op != kernel && !vouchedBlocks.contains(op->getBlock());
       op = op->getParentOp()) {
    for (Block *block = op->getBlock(); divergentBlocks.contains(block);) {
      DominanceInfoNode *node = dominance.getNode(block);
      if (!node)
        break;
      block = node->getIDom()->getBlock();
      split = block->getTerminator();
    }
    if (divergentOps.contains(op->getParentOp()))
      split = op->getParentOp();
  }
  return split;
}
