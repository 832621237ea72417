//===- Aliases.cpp - Which memrefs may share bytes ------------------------===//

#include "Analysis/Memory/Aliases.h"

#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace memplan;

SmallVector<Value, 2> memplan::getSources(Value buffer) {
  Operation *op = buffer.getDefiningOp();
  if (!op) {
    auto argument = cast<BlockArgument>(buffer);
    auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
    if (!loop)
      return {};
    return {loop.getTiedLoopInit(argument)->get(),
            loop.getTiedLoopYieldedValue(argument)->get()};
  }
  unsigned result = cast<OpResult>(buffer).getResultNumber();
  if (auto view = dyn_cast<ViewLikeOpInterface>(op))
    return {view.getViewSource()};
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return {select.getTrueValue(), select.getFalseValue()};
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {loop.getRegionIterArg(result)};
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return {branch.thenYield().getOperand(result),
            branch.elseYield().getOperand(result)};
  if (auto interval = dyn_cast<IntervalOp>(op); interval && interval.getOver())
    return {interval.getOver()};
  return {};
}

SetVector<Value> memplan::getAncestry(Value buffer) {
  SetVector<Value> ancestry;
  ancestry.insert(buffer);
  for (size_t next = 0; next < ancestry.size(); ++next)
    ancestry.insert_range(getSources(ancestry[next]));
  return ancestry;
}

bool memplan::isEntryArgument(Value value) {
  auto function = dyn_cast<func::FuncOp>(value.getParentBlock()->getParentOp());
  return isa<BlockArgument>(value) && function && function.isPublic() &&
         value.getParentBlock()->isEntryBlock();
}

/// Names an origin's storage. Null if it may be any.
static const void *identifyStorage(Value origin) {
  if (auto global = origin.getDefiningOp<memref::GetGlobalOp>())
    return global.getNameAttr().getAsOpaquePointer();
  if (auto address = origin.getDefiningOp<AddressOfOp>())
    return address.getStorageAttr().getAsOpaquePointer();
  bool isOwn =
      isEntryArgument(origin) ||
      isa_and_present<IntervalOp, LocalOp, memref::AllocOp, memref::AllocaOp,
                      gpu::AllocOp>(origin.getDefiningOp());
  return isOwn ? origin.getAsOpaquePointer() : nullptr;
}

static SmallPtrSet<const void *, 2> getStorage(Value buffer) {
  SmallPtrSet<const void *, 2> storage;
  for (Value value : getAncestry(buffer))
    if (getSources(value).empty())
      storage.insert(identifyStorage(value));
  return storage;
}

bool memplan::mayAlias(Value lhs, Value rhs) {
  SmallPtrSet<const void *, 2> left = getStorage(lhs), right = getStorage(rhs);
  return left.contains(nullptr) || right.contains(nullptr) ||
         llvm::any_of(left, [&](const void *id) { return right.contains(id); });
}

static bool onlyReads(gpu::LaunchFuncOp launch, unsigned argument) {
  auto kernel = SymbolTable::lookupNearestSymbolFrom<gpu::GPUFuncOp>(
      launch, launch.getKernel());
  auto access = kernel ? kAccessAttr.get(kernel, argument) : nullptr;
  return access && access == "read";
}

static bool mayHaveEffect(Operation *op, Value buffer, bool countReads) {
  if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op))
    return llvm::any_of(
        llvm::enumerate(launch.getKernelOperands()), [&](auto operand) {
          return isa<BaseMemRefType>(operand.value().getType()) &&
                 mayAlias(operand.value(), buffer) &&
                 (countReads || !onlyReads(launch, operand.index()));
        });
  auto effects = getEffectsRecursively(op);
  if (!effects)
    return true;
  return llvm::any_of(*effects, [&](const MemoryEffects::EffectInstance &it) {
    if (isa<MemoryEffects::Allocate>(it.getEffect()) ||
        (!countReads && isa<MemoryEffects::Read>(it.getEffect())))
      return false;
    return it.getValue() ? mayAlias(it.getValue(), buffer)
                         : it.getResource() != DescriptorResource::get();
  });
}

bool memplan::mayAccess(Operation *op, Value buffer) {
  return mayHaveEffect(op, buffer, /*countReads=*/true);
}

bool memplan::mayWrite(Operation *op, Value buffer) {
  return mayHaveEffect(op, buffer, /*countReads=*/false);
}

bool memplan::accessesDirectly(Operation *op, Value buffer) {
  return hasEffect<MemoryEffects::Read>(op, buffer) ||
         hasEffect<MemoryEffects::Write>(op, buffer);
}

bool memplan::leavesMemoryAlone(Operation *op) {
  return isMemoryEffectFree(op) || hasSingleEffect<MemoryEffects::Allocate>(op);
}

std::optional<SmallVector<Operation *>> memplan::getAccessors(Value root) {
  SmallVector<Operation *> accessors;
  SmallVector<Value> views = {root};
  while (!views.empty()) {
    Value view = views.pop_back_val();
    for (Operation *user : view.getUsers()) {
      auto interval = dyn_cast<IntervalOp>(user);
      if (isa<memref::DimOp>(user) || (interval && interval.getOver() == view))
        continue;
      if (isa<ViewLikeOpInterface>(user)) {
        views.push_back(user->getResult(0));
        continue;
      }
      if (!isa<gpu::LaunchFuncOp, linalg::LinalgOp>(user) &&
          !accessesDirectly(user, view))
        return std::nullopt;
      accessors.push_back(user);
    }
  }
  return accessors;
}

bool memplan::isDeadAfter(Value buffer, Operation *op) {
  auto interval = getViewRoot(buffer).getDefiningOp<IntervalOp>();
  if (!interval || interval->getBlock() != op->getBlock())
    return false;
  auto accessors = getAccessors(interval);
  return accessors && llvm::all_of(*accessors, [&](Operation *accessor) {
           accessor = op->getBlock()->findAncestorOpInBlock(*accessor);
           return accessor && !op->isBeforeInBlock(accessor);
         });
}
