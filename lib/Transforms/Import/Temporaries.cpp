//===- Temporaries.cpp - Freeing what cannot be planned -------------------===//

#include "Transforms/Import/Temporaries.h"

#include "Analysis/Uses.h"
#include "Transforms/Utils/ViewBuilder.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"

using namespace mlir;
using namespace memplan;

bool memplan::isEntry(FunctionOpInterface function, const Calls &calls) {
  return function.isPublic() || calls.getCallsTo(function).empty();
}

static bool isTemporary(Value value) {
  Operation *op = value.getDefiningOp();
  return op && kTemporaryAttr.isSet(op);
}

/// The value that `view` shows all of.
static Value stripReshapes(Value view) {
  while (isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp>(view.getDefiningOp()))
    view = view.getDefiningOp()->getOperand(0);
  return view;
}

/// Whether every temporary that `value` may be is that value once `block` ends.
static bool endsUpIn(Value value, Block *block, const BufferFlow &flow) {
  SmallVector<Value> origins = flow.getOrigins(value);
  if (llvm::none_of(origins, isTemporary))
    return true;
  if (origins.size() == 1)
    return origins.front().getParentBlock() == block;
  value = stripReshapes(value);
  auto branch = value.getDefiningOp<scf::IfOp>();
  return branch && branch->getBlock() == block &&
         llvm::all_of(branch->getRegions(), [&](Region &region) {
           return endsUpIn(region.front().back().getOperand(
                               cast<OpResult>(value).getResultNumber()),
                           &region.front(), flow);
         });
}

static void replaceByCopy(OpOperand &use) {
  OpBuilder builder(use.getOwner());
  use.set(createHeapCopy(builder, use.get(),
                         cast<MemRefType>(use.get().getType())));
}

void memplan::separateResults(FunctionOpInterface entry, const Calls &calls) {
  BufferFlow flow(entry, calls);
  SmallVector<OpOperand *> shared;
  for (auto exit : entry.getFunctionBody().getOps<func::ReturnOp>())
    for (OpOperand &use : exit->getOpOperands())
      if (isa<MemRefType>(use.get().getType()) &&
          !endsUpIn(use.get(), exit->getBlock(), flow))
        shared.push_back(&use);
  for (OpOperand *use : shared)
    replaceByCopy(*use);
}

namespace {
class Ownership {
public:
  /// The functions in `givers` hand all the buffers that they return over.
  Ownership(FunctionOpInterface function, const Calls &calls,
            const DenseSet<Operation *> &givers);

  bool returnsOwned() const;
  void insertFrees();

private:
  void addMerges();
  /// Null if there is a user in another block of the owner's region.
  Operation *findLastUser(Value owner, OpOperand *except = nullptr) const;
  bool canHandOn(Value owner, OpOperand &use) const;
  void insertFree(Value owner);

  FunctionOpInterface function;
  BufferFlow flow;
  bool isGiver;
  llvm::SetVector<Value> owners;
  /// The operands that give a buffer to an owner.
  llvm::SetVector<OpOperand *> handovers;
};
} // namespace

Ownership::Ownership(FunctionOpInterface function, const Calls &calls,
                     const DenseSet<Operation *> &givers)
    : function(function), flow(function, calls),
      isGiver(givers.contains(function)) {
  bool keepsResults = calls.getCallsTo(function).empty();
  for (Value value : flow.getNodes().keys()) {
    auto call = value.getDefiningOp<func::CallOp>();
    bool isOwned =
        isTemporary(value) || (call && givers.contains(calls.getCallee(call)));
    if (isOwned && isa<MemRefType>(value.getType()) &&
        !(keepsResults && flow.isReturned(value)))
      owners.insert(value);
  }
}

bool Ownership::returnsOwned() const {
  return llvm::any_of(owners,
                      [&](Value owner) { return flow.isReturned(owner); });
}

