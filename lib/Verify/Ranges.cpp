//===- Ranges.cpp - Ranges against their pools and summaries --------------===//

#include "Verify/Checks.h"

#include "Dialect/Pools.h"

using namespace mlir;
using namespace memplan;

namespace {
class RangeCheck {
public:
  RangeCheck(int64_t capacity, ModuleFacts &facts)
      : capacity(capacity), facts(facts) {}

  LogicalResult run(ModuleOp module);

private:
  struct Placed {
    Operation *op;
    Extent extent;
  };

  void addSummary(SummaryOp summary);
  void addRange(PlaceableOpInterface op);
  void checkSummaryEnd(SummaryOp summary, PoolOp pool);
  void checkCovered(const Placed &range, PoolOp pool, Operation *user);
  void checkPersistent(PoolOp pool, MutableArrayRef<Placed> ranges);
  bool sharesArena(PoolOp pool, Operation *storage, Operation *buffer);

  int64_t capacity;
  ModuleFacts &facts;
  Verdict verdict;
  /// The legal ranges of each pool.
  llvm::MapVector<PoolOp, SmallVector<Placed>> pools;
  DenseSet<PoolOp> refusedPools;
  /// The lowest offset of each pool's constants and appended storage.
  DenseMap<PoolOp, int64_t> lowestStorage;
  DenseMap<Operation *, llvm::SmallSetVector<Operation *, 1>> storageUsers;
};
} // namespace

static bool persists(Operation *op) { return isa<ConstantOp, AppendedOp>(op); }

static Operation *getFunctionAround(Operation *op) {
  return op->getParentOfType<FunctionOpInterface>();
}

void RangeCheck::addSummary(SummaryOp summary) {
  auto pool = cast<PoolOp>(
      lookupOutward(summary, summary.getPoolAttr(), &facts.tables));
  Operation *function = nullptr;
  if (FlatSymbolRefAttr name = summary.getFunctionAttr())
    function = facts.tables.lookupNearestSymbolFrom(summary, name);
  auto [first, isNew] = facts.summaries.insert({{function, pool}, summary});
  if (isNew)
    return;
  InFlightDiagnostic error = emitKind(summary.getLoc(), Kind::CorruptSummary);
  error << "pool @" << pool.getSymName() << " has two summaries for one "
        << (function ? "function" : "module");
  error.attachNote(first->second.getLoc()) << "the other is here";
  attachRemedy(error, Kind::CorruptSummary);
  verdict &= error;
}

void RangeCheck::addRange(PlaceableOpInterface op) {
  PoolOp pool = getPool(op, &facts.tables);
  std::optional<int64_t> offset = op.getOffset();
  if (!offset) {
    verdict &= emitKind(op.getLoc(), Kind::Unplanned)
               << describeBuffer(op) << " has no offset; run "
               << (persists(op) ? "memplan-append" : "memplan-assign");
    return;
  }
  RangeResult range =
      checkRange(pool.getRules(capacity), *offset, op.getRequest());
  if (!range) {
    refusedPools.insert(pool);
    verdict &= emitViolation(op.getLoc(), describeBuffer(op),
                             range.getViolation(), pool);
  } else if (range->size != 0) {
    pools[pool].push_back({op, {range->offset, range->getEnd()}});
    if (persists(op))
      lowestStorage[pool] =
          std::min(lowestStorage.lookup_or(pool, kMaxBytes), *offset);
  }
}

/// Whoever supplies the storage goes by the summary, so it obeys the pool too.
void RangeCheck::checkSummaryEnd(SummaryOp summary, PoolOp pool) {
  PoolRules rules = pool.getRules(capacity);
  // Only the end matters: the start is the base, whatever that is.
  rules.granule = 1;
  rules.format = {.maxAddress = rules.format.getEndLimit()};
  RangeResult range = checkRange(rules, 0, {summary.getEnd()});
  if (!range && summary.getEnd() != 0 && !refusedPools.contains(pool))
    verdict &=
        emitViolation(summary.getLoc(), "the summary of @" + pool.getSymName(),
                      range.getViolation(), pool);
}

