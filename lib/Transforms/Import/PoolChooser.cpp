//===- PoolChooser.cpp - The pool for each allocation ---------------------===//

#include "Transforms/Import/PoolChooser.h"

#include "Dialect/Diagnostics.h"
#include "Dialect/Pools.h"
#include "Dialect/Records.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace memplan;

/// `gpu.alloc` and `memref.alloc` give different memory under one type, except
/// on a GPU target, where every temporary is the device's.
static StringAttr getAllocatorOf(Operation *allocation) {
  auto device = dyn_cast<gpu::AllocOp>(allocation);
  if (!device || getChip(allocation))
    return {};
  return StringAttr::get(allocation->getContext(), device.getHostShared()
                                                       ? kHostSharedAllocator
                                                       : kDeviceAllocator);
}

static PoolOp findOrDeclarePool(ModuleOp module, Attribute space,
                                StringAttr allocator) {
  PoolOp plain = findPool(module, space);
  if (plain && !allocator)
    return plain;
  auto builder = OpBuilder::atBlockBegin(module.getBody());
  for (PoolOp pool : module.getOps<PoolOp>()) {
    if (allocator && pool->getAttr(kAllocatorAttr) == allocator &&
        pool.holds(space))
      return pool;
    builder.setInsertionPointAfter(pool);
  }
  StringRef name = allocator ? "device" : space ? "pool" : "workspace";
  auto pool =
      PoolOp::create(builder, module.getLoc(), getUnusedName(module, name),
                     space, plain ? plain.getRules() : PoolRules());
  if (allocator)
    kAllocatorAttr.set(pool, allocator);
  return pool;
}

PoolOp PoolChooser::choose(Operation *allocation) {
  Attribute space =
      cast<MemRefType>(allocation->getResultTypes()[0]).getMemorySpace();
  if (auto name = kPoolAttr.get(allocation)) {
    auto pool = dyn_cast_if_present<PoolOp>(lookupOutward(allocation, name));
    if (pool && pool.holds(space))
      return pool;
    emitError(allocation->getLoc())
        << describeBuffer(allocation) << " names " << name
        << ", which is not a pool of its memory space";
    return {};
  }
  auto module = allocation->getParentOfType<ModuleOp>();
  StringAttr allocator = getAllocatorOf(allocation);
  PoolOp &pool = chosen[{module, space, allocator}];
  if (!pool)
    pool = findOrDeclarePool(module, space, allocator);
  return pool;
}
