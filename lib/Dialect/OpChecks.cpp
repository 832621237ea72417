//===- OpChecks.cpp - What several op verifiers check ---------------------===//

#include "Dialect/OpChecks.h"

#include "Dialect/Diagnostics.h"
#include "Dialect/Layout.h"
#include "Dialect/Pools.h"

using namespace mlir;
using namespace memplan;

LogicalResult memplan::verifySizeIsKnown(Operation *op, MemRefType type,
                                         std::optional<int64_t> alignment,
                                         ArrayRef<int64_t> bounds) {
  if (!getRequest(type, alignment, bounds))
    return emitKind(op->getLoc(), Kind::InvalidSize)
           << describeBuffer(op) << " has no known size: it needs bounds for "
           << "dynamic dimensions, static non-negative strides, and elements "
           << "that are numbers or fixed vectors";
  if (alignment && *alignment <= 0)
    return emitViolation(op->getLoc(), describeBuffer(op),
                         checkRange({}, 0, {0, *alignment}).getViolation(), {});
  return success();
}

PoolOp memplan::verifyPoolUse(Operation *op, FlatSymbolRefAttr name,
                              SymbolTableCollection &tables,
                              BaseMemRefType type) {
  auto pool = dyn_cast_if_present<PoolOp>(lookupOutward(op, name, &tables));
  if (!pool) {
    op->emitOpError() << "names " << name << ", which is not a pool";
    return {};
  }
  if (type && !pool.holds(type.getMemorySpace())) {
    (op->emitOpError() << "has type " << type
                       << ", which is not in the memory space of " << name)
            .attachNote(pool.getLoc())
        << "the pool is declared here";
    return {};
  }
  return pool;
}
