//===- FlowGraph.cpp - A function's control flow, flattened ---------------===//

#include "Verify/FlowGraph.h"

#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"

using namespace mlir;
using namespace memplan;

bool memplan::isParallelLoop(Operation *op) {
  return op->hasTrait<OpTrait::HasParallelRegion>() ||
         isa<affine::AffineParallelOp, gpu::LaunchOp>(op);
}

bool memplan::isUnordered(Operation *op) {
  if (op->getNumRegions() == 0 || isa<FunctionOpInterface>(op))
    return false;
  if (auto group = dyn_cast<GroupOp>(op))
    return group.isFused();
  if (isParallelLoop(op) || !isa<RegionBranchOpInterface>(op))
    return true;
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (block.empty() ||
          (!block.back().getNumSuccessors() &&
           !isa<RegionBranchTerminatorOpInterface>(block.back())))
        return true;
  return false;
}

bool memplan::isSingleStep(Operation *op) {
  if (op->getNumRegions() == 0 || op->hasTrait<OpTrait::IsIsolatedFromAbove>())
    return true;
  if (auto group = dyn_cast<GroupOp>(op))
    return group.isFused() && group.getOps<IntervalOp>().empty() &&
           llvm::all_of(group.getOps(),
                        [](Operation &inner) { return isSingleStep(&inner); });
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  return structured && llvm::none_of(*structured.getBlock(), [](Operation &op) {
           return op.getNumRegions() != 0 || isa<CallOpInterface>(op) ||
                  llvm::any_of(op.getResultTypes(),
                               llvm::IsaPred<BaseMemRefType>);
         });
}

FlowGraph::FlowGraph(Region &body) { addRegion(body); }

ArrayRef<Value> FlowGraph::getTargets(OpOperand &use) const {
  auto found = targets.find(&use);
  return found == targets.end() ? ArrayRef<Value>() : found->second;
}

unsigned FlowGraph::addNode() {
  nodes.emplace_back();
  return nodes.size() - 1;
}

FlowGraph::Edge &FlowGraph::addEdge(unsigned from, unsigned to) {
  return nodes[from].edges.emplace_back(Edge{to});
}

void FlowGraph::bind(Edge &edge, OpOperand &from, Value to) {
  edge.bindings.push_back({&from, to});
  targets[&from].push_back(to);
}

void FlowGraph::bindInOrder(Edge &edge, OperandRange from, ValueRange to) {
  MutableArrayRef<OpOperand> uses(from.getBase(), from.size());
  for (auto [use, value] : llvm::zip(uses, to))
    bind(edge, use, value);
}

FlowGraph::Ports FlowGraph::addRegion(Region &region) {
  Ports ports{addNode()};
  if (region.empty()) {
    ports.exits.emplace_back(ports.entry, nullptr);
    return ports;
  }
  SmallVector<Block *> blocks = {&region.front()};
  if (!region.hasOneBlock())
    blocks = llvm::to_vector(
        llvm::ReversePostOrderTraversal<Block *>(&region.front()));

  DenseMap<Block *, unsigned> entries;
  SmallVector<unsigned> ends;
  for (Block *block : blocks) {
    unsigned entry = block->isEntryBlock() ? ports.entry : addNode();
    if (blocks.size() > 1)
      entries[block] = entry;
    ends.push_back(addBlock(*block, entry));
  }
  for (auto [block, end] : llvm::zip_equal(blocks, ends)) {
    Operation *last = block->empty() ? nullptr : &block->back();
    if (last && last->getNumSuccessors() != 0)
      connectBranch(last, end, entries);
    else
      ports.exits.emplace_back(end, last);
  }
  return ports;
}

unsigned FlowGraph::addBlock(Block &block, unsigned node) {
  for (Operation &op : block) {
    nodes[node].ops.push_back(&op);
    if (isSingleStep(&op))
      continue;
    SmallVector<Ports, 2> regions;
    for (Region &region : op.getRegions())
      regions.push_back(addRegion(region));
    unsigned after = addNode();
    if (isUnordered(&op))
      connectUnordered(&op, node, regions, after);
    else
      connectOrdered(&op, node, regions, after);
    node = after;
  }
  return node;
}

