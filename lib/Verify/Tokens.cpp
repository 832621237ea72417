//===- Tokens.cpp - Which work a token waits for --------------------------===//
//
// An op's token waits for some work if any token that the op waits for does. A
// merge does if it does on every edge that the work can have run before.
//
//===----------------------------------------------------------------------===//

#include "Verify/Tokens.h"

#include "Dialect/ForeignOps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"

using namespace mlir;
using namespace memplan;

/// Bounds the memory that answers are kept in.
static constexpr size_t kMaxCachedWork = 256;

static bool isCompletion(Value value) {
  return isa<TokenType, gpu::AsyncTokenType, async::TokenType,
             async::ValueType>(value.getType()) ||
         isForeignToken(value);
}

bool memplan::startsWork(Operation *op) {
  if (auto device = dyn_cast<gpu::AsyncOpInterface>(op))
    return device.getAsyncToken() != nullptr;
  return startsForeignWork(op) ||
         isa<DmaStartOp, async::ExecuteOp, async::CallOp,
             affine::AffineDmaStartOp, memref::DmaStartOp,
             nvgpu::DeviceAsyncCopyOp>(op);
}

bool memplan::awaitsWork(Operation *op) {
  if (auto device = dyn_cast<gpu::AsyncOpInterface>(op))
    return !device.getAsyncToken() && !device.getAsyncDependencies().empty();
  if (isForeign(op))
    return !startsForeignWork(op) && !getDeclaredWaits(op).empty();
  return isa<DmaWaitOp, async::AwaitOp, async::AwaitAllOp,
             affine::AffineDmaWaitOp, memref::DmaWaitOp,
             nvgpu::DeviceAsyncWaitOp>(op);
}

/// Whether `merge` may be handed a token. An embedder's may have any type.
static bool mayBeToken(Value merge, const DenseSet<Type> &foreignTypes) {
  return isCompletion(merge) || foreignTypes.contains(merge.getType());
}

Tokens::Tokens(const FlowGraph &graph) : graph(graph) {
  DenseSet<Type> foreignTypes;
  for (const FlowGraph::Node &node : graph.getNodes())
    for (Operation *op : node.ops)
      for (Value token :
           llvm::make_filter_range(op->getResults(), isForeignToken))
        foreignTypes.insert(token.getType());
  for (auto [index, node] : llvm::enumerate(graph.getNodes())) {
    for (Operation *op : node.ops)
      if ((startsWork(op) || awaitsWork(op)) && !nodeOf.contains(op))
        addOp(op, index);
    for (const FlowGraph::Edge &edge : node.edges)
      for (auto [use, merge] : edge.bindings) {
        if (!mayBeToken(use->get(), foreignTypes) ||
            !mayBeToken(merge, foreignTypes))
          continue;
        merges[merge].push_back({use->get(), static_cast<unsigned>(index)});
        dependents[use->get()].push_back(merge);
        if (edge.target <= index)
          loopHeads[merge] = edge.target;
      }
  }
}

static SmallVector<Value, 2> findAwaited(Operation *op) {
  if (isForeign(op))
    return llvm::to_vector<2>(getDeclaredWaits(op));
  auto tokens = llvm::filter_to_vector<2>(op->getOperands(), isCompletion);
  if (auto all = dyn_cast<async::AwaitAllOp>(op))
    for (Operation *user : all.getOperand().getUsers())
      if (auto add = dyn_cast<async::AddToGroupOp>(user))
        tokens.push_back(add.getOperand());
  return tokens;
}

void Tokens::addOp(Operation *op, unsigned node) {
  nodeOf[op] = node;
  SmallVector<Value, 2> inputs = awaited[op] = findAwaited(op);
  if (!startsWork(op))
    return;
  // A body is done only after what it awaits.
  if (auto execute = dyn_cast<async::ExecuteOp>(op))
    for (Operation &inner : *execute.getBody())
      if (awaitsWork(&inner))
        llvm::append_range(inputs, findAwaited(&inner));

  Link link{static_cast<unsigned>(chainLengths.size()), 0};
  for (Value token : inputs)
    if (auto last = links.find(token);
        last != links.end() &&
        last->second.position + 1 == chainLengths[last->second.chain])
      link = {last->second.chain, last->second.position + 1};
  if (link.position == 0)
    chainLengths.push_back(0);
  ++chainLengths[link.chain];
  for (Value result : llvm::make_filter_range(op->getResults(), isCompletion)) {
    links[result] = link;
    for (Value token : inputs)
      dependents[token].push_back(result);
  }
}

