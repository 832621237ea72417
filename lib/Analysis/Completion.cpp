//===- Completion.cpp - When asynchronous work has finished ---------------===//
//
// Work that is issued after an op and depends on it cannot overlap with it, so
// along a chain of tokens each op finishes "at once":
//
//   %a = launch async            last overlap: itself
//   %b = launch async [%a]       last overlap: the host store
//   memref.store ...
//   gpu.wait [%b]
//
// Ops are visited last to first, so each builds on its dependents' answers.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Completion.h"

#include "Dialect/ForeignOps.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace memplan;

bool memplan::isToken(Type type) {
  return isa<TokenType, gpu::AsyncTokenType, async::TokenType, async::ValueType,
             nvgpu::DeviceAsyncTokenType>(type);
}

bool memplan::isAsynchronous(Operation *op) {
  if (auto device = dyn_cast<gpu::AsyncOpInterface>(op))
    return device.getAsyncToken() != nullptr;
  if (startsForeignWork(op))
    return true;
  return isa<DmaStartOp, async::ExecuteOp, async::CallOp, memref::DmaStartOp,
             affine::AffineDmaStartOp, nvgpu::DeviceAsyncCopyOp,
             nvgpu::DeviceAsyncCreateGroupOp, nvgpu::TmaAsyncLoadOp,
             nvgpu::TmaAsyncStoreOp>(op);
}

/// Whether control passes `op` only once the work behind its tokens is done.
static bool isWait(Operation *op) {
  if (auto wait = dyn_cast<nvgpu::DeviceAsyncWaitOp>(op))
    return wait.getNumGroups().value_or(0) == 0;
  return isa<DmaWaitOp, async::AwaitOp>(op) ||
         (isa<gpu::AsyncOpInterface, AsyncOpInterface>(op) &&
          !isAsynchronous(op));
}

/// The tokens whose work comes before that of `op`, if it starts or awaits any.
static SmallVector<Value> getDependencies(Operation *op) {
  if (isForeign(op))
    return getDeclaredWaits(op);
  return llvm::filter_to_vector(
      op->getOperands(), [](Value value) { return isToken(value.getType()); });
}

static bool mayTouchMemory(Operation *op) {
  return !isa<DmaWaitOp, gpu::WaitOp, async::AwaitOp, async::AwaitAllOp>(op) &&
         !hasSingleEffect<MemoryEffects::Allocate>(op) &&
         (op->getNumRegions() != 0 || !isMemoryEffectFree(op));
}

Completion::Completion(Operation *function, const Timeline &timeline)
    : timeline(timeline) {
  SmallVector<Operation *> asynchronous;
  function->walk([&](Operation *op) {
    if (isAsynchronous(op))
      asynchronous.push_back(op);
  });
  if (asynchronous.empty())
    return;

  function->walk([&](Block *block) {
    Operation *work = nullptr;
    for (Operation &op : *block) {
      previousWork[&op] = work;
      if (mayTouchMemory(&op))
        work = &op;
    }
  });
  for (Operation *op : llvm::reverse(asynchronous))
    lastOverlaps[op] = findLastOverlap(op);
}

namespace {
/// The element of a memref by which a DMA's start and wait name each other.
struct Tag {
  static std::optional<Tag> of(Operation *op) {
    return TypeSwitch<Operation *, std::optional<Tag>>(op)
        .Case<memref::DmaStartOp, memref::DmaWaitOp>([](auto dma) {
          return Tag{dma.getTagMemRef(),
                     {},
                     getAsOpFoldResult(ValueRange(dma.getTagIndices()))};
        })
        .Case<affine::AffineDmaStartOp, affine::AffineDmaWaitOp>([](auto dma) {
          return Tag{dma.getTagMemRef(), dma.getTagMap(),
                     getAsOpFoldResult(ValueRange(dma.getTagIndices()))};
        })
        .Default(std::nullopt);
  }
  bool isConstant() const {
    return llvm::all_of(indices, llvm::IsaPred<Attribute>);
  }
  bool operator==(const Tag &) const = default;

