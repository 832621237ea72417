//===- Async.cpp - Asynchronous regions, run in order ---------------------===//
//
// A region waits only for tokens that were made before it, so running each one
// where it stands is a legal schedule. A compiled model needs no thread pool.
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Async/IR/Async.h"
#include "Backend/Host/HostLowering.h"
#include "Runtime/HostABI.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;

/// The value inside an `async.value` that `inlineRegion` made.
static Value unwrap(ImplicitLocOpBuilder &builder, Value future) {
  Type type = cast<async::ValueType>(future.getType()).getValueType();
  auto bridge = future.getDefiningOp<UnrealizedConversionCastOp>();
  return createBridge(builder, bridge ? bridge.getOperand(0) : future, type);
}

/// Stands for a token or a group, which nothing need wait for.
static void replaceWithNothing(ImplicitLocOpBuilder &builder, Value value) {
  value.replaceAllUsesWith(createBridge(
      builder, arith::ConstantIntOp::create(builder, 0, 64), value.getType()));
}

static void inlineRegion(ImplicitLocOpBuilder &builder, async::ExecuteOp op) {
  Block *body = op.getBody();
  for (auto [argument, future] :
       llvm::zip(body->getArguments(), op.getBodyOperands()))
    argument.replaceAllUsesWith(unwrap(builder, future));
  Operation *yield = body->getTerminator();
  op->getBlock()->getOperations().splice(op->getIterator(),
                                         body->getOperations(), body->begin(),
                                         yield->getIterator());
  for (auto [future, value] :
       llvm::zip(op.getBodyResults(), yield->getOperands()))
    future.replaceAllUsesWith(createBridge(builder, value, future.getType()));
  replaceWithNothing(builder, op.getToken());
}

void memplan::serializeAsyncOps(ModuleOp module) {
  for (Operation *op : collectHostOps<Operation *>(module)) {
    if (!isa<async::ExecuteOp, async::AwaitOp, async::CreateGroupOp,
             async::AddToGroupOp, async::AwaitAllOp>(op))
      continue;
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    if (auto region = dyn_cast<async::ExecuteOp>(op))
      inlineRegion(builder, region);
    else if (isa<async::AwaitOp>(op) && op->getNumResults() == 1)
      op->getResult(0).replaceAllUsesWith(unwrap(builder, op->getOperand(0)));
    else if (op->getNumResults() == 1)
      replaceWithNothing(builder, op->getResult(0));
    op->erase();
  }
}

void memplan::delayTransfers(HostBuilder &builder, ModuleOp module,
                             bool counts) {
  for (auto wait : collectHostOps<DmaWaitOp>(module)) {
    auto start = wait.getToken().getDefiningOp<DmaStartOp>();
    builder.startAt(wait);
    memref::CopyOp::create(builder, start.getSource(), start.getTarget());
    if (counts)
      builder.call(offsetof(MemPlanHostCalls, countTransfer),
                   builder.getDenseBytes(start.getSource()));
    wait.erase();
    start.erase();
  }
}
