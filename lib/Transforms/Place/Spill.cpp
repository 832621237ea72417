//===- Spill.cpp - Moves storage from a local pool to global --------------===//

#include "Transforms/Place/Spill.h"

#include "Dialect/Pools.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;

/// Whether an op's memref results are in its operand's memory space.
static bool keepsMemorySpace(Operation *op) {
  return isa<memref::AssumeAlignmentOp, memref::CastOp, memref::CollapseShapeOp,
             memref::ExpandShapeOp, memref::ExtractStridedMetadataOp,
             memref::ReinterpretCastOp, memref::SubViewOp, memref::TransposeOp,
             memref::ViewOp>(op);
}

static SmallVector<Value> collectViews(ArrayRef<AddressOfOp> uses) {
  SmallVector<Value> views;
  for (AddressOfOp use : uses)
    views.push_back(use);
  for (size_t index = 0; index < views.size(); ++index)
    for (Operation *user : views[index].getUsers())
      if (keepsMemorySpace(user))
        views.push_back(user->getResult(0));
  return views;
}

/// Whether an op reads or writes a memref alike in any memory space.
static bool takesAnyMemorySpace(Operation *op) {
  StringRef dialect = op->getName().getDialectNamespace();
  bool isPortable =
      llvm::is_contained({"affine", "linalg", "memref", "vector"}, dialect) ||
      isa<gpu::MemcpyOp, gpu::MemsetOp>(op);
  return isPortable && isa<MemoryEffectOpInterface>(op) &&
         !op->hasTrait<OpTrait::IsTerminator>() &&
         llvm::none_of(op->getResultTypes(), llvm::IsaPred<BaseMemRefType>);
}

static SmallVector<gpu::LaunchFuncOp> findLaunches(gpu::GPUFuncOp kernel) {
  auto module = kernel->getParentOfType<gpu::GPUModuleOp>();
  SmallVector<gpu::LaunchFuncOp> launches;
  module->getParentOp()->walk([&](gpu::LaunchFuncOp launch) {
    if (launch.getKernelModuleName() == module.getName() &&
        launch.getKernelName() == kernel.getName())
      launches.push_back(launch);
  });
  return launches;
}

static MemRefType getStorageType(Operation *storage) {
  auto constant = dyn_cast<ConstantOp>(storage);
  return constant ? constant.getType() : cast<AppendedOp>(storage).getType();
}

std::optional<SpillObstacle>
memplan::findSpillObstacle(Operation *storage, ArrayRef<AddressOfOp> uses) {
  constexpr StringRef kPerBlock = "each block writes a copy of its own";
  bool isShared = isSharedSpace(getStorageType(storage).getMemorySpace());
  if (isShared && !storage->getAttr("value"))
    return SpillObstacle{storage->getLoc(), kPerBlock};
  for (AddressOfOp use : uses) {
    auto kernel = use->getParentOfType<gpu::GPUFuncOp>();
    if (use->getParentOfType<gpu::GPUModuleOp>() &&
        (!kernel || findLaunches(kernel).empty()))
      return SpillObstacle{use.getLoc(), "no launch can pass it to this use"};
  }
  for (Value view : collectViews(uses))
    for (Operation *user : view.getUsers()) {
      if (!keepsMemorySpace(user) && !takesAnyMemorySpace(user))
        return SpillObstacle{user->getLoc(),
                             "this use depends on its memory space"};
      if (isShared && hasEffect<MemoryEffects::Write>(user, view))
        return SpillObstacle{user->getLoc(), kPerBlock};
    }
  return std::nullopt;
}

static BaseMemRefType dropMemorySpace(Type type) {
  if (auto ranked = dyn_cast<MemRefType>(type))
    return MemRefType(MemRefType::Builder(ranked).setMemorySpace({}));
  return UnrankedMemRefType::get(getElementTypeOrSelf(type), Attribute());
}

/// Makes the storage that `use` names a last argument of `kernel`.
static BlockArgument passToKernel(gpu::GPUFuncOp kernel, AddressOfOp use,
                                  SmallVectorImpl<AddressOfOp> &hostUses) {
  for (gpu::LaunchFuncOp launch : findLaunches(kernel)) {
    OpBuilder builder(launch);
    hostUses.push_back(cast<AddressOfOp>(builder.clone(*use)));
    launch.getKernelOperandsMutable().append(hostUses.back().getResult());
  }
  unsigned index = kernel.getNumArguments();
  (void)kernel.insertArgument(index, use.getType(), {}, use.getLoc());
  return kernel.getArgument(index);
}

/// Puts `storage` beside `workspace`, where host code can name it.
static void hoistStorage(Operation *storage, PoolOp workspace,
                         SymbolTableCollection &tables) {
  Operation *module = workspace->getParentOp();
  if (storage->getParentOp() == module)
    return;
  tables.getSymbolTable(storage->getParentOp()).remove(storage);
  storage->remove();
  SymbolTable::setSymbolName(
      storage, getUnusedName(module, SymbolTable::getSymbolName(storage)));
  tables.getSymbolTable(module).insert(storage, ++workspace->getIterator());
}

SmallVector<AddressOfOp> memplan::spill(Operation *storage,
                                        ArrayRef<AddressOfOp> uses,
                                        PoolOp workspace,
                                        SymbolTableCollection &tables) {
  hoistStorage(storage, workspace, tables);
  storage->setAttr("pool", FlatSymbolRefAttr::get(workspace));
  storage->setAttr("type",
                   TypeAttr::get(dropMemorySpace(getStorageType(storage))));
  for (Value view : collectViews(uses))
    view.setType(dropMemorySpace(view.getType()));

  SmallVector<AddressOfOp> hostUses;
  DenseMap<Operation *, Value> arguments;
  for (AddressOfOp use : uses) {
    use.setStorageAttr(FlatSymbolRefAttr::get(storage));
    auto kernel = use->getParentOfType<gpu::GPUFuncOp>();
    if (!kernel) {
      hostUses.push_back(use);
      continue;
    }
    Value &argument = arguments[kernel];
    if (!argument)
      argument = passToKernel(kernel, use, hostUses);
    use.replaceAllUsesWith(argument);
    use.erase();
  }
  return hostUses;
}