  Value memref;
  AffineMap map;
  SmallVector<OpFoldResult> indices;
};
} // namespace

/// A DMA is over by the next wait in its block for the same tag. Failing that,
/// it is over by the last wait for any tag of that memref which it may have.
static Operation *findDmaWait(Operation *start) {
  Tag own = *Tag::of(start);
  Block *home = own.memref.getParentBlock();
  Operation *next = nullptr, *last = nullptr, *lastAround = nullptr;
  for (Operation *wait : own.memref.getUsers()) {
    if (!isa<memref::DmaWaitOp, affine::AffineDmaWaitOp>(wait))
      continue;
    if (wait->getBlock() == start->getBlock() && start->isBeforeInBlock(wait) &&
        Tag::of(wait) == own && (!next || wait->isBeforeInBlock(next)))
      next = wait;
    Operation *around = home->findAncestorOpInBlock(*wait);
    if (around && (!last || lastAround->isBeforeInBlock(around)))
      std::tie(last, lastAround) = std::pair(wait, around);
  }
  Operation *first = home->findAncestorOpInBlock(*start);
  if (next || !last || last != lastAround || !first ||
      !first->isBeforeInBlock(last) || !home->getParent()->hasOneBlock())
    return next;
  Tag other = *Tag::of(last);
  return own == other || !own.isConstant() || !other.isConstant() ? last
                                                                  : nullptr;
}

/// Whether the work of `op` is known to wait for that of `earlier`.
static bool followsWork(Operation *op, Operation *earlier) {
  constexpr size_t kMostVisited = 64;
  llvm::SmallSetVector<Operation *, 8> before;
  before.insert(op);
  for (size_t index = 0; index < std::min(before.size(), kMostVisited); ++index)
    if (isAsynchronous(before[index]) &&
        before[index]->getNumOperands() <= kMostVisited)
      for (Value token : getDependencies(before[index]))
        if (Operation *source = token.getDefiningOp();
            source && source->getBlock() == earlier->getBlock() &&
            !source->isBeforeInBlock(earlier))
          before.insert(source);
  return before.contains(earlier);
}

/// Where work forks, each branch waits for it, though not for the others.
Operation *Completion::skipDependents(Operation *op, Operation *last) const {
  while (last && last != op && last->getBlock() == op->getBlock() &&
         followsWork(last, op)) {
    last = previousWork.lookup(last);
    if (!last || last->isBeforeInBlock(op))
      return op;
  }
  return last;
}

Operation *Completion::findLastOverlap(Operation *op) const {
  if (isa<memref::DmaStartOp, affine::AffineDmaStartOp>(op))
    return findDmaWait(op);
  Operation *last = nullptr;
  for (Value result : op->getResults())
    if (isToken(result.getType()) || isForeignToken(result))
      last = getEarlier(last, followToken(result));
  return skipDependents(op, last);
}

Operation *Completion::getEarlier(Operation *lhs, Operation *rhs) const {
  if (!lhs || !rhs)
    return lhs ? lhs : rhs;
  return timeline.get(lhs).end <= timeline.get(rhs).end ? lhs : rhs;
}

Operation *Completion::followToken(Value token) const {
  Operation *last = nullptr;
  // A use in a nested region may never run, so it proves nothing.
  for (OpOperand &use : token.getUses())
    if (use.getOwner()->getBlock() == token.getParentBlock())
      last = getEarlier(last, followUse(use));
  return last;
}

/// The first wait for `add`'s group that control must reach after it.
static Operation *findGroupWait(async::AddToGroupOp add) {
  Operation *first = nullptr;
  for (Operation *user : add.getGroup().getUsers()) {
    Operation *before = user->getBlock()->findAncestorOpInBlock(*add);
    if (!isa<async::AwaitAllOp>(user) || !before ||
        !before->isBeforeInBlock(user))
      continue;
    if (!first ||
        (first->getBlock() == user->getBlock() && user->isBeforeInBlock(first)))
      first = user;
  }
  return first;
}