/// Checks a range against the summary that sizes the arena of `user`.
void RangeCheck::checkCovered(const Placed &range, PoolOp pool,
                              Operation *user) {
  SummaryOp summary = facts.getSummary(user, pool);
  if (!summary)
    return;
  auto refuse = [&](Kind kind, const Twine &fault) {
    InFlightDiagnostic error = emitKind(range.op->getLoc(), kind);
    error << describeBuffer(range.op) << " at " << range.extent << " of pool @"
          << pool.getSymName() << " " << fault.str();
    error.attachNote(summary.getLoc()) << "the figure comes from this summary";
    attachRemedy(error, kind);
    verdict &= error;
  };
  int64_t end = persists(range.op) ? summary.getEnd() : summary.getPeak();
  if (range.extent.end > end)
    refuse(Kind::OutOfBounds,
           "ends above the " + Twine(end) + " bytes that its arena has for it");

  // Reserved bytes that hold the module's own storage are an earlier round of
  // this very plan, whose buffers are still there.
  int64_t reserved = summary.getReserved().value_or(0);
  if (range.extent.begin < reserved &&
      lowestStorage.lookup_or(pool, kMaxBytes) >= reserved)
    refuse(Kind::LiveOverlap, "lies in the first " + Twine(reserved) +
                                  " bytes, which an earlier stage owns");

  int64_t needed = cast<PlaceableOpInterface>(range.op).getRequest().alignment;
  if (int64_t given = summary.getAlignment().value_or(needed); given % needed)
    refuse(Kind::Misaligned, "needs an alignment of " + Twine(needed) +
                                 ", and its arena has one of " + Twine(given));
}

/// Shared memory lasts for one kernel, so storage there meets only its users.
bool RangeCheck::sharesArena(PoolOp pool, Operation *storage,
                             Operation *buffer) {
  return persists(buffer) || !isSharedSpace(pool.getSpaceAttr()) ||
         storageUsers[storage].contains(getFunctionAround(buffer));
}

void RangeCheck::checkPersistent(PoolOp pool, MutableArrayRef<Placed> ranges) {
  llvm::stable_sort(ranges, [](const Placed &lhs, const Placed &rhs) {
    return lhs.extent.begin < rhs.extent.begin;
  });
  auto compare = [&](const Placed &storage, const Placed &other) {
    if (!sharesArena(pool, storage.op, other.op))
      return;
    InFlightDiagnostic error = emitKind(other.op->getLoc(), Kind::LiveOverlap);
    error << describeBuffer(other.op) << " at " << other.extent << " of pool @"
          << pool.getSymName() << " overlaps " << describeBuffer(storage.op)
          << " at " << storage.extent << ", which persists";
    error.attachNote(storage.op->getLoc()) << "that is placed here";
    attachRemedy(error, Kind::LiveOverlap);
    verdict &= error;
  };
  // What has begun and may not have ended, at each range's start.
  SmallVector<Placed> openStorage, openBuffers;
  for (const Placed &range : ranges) {
    auto hasEnded = [&](const Placed &open) {
      return open.extent.end <= range.extent.begin;
    };
    llvm::erase_if(openStorage, hasEnded);
    for (const Placed &storage : openStorage)
      compare(storage, range);
    if (persists(range.op)) {
      llvm::erase_if(openBuffers, hasEnded);
      for (const Placed &buffer : openBuffers)
        compare(range, buffer);
    }
    (persists(range.op) ? openStorage : openBuffers).push_back(range);
  }
}

LogicalResult RangeCheck::run(ModuleOp module) {
  if (std::optional<Violation> violation = checkRules({.capacity = capacity}))
    return emitViolation(module.getLoc(), "the deployment", *violation, {});
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto summary = dyn_cast<SummaryOp>(op))
      addSummary(summary);
    else if (auto range = dyn_cast<PlaceableOpInterface>(op))
      addRange(range);
    else if (auto use = dyn_cast<AddressOfOp>(op))
      storageUsers[lookupOutward(op, use.getStorageAttr(), &facts.tables)]
          .insert(getFunctionAround(op));
    else if (auto map = dyn_cast<TensorMapOp>(op); map && map.getStorageAttr())
      storageUsers[lookupOutward(op, map.getStorageAttr(), &facts.tables)]
          .insert(getFunctionAround(op));
  });
  for (auto [key, summary] : facts.summaries)
    checkSummaryEnd(summary, key.second);
  for (auto &[pool, ranges] : pools) {
    for (const Placed &range : ranges) {
      if (!persists(range.op))
        checkCovered(range, pool, getFunctionAround(range.op));
      for (Operation *user : storageUsers.lookup(range.op))
        checkCovered(range, pool, user);
    }
    checkPersistent(pool, ranges);
  }
  return verdict;
}

LogicalResult memplan::checkRanges(ModuleOp module, int64_t capacity,
                                   ModuleFacts &facts) {
  return RangeCheck(capacity, facts).run(module);
}

LogicalResult memplan::checkFrames(const Program &program, ModuleFacts &facts) {
  Verdict verdict;
  for (auto [rank, frame] : llvm::enumerate(program.getBuffers())) {
    if (!isa<CallOpInterface>(frame.op))
      continue;
    SummaryOp summary = facts.getSummary(program.getFunction(), frame.pool);
    if (summary && frame.extent.end > summary.getPeak())
      verdict &= emitRefusal(frame.op->getLoc(), Kind::OutOfBounds)
                 << program.describe(rank) << " ends above the "
                 << summary.getPeak() << " bytes that its caller's summary of "
                 << summary.getPoolAttr() << " has for it";
  }
  return verdict;
}