DenseSet<Value> Tokens::findFollowers(Operation *work, const BitVector &ahead,
                                      bool crossesTrips) {
  // How many inputs of each token lead back to the work.
  DenseMap<Value, unsigned> support;
  SmallVector<Value> found;
  for (Value result :
       llvm::make_filter_range(work->getResults(), isCompletion)) {
    support[result] = 1;
    found.push_back(result);
  }
  for (size_t index = 0; index < found.size(); ++index)
    for (Value next : dependents.lookup(found[index])) {
      bool isFromLastTrip =
          loopHeads.contains(next) && loopHeads[next] <= nodeOf[work];
      if ((crossesTrips || !isFromLastTrip) && ++support[next] == 1)
        found.push_back(next);
    }

  DenseSet<Value> kept(found.begin(), found.end());
  auto holds = [&](Value token) {
    return support[token] > 0 &&
           llvm::all_of(merges.lookup(token), [&](Incoming incoming) {
             return !ahead.test(incoming.node) || kept.contains(incoming.token);
           });
  };
  while (!found.empty()) {
    Value token = found.pop_back_val();
    if (holds(token) || !kept.erase(token))
      continue;
    for (Value next : dependents.lookup(token))
      if (kept.contains(next)) {
        --support[next];
        found.push_back(next);
      }
  }
  return kept;
}

const Tokens::Followers &Tokens::getFollowers(Operation *work) {
  if (auto known = followers.find(work); known != followers.end())
    return known->second;
  if (followers.size() >= kMaxCachedWork)
    followers.clear();
  BitVector ahead(graph.getNodes().size());
  ahead.set(nodeOf[work]);
  // Only a token that passes a branch makes it matter which nodes are skipped.
  if (merges.empty())
    ahead.set(nodeOf[work], ahead.size());
  else
    for (unsigned node : ahead.set_bits())
      for (const FlowGraph::Edge &edge : graph.getNodes()[node].edges)
        if (edge.target > node)
          ahead.set(edge.target);
  return followers[work] = {ahead, findFollowers(work, ahead, false),
                            findFollowers(work, ahead, true)};
}

/// Whether no other wait for `tags` can follow `wait`. A program waits for each
/// of its transfers, so this one is where the last of them ends.
static bool isLastWait(Operation *wait, Value tags) {
  Block *block = tags.getParentBlock();
  return wait->getBlock() == block && block->getParent()->hasOneBlock() &&
         llvm::none_of(tags.getUsers(), [&](Operation *user) {
           return awaitsWork(user) &&
                  wait->isBeforeInBlock(block->findAncestorOpInBlock(*user));
         });
}

template <typename Start, typename Wait>
static bool awaitsTag(Wait wait, Operation *work, bool sameMap = true) {
  auto start = dyn_cast<Start>(work);
  if (!start || start.getTagMemRef() != wait.getTagMemRef())
    return false;
  auto started = getAsOpFoldResult(ValueRange(start.getTagIndices()));
  auto awaited = getAsOpFoldResult(ValueRange(wait.getTagIndices()));
  bool isSame = sameMap && started == awaited;
  if (llvm::all_of(llvm::concat<OpFoldResult>(started, awaited),
                   llvm::IsaPred<Attribute>))
    return isSame;
  // Ahead of the start, the same index may be another trip's.
  Operation *around = work->getBlock()->findAncestorOpInBlock(*wait);
  return (isSame && around && work->isBeforeInBlock(around)) ||
         isLastWait(wait, wait.getTagMemRef());
}

/// Whether `op` waits for the transfers that have `work`'s tag.
static bool awaitsTransfer(Operation *op, Operation *work) {
  if (auto wait = dyn_cast<memref::DmaWaitOp>(op))
    return awaitsTag<memref::DmaStartOp>(wait, work);
  if (auto wait = dyn_cast<affine::AffineDmaWaitOp>(op)) {
    auto start = dyn_cast<affine::AffineDmaStartOp>(work);
    return awaitsTag<affine::AffineDmaStartOp>(
        wait, work, start && start.getTagMap() == wait.getTagMap());
  }
  auto wait = dyn_cast<nvgpu::DeviceAsyncWaitOp>(op);
  return wait && wait.getNumGroups().value_or(0) == 0 &&
         isa<nvgpu::DeviceAsyncCopyOp>(work);
}

bool Tokens::awaitsAllRuns(Operation *op, Operation *work) {
  return awaitsTransfer(op, work) ||
         (isa<async::AwaitAllOp>(op) && isAfter(op, work));
}

bool Tokens::isAfter(Operation *op, Operation *work) {
  if (awaitsTransfer(op, work))
    return true;
  ArrayRef<Value> inputs = awaited[op];
  auto results = llvm::make_filter_range(work->getResults(), isCompletion);
  if (inputs.empty() || results.empty())
    return false;
  Link own = links.lookup(*results.begin());
  for (Value token : inputs)
    if (auto link = links.find(token); link != links.end() &&
                                       link->second.chain == own.chain &&
                                       link->second.position >= own.position)
      return true;

  // Ahead of the work, a loop's argument stands for an earlier run of it.
  const Followers &known = getFollowers(work);
  bool isAhead = nodeOf[op] == nodeOf[work] ? work->isBeforeInBlock(op)
                                            : known.ahead.test(nodeOf[op]);
  return llvm::any_of(inputs, [&](Value token) {
    return (isAhead ? known.fromAhead : known.fromElsewhere).contains(token);
  });
}
