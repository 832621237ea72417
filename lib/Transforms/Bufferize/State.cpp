//===- State.cpp - Mutable globals, updated where they lie ----------------===//

#include "Transforms/Bufferize/State.h"

#include "Analysis/Calls.h"
#include "Analysis/Memory/BlockSteps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;

bool memplan::offerStorage(Value storage, Value result) {
  auto op = result.getDefiningOp<linalg::LinalgOp>();
  auto type = dyn_cast<RankedTensorType>(storage.getType());
  Block *block = storage.getParentBlock();
  if (!op || !type || result.getType() != type || op->getBlock() != block ||
      (storage.getDefiningOp() && op->isBeforeInBlock(storage.getDefiningOp())))
    return false;
  OpOperand *init = op.getTiedOpOperand(cast<OpResult>(result));
  auto isDoneBy = [&](OpOperand &use) {
    auto update = dyn_cast<DestinationStyleOpInterface>(use.getOwner());
    if (update && update.isDpsInit(&use))
      return false;
    if (use.getOwner() == op)
      return op.getMatchingIndexingMap(&use) == op.getMatchingIndexingMap(init);
    return block->findAncestorOpInBlock(*use.getOwner())->isBeforeInBlock(op);
  };
  // Dynamic sizes are equal only if the op itself says so.
  if (op.payloadUsesValueFromOperand(init) ||
      !op.getMatchingIndexingMap(init).isPermutation() ||
      isa<BlockArgument>(init->get()) ||
      !llvm::all_of(storage.getUses(), isDoneBy) ||
      !(type.hasStaticShape() ||
        llvm::is_contained(op->getOperands(), storage)))
    return false;
  init->set(storage);
  return true;
}

static void forwardState(Block &block, const llvm::StringSet<> &globals) {
  struct Accesses {
    Value loaded, current;
    ml_program::GlobalStoreOp store;
  };
  llvm::MapVector<StringRef, Accesses> seen;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    auto name = op.getAttrOfType<FlatSymbolRefAttr>("global");
    if (!name || !globals.contains(name.getValue()))
      continue;
    Accesses &accesses = seen[name.getValue()];
    if (auto store = dyn_cast<ml_program::GlobalStoreOp>(op)) {
      if (auto earlier = std::exchange(accesses.store, store))
        earlier.erase();
      accesses.current = store.getValue();
    } else if (accesses.current) {
      op.getResult(0).replaceAllUsesWith(accesses.current);
      op.erase();
    } else {
      accesses.loaded = accesses.current = op.getResult(0);
    }
  }
  for (auto &[loaded, current, store] : llvm::make_second_range(seen))
    if (loaded && store)
      offerStorage(loaded, current);
}

llvm::StringSet<> memplan::gatherStateAccesses(ModuleOp module) {
  llvm::StringSet<> globals;
  if (module.getOps<ml_program::GlobalOp>().empty())
    return globals;
  SymbolTableCollection tables;
  SymbolUserMap users(tables, module);
  auto isInSight = [&](Operation *user) {
    auto function = dyn_cast<func::FuncOp>(user->getParentOp());
    return isa<ml_program::GlobalLoadOp, ml_program::GlobalStoreOp>(user) &&
           function && function.getBody().hasOneBlock() &&
           users.useEmpty(function);
  };
  for (auto global : module.getOps<ml_program::GlobalOp>())
    if (global.getIsMutable() &&
        llvm::all_of(users.getUsers(global), isInSight))
      globals.insert(global.getSymName());
  for (auto function : module.getOps<func::FuncOp>())
    if (!function.isExternal())
      forwardState(function.front(), globals);
  return globals;
}

static void removeStateCopies(BlockSteps &steps,
                              const llvm::StringSet<> &globals) {
  auto getName = [&](Value buffer) {
    auto get = buffer.getDefiningOp<memref::GetGlobalOp>();
    return get && globals.contains(get.getName()) ? get.getName() : StringRef();
  };
  SmallVector<memref::CopyOp> loads;
  DenseMap<StringRef, int> stores;
  for (int position = 0; position < steps.size(); ++position)
    if (auto copy = dyn_cast<memref::CopyOp>(steps[position].op)) {
      if (!getName(copy.getSource()).empty())
        loads.push_back(copy);
      else if (StringRef name = getName(copy.getTarget()); !name.empty())
        stores[name] = position;
    }

  SmallVector<Operation *> idle;
  SmallVector<std::pair<Value, Value>> replaced;
  for (memref::CopyOp load : loads) {
    Value copy = load.getTarget();
    const Buffer &buffer = steps.getBuffers().get(copy);
    if (!copy.getDefiningOp<memref::AllocOp>() || !buffer.isConfined)
      continue;
    int end = stores.lookup_or(getName(load.getSource()), steps.size());
    auto store = end < steps.size() ? cast<memref::CopyOp>(steps[end].op)
                                    : memref::CopyOp();
    bool goesBack = store && store.getSource() == copy;
    if (goesBack ? buffer.isWrittenIn(end, steps.size())
                 : buffer.writes.size() > 1 || buffer.getLast() >= end)
      continue;
    replaced.emplace_back(copy, load.getSource());
    idle.push_back(load);
    if (goesBack)
      idle.push_back(store);
  }
  for (Operation *op : idle)
    op->erase();
  for (auto [copy, global] : replaced) {
    copy.replaceAllUsesWith(global);
    copy.getDefiningOp()->erase();
  }
}

void memplan::keepStateInPlace(ModuleOp module,
                               const llvm::StringSet<> &globals) {
  if (globals.empty())
    return;
  Calls calls(module);
  SymbolTableCollection symbols;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.getBody().hasOneBlock()) {
      BlockSteps steps(function.front(), calls, symbols,
                       /*allowsOverlays=*/false);
      removeStateCopies(steps, globals);
      DenseMap<StringRef, Value> addresses;
      for (auto get : llvm::to_vector(function.getOps<memref::GetGlobalOp>()))
        if (globals.contains(get.getName()))
          if (auto [first, isNew] = addresses.try_emplace(get.getName(), get);
              !isNew) {
            get.replaceAllUsesWith(first->second);
            get.erase();
          }
    }
  for (auto global : module.getOps<memref::GlobalOp>())
    if (globals.contains(global.getSymName()))
      kExclusiveAttr.set(global);
}
