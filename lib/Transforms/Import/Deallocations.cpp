//===- Deallocations.cpp - Stop freeing what is planned -------------------===//

#include "Transforms/Import/Deallocations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace memplan;

static Value buildJoinedToken(OpBuilder &builder, gpu::AsyncOpInterface op) {
  return gpu::WaitOp::create(builder, op.getLoc(), op.getAsyncToken().getType(),
                             op.getAsyncDependencies())
      .getAsyncToken();
}

void memplan::forwardToken(Operation *op) {
  auto work = dyn_cast<gpu::AsyncOpInterface>(op);
  if (!work)
    return;
  OpBuilder builder(op);
  OperandRange dependencies = work.getAsyncDependencies();
  if (Value token = work.getAsyncToken())
    token.replaceAllUsesWith(dependencies.size() == 1
                                 ? dependencies.front()
                                 : buildJoinedToken(builder, work));
  else if (!dependencies.empty())
    gpu::WaitOp::create(builder, op->getLoc(), Type(), dependencies);
}

/// Makes `use` free its buffer only if `condition` holds too.
static void restrictFree(OpOperand &use, Value condition) {
  Operation *free = use.getOwner();
  OpBuilder builder(free);
  Location loc = free->getLoc();
  if (auto list = dyn_cast<bufferization::DeallocOp>(free)) {
    OpOperand &own = list.getConditionsMutable()[use.getOperandNumber()];
    own.set(builder.createOrFold<arith::AndIOp>(loc, own.get(), condition));
    return;
  }
  auto branch = scf::IfOp::create(builder, loc, free->getResultTypes(),
                                  condition, free->getNumResults() != 0);
  free->replaceAllUsesWith(branch);
  free->moveBefore(branch.thenBlock(), branch.thenBlock()->begin());
  if (free->getNumResults() == 0)
    return;
  builder.setInsertionPointAfter(free);
  scf::YieldOp::create(builder, loc, free->getResults());
  builder.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(
      builder, loc,
      buildJoinedToken(builder, cast<gpu::AsyncOpInterface>(free)));
}

static void eraseFree(OpOperand &use) {
  Operation *free = use.getOwner();
  if (isa<bufferization::DeallocOp>(free)) {
    OpBuilder builder(free);
    restrictFree(use,
                 arith::ConstantIntOp::create(builder, free->getLoc(), 0, 1));
    return;
  }
  forwardToken(free);
  free->erase();
}

static void guardFree(OpOperand &use, ArrayRef<PoolOp> pools) {
  OpBuilder builder(use.getOwner());
  Location loc = use.getOwner()->getLoc();
  Value yes = arith::ConstantIntOp::create(builder, loc, 1, 1);
  Value isOnHeap = yes;
  for (PoolOp pool : pools) {
    Value isInPool = ContainsOp::create(builder, loc, builder.getI1Type(),
                                        pool.getSymName(), use.get());
    isOnHeap = builder.createOrFold<arith::AndIOp>(
        loc, arith::XOrIOp::create(builder, loc, isInPool, yes), isOnHeap);
  }
  restrictFree(use, isOnHeap);
}

void memplan::removeDeallocations(
    const BufferFlow &flow, const llvm::MapVector<Value, PoolOp> &planned) {
  SmallVector<Value> others;
  for (const auto &[value, node] : flow.getNodes())
    if (node.isOrigin && !planned.contains(value))
      others.push_back(value);
  DenseSet<Value> mayBeOther = flow.findReachedFrom(others);

  llvm::MapVector<PoolOp, SmallVector<Value>> members;
  for (auto [buffer, pool] : planned)
    members[pool].push_back(buffer);
  DenseMap<Value, SmallVector<PoolOp, 1>> pools;
  for (const auto &[pool, buffers] : members)
    for (Value alias : flow.findReachedFrom(buffers))
      pools[alias].push_back(pool);

  for (const auto &[value, node] : flow.getNodes()) {
    if (!pools.contains(value))
      continue;
    for (OpOperand *use : node.frees) {
      if (mayBeOther.contains(value))
        guardFree(*use, pools[value]);
      else
        eraseFree(*use);
    }
  }
}
