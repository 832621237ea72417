//===- Capture.cpp - From host values to kernel arguments -----------------===//

#include "Backend/CUDA/Tile/Emit/Capture.h"

#include "Analysis/Memory/Aliases.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

/// How much of the host's scalar code a kernel repeats, to save it a load.
static constexpr unsigned kMaxSinkDepth = 16;

void tile::eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && op->getNumResults() > 0 && isOpTriviallyDead(op))
      op->erase();
  });
}

/// Whether `load` would give the same value throughout a kernel that is
/// launched at `position`, and writes those buffers.
static bool canRepeatLoad(memref::LoadOp load, ArrayRef<Value> written,
                          Operation *position) {
  Operation *last = load->getBlock()->findAncestorOpInBlock(*position);
  if (!last || load.getMemRefType().getMemorySpace())
    return false;
  for (Operation *op = load; op != last; op = op->getNextNode())
    if (mayWrite(op, load.getMemRef()))
      return false;
  // Otherwise the launch is in a loop, or a branch, that follows the load.
  if (last != position && mayWrite(last, load.getMemRef()))
    return false;
  return llvm::none_of(
      written, [&](Value it) { return mayAlias(it, load.getMemRef()); });
}

/// Whether `value` is a scalar that comes from a load which can be repeated.
static bool isWorthSinking(Value value, ArrayRef<Value> written,
                           Operation *position, unsigned depth = 0) {
  Operation *op = value.getDefiningOp();
  if (!op || isa<BaseMemRefType>(value.getType()) || depth == kMaxSinkDepth)
    return false;
  if (auto load = dyn_cast<memref::LoadOp>(op))
    return canRepeatLoad(load, written, position);
  return isPure(op) && op->getNumRegions() == 0 &&
         llvm::any_of(op->getOperands(), [&](Value operand) {
           return isWorthSinking(operand, written, position, depth + 1);
         });
}

SmallVector<Value> tile::captureHostValues(gpu::GPUFuncOp kernel,
                                           Operation *position) {
  eraseDeadOps(kernel);
  kernel.walk(
      [&](memref::GetGlobalOp global) { global->moveBefore(position); });
  Region &body = kernel.getBody();
  SetVector<Value> captured, written;
  kernel.walk([&](Operation *op) {
    for (Value operand : op->getOperands()) {
      if (!body.isAncestor(operand.getParentRegion()))
        captured.insert(operand);
      if (isa<MemRefType>(operand.getType()) &&
          hasEffect<MemoryEffects::Write>(op, operand))
        written.insert(getViewRoot(operand));
    }
  });

  // A copy goes first in the body, and then its own operands are captured.
  SmallVector<Value> operands;
  SmallVector<Value> pending(llvm::reverse(captured));
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    Operation *op = value.getDefiningOp();
    Value inside;
    if (op && (op->hasTrait<OpTrait::ConstantLike>() ||
               isWorthSinking(value, written.getArrayRef(), position))) {
      Operation *copy = OpBuilder::atBlockBegin(&body.front()).clone(*op);
      inside = copy->getResult(cast<OpResult>(value).getResultNumber());
      llvm::append_range(pending, op->getOperands());
    } else if (auto *known = llvm::find(operands, value);
               known != operands.end()) {
      inside = body.getArgument(known - operands.begin());
    } else {
      operands.push_back(value);
      inside = body.addArgument(value.getType(), value.getLoc());
    }
    replaceAllUsesInRegionWith(value, inside, body);
  }
  kernel.setFunctionType(
      FunctionType::get(kernel.getContext(), body.getArgumentTypes(), {}));
  return operands;
}

StringRef tile::findDeclaredAccess(Value buffer) {
  bool reads = false, writes = false;
  SmallVector<Value> views = {buffer};
  while (!views.empty()) {
    Value view = views.pop_back_val();
    for (Operation *user : view.getUsers()) {
      if (isMemoryEffectFree(user) && user->getNumRegions() == 0 &&
          !user->hasTrait<OpTrait::IsTerminator>()) {
        for (Value result : user->getResults())
          if (isa<BaseMemRefType>(result.getType()))
            views.push_back(result);
        continue;
      }
      bool isRead = hasEffect<MemoryEffects::Read>(user, view);
      bool isWritten = hasEffect<MemoryEffects::Write>(user, view);
      reads |= isRead || !isWritten;
      writes |= isWritten || !isRead;
    }
  }
  if (!writes)
    return "read";
  return reads ? "readwrite" : "write";
}