/// Whether waiting for the token `to` also waits for `from`, in one block.
static bool dependsOn(Value to, Value from) {
  llvm::SetVector<Value> pending;
  pending.insert(to);
  for (size_t index = 0; index < pending.size(); ++index) {
    Operation *op = pending[index].getDefiningOp();
    if (op && isAsynchronous(op) && op->getBlock() == from.getParentBlock())
      pending.insert_range(getDependencies(op));
  }
  return pending.contains(from);
}

/// The result of the op around `yield` that stands for every token which has
/// passed through it, if there is one.
static Value findYieldedResult(OpOperand &yield) {
  Operation *parent = yield.getOwner()->getParentOp();
  unsigned index = yield.getOperandNumber();
  if (!yield.getOwner()->hasTrait<OpTrait::ReturnLike>() ||
      isAsynchronous(parent) || !isa<RegionBranchOpInterface>(parent) ||
      parent->getNumResults() != yield.getOwner()->getNumOperands())
    return {};
  OpResult result = parent->getResult(index);
  if (!parent->getRegion(0).hasOneBlock())
    return {};
  if (!mayRepeat(*yield.getOwner()->getParentRegion()))
    return result;
  auto loop = dyn_cast<LoopLikeOpInterface>(parent);
  Value carried = loop ? loop.getTiedLoopRegionIterArg(result) : nullptr;
  return carried && dependsOn(yield.get(), carried) ? result : nullptr;
}

/// Whether all the work of a loop's trip waits for the token that it carries.
static bool isChainedTo(BlockArgument carried) {
  DenseSet<Value> chain = {carried};
  for (Operation &op : *carried.getOwner()) {
    bool isChained = isAsynchronous(&op) &&
                     llvm::any_of(getDependencies(&op), [&](Value token) {
                       return chain.contains(token);
                     });
    if (isChained)
      chain.insert_range(op.getResults());
    else if (mayTouchMemory(&op))
      return false;
  }
  return true;
}

Operation *Completion::followYield(OpOperand &yield, Operation *between) const {
  auto result = cast_if_present<OpResult>(findYieldedResult(yield));
  Operation *last = result ? followToken(result) : nullptr;
  if (!last || last != result.getOwner())
    return last;
  // Nothing after the parent overlaps with the work. Might a next trip?
  auto loop = dyn_cast<LoopLikeOpInterface>(last);
  return !loop || isChainedTo(loop.getTiedLoopRegionIterArg(result)) ? between
                                                                     : last;
}

Operation *Completion::followUse(OpOperand &use) const {
  Operation *user = use.getOwner();
  Operation *producer = use.get().getDefiningOp();
  if (auto add = dyn_cast<async::AddToGroupOp>(user))
    return findGroupWait(add);

  // What stands between the producer and the user may overlap with the work.
  Operation *between = previousWork.lookup(user);
  if (!between || between->isBeforeInBlock(producer))
    between = producer;
  if (user->hasTrait<OpTrait::IsTerminator>())
    return followYield(use, between);
  if (isForeign(user) && !llvm::is_contained(getDeclaredWaits(user), use.get()))
    return nullptr;
  if (isWait(user))
    return between;
  if (isAsynchronous(user)) {
    Operation *later = getLastOverlap(user);
    return later == user ? between : later;
  }

  // A loop that chains each trip to the last passes its token through.
  auto loop = dyn_cast<LoopLikeOpInterface>(user);
  BlockArgument carried = loop ? loop.getTiedLoopRegionIterArg(&use) : nullptr;
  OpOperand *yield = carried ? loop.getTiedLoopYieldedValue(carried) : nullptr;
  Value result = yield ? findYieldedResult(*yield) : nullptr;
  return result ? followToken(result) : nullptr;
}
