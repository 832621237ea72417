//===- Outsiders.cpp - Bytes in a finite memory, but no pool --------------===//

#include "Transforms/Place/Outsiders.h"

#include "Analysis/Calls.h"
#include "Dialect/Diagnostics.h"
#include "Dialect/Layout.h"
#include "Dialect/Pools.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;

namespace {
struct Outsider {
  Location loc;
  StringRef what;
  int64_t bytes;
};

/// What lies in one pool's memory, beside the pool.
class OutsiderFinder {
public:
  OutsiderFinder(PoolOp pool, const Calls &calls) : pool(pool), calls(calls) {}

  /// With its callees', which come and go, the most of any one.
  SmallVector<Outsider> find(FunctionOpInterface function);
  SmallVector<Outsider> findGlobals(Operation *user);

private:
  void add(SmallVector<Outsider> &to, Location loc, StringRef what, Type type);

  PoolOp pool;
  const Calls &calls;
  DenseMap<Operation *, SmallVector<Outsider>> byFunction;
};
} // namespace

static int64_t sumBytes(ArrayRef<Outsider> outsiders) {
  CheckedInt sum = 0;
  for (const Outsider &outsider : outsiders)
    sum += outsider.bytes;
  return sum.valueOr(kMaxBytes);
}

void OutsiderFinder::add(SmallVector<Outsider> &to, Location loc,
                         StringRef what, Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer || !pool.holds(buffer.getMemorySpace()))
    return;
  if (std::optional<Request> request = getRequest(buffer))
    to.push_back({loc, what, request->size.valueOr(kMaxBytes)});
}

SmallVector<Outsider> OutsiderFinder::find(FunctionOpInterface function) {
  SmallVector<Outsider> found, largestCall, freed;
  auto keepLarger = [](SmallVector<Outsider> &kept, ArrayRef<Outsider> other) {
    if (sumBytes(other) > sumBytes(kept))
      kept.assign(other);
  };
  if (auto kernel = dyn_cast<gpu::GPUFuncOp>(*function))
    for (Value buffer : kernel.getWorkgroupAttributions())
      add(found, buffer.getLoc(), "a workgroup buffer", buffer.getType());
  function->walk([&](Operation *op) {
    if (isa<CallOpInterface>(op))
      keepLarger(largestCall, byFunction.lookup(calls.getCallee(op)));
    if (!isa<memref::AllocOp, memref::AllocaOp>(op) ||
        (kPoolAttr.get(op) && kPoolAttr.get(op).getValue() != pool.getName()))
      return;
    Type type = op->getResultTypes()[0];
    if (!kUnplannedAttr.get(op)) {
      bool isOnStack = isa<memref::AllocaOp>(op);
      // In ordinary memory, a result is the caller's.
      if (pool.isLocal() && (isOnStack || pool.getSpaceAttr()))
        add(found, op->getLoc(), isOnStack ? "a stack buffer" : "a result",
            type);
      return;
    }
    SmallVector<Outsider> own;
    add(own, op->getLoc(), "an unplanned buffer", type);
    if (llvm::any_of(op->getUsers(), llvm::IsaPred<memref::DeallocOp>))
      keepLarger(freed, own);
    else
      found.append(own);
  });
  found.append(freed);
  found.append(largestCall);
  return byFunction[function] = found;
}

SmallVector<Outsider> OutsiderFinder::findGlobals(Operation *user) {
  SmallVector<Outsider> found;
  if (!pool.isLocal())
    return found;
  // A block has only the shared memory that its kernel names.
  DenseSet<StringRef> named;
  user->walk([&](memref::GetGlobalOp get) { named.insert(get.getName()); });
  for (auto global : user->getParentRegion()->getOps<memref::GlobalOp>()) {
    Attribute space = global.getType().getMemorySpace();
    if (isSharedSpace(space) ? named.contains(global.getName())
                             : space || !global.getConstant())
      add(found, global.getLoc(), "a global", global.getType());
  }
  return found;
}

LogicalResult memplan::checkOutsiders(ModuleOp module, const Calls &calls,
                                      PoolLedger &ledger, int64_t capacity) {
  SmallVector<PoolOp> pools;
  module.walk([&](PoolOp pool) { pools.push_back(pool); });
  for (PoolOp pool : pools) {
    PoolRules rules = pool.getRules(capacity);
    if (rules.capacity.value_or(kMaxBytes) == kMaxBytes ||
        findPool(pool->getParentOp(), pool.getSpaceAttr()) != pool)
      continue;
    OutsiderFinder finder(pool, calls);
    for (FunctionOpInterface function : calls.getCalleesFirst()) {
      SmallVector<Outsider> outsiders = finder.find(function);
      if (!calls.getCallsTo(function).empty() && !function.isPublic())
        continue;
      outsiders.append(finder.findGlobals(function));
      int64_t planned = ledger.getFigures(function).lookup(pool).peak;
      if (int64_t constants =
              ledger.getFigures(pool->getParentOp()).lookup(pool).peak)
        planned = std::max(planned, constants);
      int64_t bytes = sumBytes(outsiders);
      RangeResult range = checkFirstRange(rules, planned, {bytes});
      if (bytes == 0 || range)
        continue;
      InFlightDiagnostic error = emitViolation(function.getLoc(),
                                               "what @" + function.getName() +
                                                   " keeps outside the plan",
                                               range.getViolation(), pool);
      for (const Outsider &outsider : ArrayRef(outsiders).take_front(8))
        error.attachNote(outsider.loc)
            << outsider.what << " takes " << outsider.bytes << " bytes";
      return error;
    }
  }
  return success();
}
