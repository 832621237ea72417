//===- Appender.cpp - Places storage above a finished plan ----------------===//
//
// Storage persists, so it lies above the buffers of every function, and every
// summary of its pool grows. Shared memory lasts only for one kernel, so there
// only the kernels that use the storage count.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Place/Appender.h"

#include "Dialect/Diagnostics.h"
#include "Dialect/Pools.h"
#include "Transforms/Place/Spill.h"
#include "memplan/Append.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace memplan;

Appender::Appender(Operation *module, int64_t capacity) : capacity(capacity) {
  module->walk([&](Operation *op) { record(op); });
}

Operation *Appender::getFunction(SummaryOp summary) {
  FlatSymbolRefAttr name = summary.getFunctionAttr();
  return name ? tables.lookupNearestSymbolFrom(summary, name) : nullptr;
}

void Appender::record(Operation *op) {
  auto extend = [](int64_t &end, int64_t other) { end = std::max(end, other); };
  if (auto use = dyn_cast<AddressOfOp>(op)) {
    uses[lookupOutward(op, use.getStorageAttr(), &tables)].push_back(use);
  } else if (auto map = dyn_cast<TensorMapOp>(op); map && map.getStorage()) {
    maps[lookupOutward(op, map.getStorageAttr(), &tables)].push_back(op);
  } else if (auto summary = dyn_cast<SummaryOp>(op)) {
    Contents &pool = pools[lookupOutward(op, summary.getPoolAttr(), &tables)];
    pool.summaries.push_back(summary);
    extend(pool.ends[getFunction(summary)], summary.getEnd());
  } else if (auto buffer = dyn_cast<PlaceableOpInterface>(op)) {
    PoolOp pool = getPool(buffer, &tables);
    if (std::optional<int64_t> offset = buffer.getOffset()) {
      CheckedInt size = buffer.getRequest().size;
      CheckedInt end = size.roundedUpTo(pool.getRules().granule) + *offset;
      extend(pools[pool].ends[op->getParentOfType<FunctionOpInterface>()],
             end.valueOr(kMaxBytes));
    } else if (isa<ConstantOp, AppendedOp>(op)) {
      unplaced.push_back(buffer);
    } else {
      pools[pool].unassigned = op;
    }
  }
}

Appender::Functions Appender::getUsers(Operation *storage) {
  Functions users;
  SmallVector<Operation *> ops = maps.lookup(storage);
  llvm::append_range(ops, uses.lookup(storage));
  for (Operation *use : ops)
    if (auto function = use->getParentOfType<FunctionOpInterface>())
      users.insert(function);
  return users;
}

/// Whether the bytes of `function`, or with null those of the whole module,
/// lie in one arena with storage that has these `users`.
static bool sharesArena(PoolOp pool, ArrayRef<Operation *> users,
                        Operation *function) {
  return !function || users.empty() || !isSharedSpace(pool.getSpaceAttr()) ||
         llvm::is_contained(users, function);
}

RangeResult Appender::findRange(PlaceableOpInterface storage, PoolOp pool) {
  Functions users = getUsers(storage);
  int64_t floor = 0;
  for (auto [function, end] : pools[pool].ends)
    if (sharesArena(pool, users.getArrayRef(), function))
      floor = std::max(floor, end);
  return checkFirstRange(pool.getRules(capacity), floor, storage.getRequest());
}

void Appender::addMissingSummaries(PoolOp pool, Functions users) {
  if (isConstantSpace(pool.getSpaceAttr()))
    users.clear();
  // A private function's arena is that of whichever entry calls it.
  if (llvm::any_of(users, [](Operation *user) {
        return !cast<SymbolOpInterface>(user).isPublic();
      }))
    for (auto entry : pool->getBlock()->getOps<FunctionOpInterface>())
      if (entry.isPublic() && !entry.isExternal())
        users.insert(entry);

  Contents &contents = pools[pool];
  if (users.empty() && contents.summaries.empty()) {
    users.insert(nullptr);
    int64_t end = 0;
    for (int64_t other : llvm::make_second_range(contents.ends))
      end = std::max(end, other);
    contents.ends[nullptr] = end;
  }
  for (SummaryOp summary : contents.summaries)
    users.remove(getFunction(summary));
  for (Operation *function : users) {
    OpBuilder builder(pool);
    builder.setInsertionPointAfter(function ? function : pool);
    contents.summaries.push_back(
        SummaryOp::create(builder, pool.getLoc(), FlatSymbolRefAttr::get(pool),
                          function ? FlatSymbolRefAttr::get(function) : nullptr,
                          contents.ends.lookup(function)));
  }
}

void Appender::commit(PlaceableOpInterface storage, PoolOp pool,
                      const Range &range) {
  Functions users = getUsers(storage);
  addMissingSummaries(pool, users);
  storage.place(range.offset);
  Contents &contents = pools[pool];
  contents.ends[nullptr] = range.getEnd();
  for (SummaryOp summary : contents.summaries) {
    if (!sharesArena(pool, users.getArrayRef(), getFunction(summary)))
      continue;
    summary.setAppended(range.getEnd() - summary.getPeak());
    int64_t alignment = storage.getRequest().alignment;
    summary.setAlignment(
        commonAlignment(summary.getAlignment().value_or(1), alignment)
            .valueOr(alignment));
  }
}

LogicalResult Appender::place(PlaceableOpInterface storage) {
  Location loc = storage.getLoc();
  PoolOp pool = getPool(storage, &tables);
  RangeResult range = findRange(storage, pool);
  PoolOp workspace = findPool(pool);
  bool spills = !range &&
                range.getViolation().kind == Kind::LocalCapacityExceeded &&
                workspace && workspace != pool;
  std::string subject = describeBuffer(storage);
  if (spills) {
    if (std::optional<SpillObstacle> obstacle =
            findSpillObstacle(storage, uses.lookup(storage))) {
      InFlightDiagnostic error =
          emitViolation(loc, subject, range.getViolation(), pool);
      error.attachNote(obstacle->loc)
          << "it cannot spill to global memory: " << obstacle->reason;
      return error;
    }
    subject += ", spilled from the full pool @" + pool.getSymName().str() + ",";
    pool = workspace;
    range = findRange(storage, pool);
  }
  if (!range)
    return emitViolation(loc, subject, range.getViolation(), pool);
  if (Operation *buffer = pools[pool].unassigned)
    return emitError(buffer->getLoc())
           << describeBuffer(buffer) << " has no offset, so nothing can be "
           << "appended to its pool; run memplan-assign first";

  if (spills) {
    emitRemark(loc) << subject << " goes to pool @" << pool.getSymName();
    uses[storage] = spill(storage, uses.lookup(storage), pool, tables);
  }
  commit(storage, pool, *range);
  return success();
}

FailureOr<AppendedOp> memplan::appendStorage(Location loc, PoolOp pool,
                                             const StorageRequest &request,
                                             int64_t capacity) {
  if (!request.type || !pool.holds(request.type.getMemorySpace()))
    return emitError(loc) << "expected a memref type in the memory space of @"
                          << pool.getSymName();
  Operation *module = pool->getParentOp();
  auto builder = OpBuilder::atBlockEnd(pool->getBlock());
  auto storage = AppendedOp::create(
      builder, loc, getUnusedName(module, request.name), pool.getSymName(),
      request.type, request.value, IntegerAttr(), IntegerAttr());
  storage.setAlignment(request.alignment);
  if (failed(mlir::verify(storage)) ||
      failed(Appender(module, capacity).place(storage))) {
    storage.erase();
    return failure();
  }
  return storage;
}