void FlowGraph::connectBranch(Operation *op, unsigned from,
                              const DenseMap<Block *, unsigned> &entries) {
  auto branch = dyn_cast<BranchOpInterface>(op);
  for (auto [index, block] : llvm::enumerate(op->getSuccessors())) {
    Edge &edge = addEdge(from, entries.lookup(block));
    if (branch) {
      SuccessorOperands operands = branch.getSuccessorOperands(index);
      bindInOrder(
          edge, operands.getForwardedOperands(),
          block->getArguments().drop_front(operands.getProducedOperandCount()));
      continue;
    }
    for (OpOperand &use : op->getOpOperands())
      for (Value argument : block->getArguments())
        bind(edge, use, argument);
  }
}

static bool runsAtLeastOnce(Operation *op) {
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  std::optional<APInt> trips = loop ? loop.getStaticTripCount() : std::nullopt;
  return trips && !trips->isZero();
}

void FlowGraph::connectOrdered(Operation *op, unsigned before,
                               ArrayRef<Ports> regions, unsigned after) {
  auto branch = cast<RegionBranchOpInterface>(op);
  auto connect = [&](unsigned from, RegionBranchPoint point) {
    SmallVector<RegionSuccessor> successors;
    branch.getSuccessorRegions(point, successors);
    for (RegionSuccessor successor : successors) {
      if (point.isParent() && successor.isParent() && successors.size() > 1 &&
          runsAtLeastOnce(op))
        continue;
      unsigned to =
          successor.isParent()
              ? after
              : regions[successor.getSuccessor()->getRegionNumber()].entry;
      bindInOrder(addEdge(from, to),
                  branch.getSuccessorOperands(point, successor),
                  successor.getSuccessorInputs());
    }
  };
  connect(before, RegionBranchPoint::parent());
  for (const Ports &region : regions)
    for (auto [exit, terminator] : region.exits)
      if (terminator)
        connect(exit, cast<RegionBranchTerminatorOpInterface>(terminator));
}

void FlowGraph::connectUnordered(Operation *op, unsigned before,
                                 ArrayRef<Ports> regions, unsigned after) {
  // Any operand may turn up as any argument or result of its own type.
  auto bindAlike = [&](Edge &edge, Operation *from, ValueRange to) {
    for (OpOperand &use : from->getOpOperands())
      for (Value value : to)
        if (isa<BaseMemRefType>(value.getType()) &&
            isa<BaseMemRefType>(use.get().getType()))
          bind(edge, use, value);
  };
  auto connect = [&](unsigned from, Operation *source) {
    for (auto [region, ports] : llvm::zip_equal(op->getRegions(), regions))
      bindAlike(addEdge(from, ports.entry), source, region.getArguments());
    bindAlike(addEdge(from, after), source, op->getResults());
  };
  connect(before, op);
  for (const Ports &region : regions)
    for (auto [exit, terminator] : region.exits)
      connect(exit, terminator ? terminator : op);
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<BaseMemRefType>))
    nodes[after].ops.push_back(op);
}

void FlowGraph::propagate(
    StateTree &tree, function_ref<State(Operation *, State)> step,
    function_ref<State(ArrayRef<Binding>, State)> bind) const {
  std::vector<State> entries(nodes.size());
  BitVector reached(nodes.size()), changed(nodes.size());
  changed.set(0);
  // Whole sweeps, of which a function needs about as many as its loops nest.
  for (int index = 0; index >= 0;) {
    changed.reset(index);
    State state = entries[index];
    for (Operation *op : nodes[index].ops)
      state = step(op, state);
    for (const Edge &edge : nodes[index].edges) {
      State &entry = entries[edge.target];
      State joined = tree.join(entry, bind(edge.bindings, state));
      if (joined != entry || !reached.test(edge.target))
        changed.set(edge.target);
      reached.set(edge.target);
      entry = joined;
    }
    index = changed.find_next(index);
    if (index < 0)
      index = changed.find_first();
  }
}
