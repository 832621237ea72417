//===- ArenaNeeds.cpp - The arenas that each function needs ---------------===//

#include "Backend/MemRef/ArenaNeeds.h"

#include "Backend/MemRef/ArenaViews.h"
#include "Dialect/Pools.h"

using namespace mlir;
using namespace memplan;

void ArenaNeed::add(const ArenaNeed &other) {
  bytes = std::max(bytes, other.bytes);
  alignment = commonAlignment(alignment, other.alignment).valueOr(alignment);
  storage.insert_range(other.storage);
}

static ArenaNeed getNeedOf(PlaceableOpInterface op, PoolOp pool) {
  Request request = op.getRequest();
  int64_t granule = pool.getRules().granule;
  ArenaNeed need{.alignment = granule};
  need.add(
      {(request.size.roundedUpTo(granule) + *op.getOffset()).valueOr(kMaxBytes),
       request.alignment});
  if (isa<ConstantOp, AppendedOp>(*op))
    need.storage.insert(op);
  return need;
}

void ArenaNeeds::addUse(Operation *op) {
  Operation *range = op;
  if (auto address = dyn_cast<AddressOfOp>(op))
    range = lookupOutward(op, address.getStorageAttr(), &tables);
  auto placed = cast<PlaceableOpInterface>(range);
  PoolOp pool = getPool(placed, &tables);
  if (!storagePools.contains(pool))
    owners[getArenaOwner(op, pool)][pool].add(getNeedOf(placed, pool));
}

ArenaNeeds::ArenaNeeds(Operation *module, const Calls &calls) {
  auto findNamedPool = [&](Operation *op, FlatSymbolRefAttr name) {
    return cast<PoolOp>(lookupOutward(op, name, &tables));
  };
  DenseSet<PoolOp> withBuffers;
  module->walk([&](PlaceableOpInterface op) {
    PoolOp pool = getPool(op, &tables);
    if (isa<ConstantOp, AppendedOp>(*op))
      storagePools[pool].add(getNeedOf(op, pool));
    else
      withBuffers.insert(pool);
  });
  storagePools.remove_if([&](const auto &entry) {
    PoolOp pool = entry.first;
    return withBuffers.contains(pool) || isSharedSpace(pool.getSpaceAttr());
  });

  module->walk([&](Operation *op) {
    if (isa<IntervalOp, LocalOp, AddressOfOp>(op)) {
      addUse(op);
    } else if (auto test = dyn_cast<ContainsOp>(op)) {
      PoolOp pool = findNamedPool(op, test.getPoolAttr());
      if (!storagePools.contains(pool))
        owners[getArenaOwner(op, pool)].try_emplace(pool);
    }
  });
  // A summary also counts red zones, and bytes that other stages own.
  module->walk([&](SummaryOp summary) {
    if (!summary.getFunction())
      return;
    ArenaNeedsByPool &needs = owners[tables.lookupNearestSymbolFrom(
        summary, summary.getFunctionAttr())];
    auto *need = needs.find(findNamedPool(summary, summary.getPoolAttr()));
    if (need != needs.end())
      need->second.add({summary.getEnd(), summary.getAlignment().value_or(1)});
  });

  for (FunctionOpInterface caller : calls.getCalleesFirst()) {
    for (CallOpInterface call : calls.getCallsFrom(caller)) {
      ArenaNeedsByPool callee = owners.lookup(calls.getCallee(call));
      for (const auto &[pool, need] : callee)
        owners[getArenaOwner(call, pool)][pool].add(need);
    }
  }
}
