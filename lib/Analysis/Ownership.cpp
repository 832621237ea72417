//===- Ownership.cpp - Code that only decides what to free ----------------===//

#include "Analysis/Ownership.h"

#include "Analysis/Uses.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace memplan;

static bool isPassedToDeallocHelper(Value list) {
  return llvm::any_of(list.getUsers(), [](Operation *user) {
    if (auto cast = dyn_cast<memref::CastOp>(user))
      return isPassedToDeallocHelper(cast);
    auto call = dyn_cast<func::CallOp>(user);
    return call && call.getCallee() == kDeallocHelper;
  });
}

/// Whether a conditional only frees buffers, or copies one that is not owned.
static bool onlyFreesOrClones(scf::IfOp branch) {
  WalkResult result = branch->walk([&](Operation *op) {
    auto copy = dyn_cast<memref::CopyOp>(op);
    bool isHarmless =
        isa<scf::IfOp, memref::DeallocOp, memref::AllocOp,
            bufferization::CloneOp>(op) ||
        isMemoryEffectFree(op) ||
        (copy &&
         branch->isAncestor(copy.getTarget().getParentBlock()->getParentOp()));
    return isHarmless ? WalkResult::advance() : WalkResult::interrupt();
  });
  return !result.wasInterrupted() &&
         llvm::all_of(branch.getResultTypes(), llvm::IsaPred<BaseMemRefType>) &&
         (branch.getNumResults() == 0 ||
          llvm::any_of(branch.elseBlock()->getOperations(),
                       llvm::IsaPred<memref::CopyOp, bufferization::CloneOp>));
}

bool memplan::onlyDecidesOwnership(Value address) {
  llvm::SmallSetVector<Value, 8> derived;
  derived.insert(address);
  for (size_t index = 0; index < derived.size(); ++index) {
    for (OpOperand &use : derived[index].getUses()) {
      Operation *user = use.getOwner();
      bool isFlag = use.get().getType().isInteger(1);
      if (auto store = dyn_cast<memref::StoreOp>(user)) {
        if (!isPassedToDeallocHelper(store.getMemRef()))
          return false;
      } else if (auto branch = dyn_cast<scf::IfOp>(user)) {
        if (!onlyFreesOrClones(branch))
          return false;
      } else if (isa<arith::CmpIOp, arith::AndIOp, arith::OrIOp, arith::XOrIOp,
                     arith::SelectOp>(user) &&
                 user->getResultTypes()[0].isInteger(1)) {
        derived.insert(user->getResult(0));
      } else if (SmallVector<Value> inputs = findSuccessorInputs(use);
                 isFlag && !inputs.empty()) {
        derived.insert_range(inputs);
      } else {
        return false;
      }
    }
  }
  return true;
}