/// Whatever control flow may hand an owned buffer to owns what it gets from
/// every side.
void Ownership::addMerges() {
  DenseSet<Value> reached = flow.findReachedFrom(owners.getArrayRef());
  DenseMap<Value, SmallVector<OpOperand *>> incoming;
  SmallVector<OpOperand *> pending;
  for (const auto &[value, node] : flow.getNodes())
    for (auto [use, target] : node.edges)
      if (isa<MemRefType>(target.getType()) &&
          isa<RegionBranchOpInterface, RegionBranchTerminatorOpInterface>(
              use->getOwner())) {
        incoming[target].push_back(use);
        if (reached.contains(value))
          pending.push_back(use);
      }
  while (!pending.empty())
    if (OpOperand *use = pending.pop_back_val(); handovers.insert(use))
      for (Value merge : findSuccessorInputs(*use))
        if (owners.insert(merge))
          pending.append(incoming[merge]);
  if (isGiver)
    for (auto exit : function.getFunctionBody().getOps<func::ReturnOp>())
      for (OpOperand &use : exit->getOpOperands())
        if (isa<MemRefType>(use.get().getType()))
          handovers.insert(&use);
}

Operation *Ownership::findLastUser(Value owner, OpOperand *except) const {
  Block *block = owner.getParentBlock();
  Operation *last =
      owner.getDefiningOp() ? owner.getDefiningOp() : &block->front();
  llvm::SetVector<Value> aliases;
  aliases.insert(owner);
  for (size_t index = 0; index < aliases.size(); ++index)
    for (OpOperand &use : aliases[index].getUses()) {
      Operation *user = block->findAncestorOpInBlock(*use.getOwner());
      if (!user)
        return nullptr;
      if (&use != except && last->isBeforeInBlock(user))
        last = user;
      for (Operation *op : {use.getOwner(), user})
        for (Value result : op->getResults())
          if (isa<BaseMemRefType>(result.getType()) && !owners.contains(result))
            aliases.insert(result);
    }
  return last;
}

bool Ownership::canHandOn(Value owner, OpOperand &use) const {
  Operation *user = use.getOwner();
  if (!owners.contains(owner) || owner.getParentBlock() != user->getBlock())
    return false;
  if (user->hasTrait<OpTrait::IsTerminator>())
    return true;
  Operation *last = findLastUser(owner, &use);
  return last && last->isBeforeInBlock(user);
}

void Ownership::insertFree(Value owner) {
  OpBuilder builder(owner.getContext());
  if (Operation *last = findLastUser(owner)) {
    builder.setInsertionPoint(
        last->hasTrait<OpTrait::IsTerminator>() ? last : last->getNextNode());
    memref::DeallocOp::create(builder, owner.getLoc(), owner);
    return;
  }
  DominanceInfo dominance;
  for (Block &block : *owner.getParentRegion())
    if (block.hasNoSuccessors() && dominance.dominates(owner, &block.back())) {
      builder.setInsertionPoint(&block.back());
      memref::DeallocOp::create(builder, owner.getLoc(), owner);
    }
}

void Ownership::insertFrees() {
  addMerges();
  DenseSet<Value> handedOn;
  SmallVector<OpOperand *> copied;
  for (OpOperand *use : handovers) {
    Value owner = stripReshapes(use->get());
    if (!canHandOn(owner, *use) || !handedOn.insert(owner).second)
      copied.push_back(use);
  }
  for (OpOperand *use : copied)
    replaceByCopy(*use);
  for (Value owner : owners)
    if (!handedOn.contains(owner) && flow.getNode(owner).frees.empty())
      insertFree(owner);
}

void memplan::freeTemporaries(ModuleOp module) {
  SmallVector<Operation *> marked;
  module.walk([&](memref::AllocOp alloc) {
    if (isTemporary(alloc))
      marked.push_back(alloc);
  });
  if (marked.empty())
    return;
  Calls calls(module);
  DenseSet<Operation *> givers;
  for (bool grew = true; std::exchange(grew, false);)
    for (FunctionOpInterface function : calls.getCalleesFirst())
      if (!calls.getCallsTo(function).empty() &&
          Ownership(function, calls, givers).returnsOwned())
        grew |= givers.insert(function).second;
  for (FunctionOpInterface function : calls.getCalleesFirst())
    Ownership(function, calls, givers).insertFrees();
  for (Operation *op : marked)
    op->removeDiscardableAttr(kTemporaryAttr);
}
