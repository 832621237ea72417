//===- PoolLedger.cpp - Summaries that assignment reads and writes --------===//

#include "Transforms/Place/PoolLedger.h"

#include "Dialect/Pools.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace memplan;

PoolOp PoolLedger::getPool(PlaceableOpInterface op) {
  return memplan::getPool(op, &tables);
}

void PoolLedger::survey(ModuleOp module) {
  module.walk([&](SummaryOp summary) {
    auto pool =
        cast<PoolOp>(lookupOutward(summary, summary.getPoolAttr(), &tables));
    Operation *owner = pool->getParentOp();
    if (FlatSymbolRefAttr function = summary.getFunctionAttr())
      owner = tables.lookupNearestSymbolFrom(summary, function);
    holdings[{owner, pool}].summary = summary;
  });
  module.walk([&](PlaceableOpInterface op) {
    PoolOp pool = getPool(op);
    Operation *owner = op->getParentOfType<FunctionOpInterface>();
    if (owner)
      used.insert(pool);
    Holding &holding = holdings[{owner ? owner : pool->getParentOp(), pool}];
    holding.hasUnplaced |= !op.getOffset();
    CheckedInt size = op.getRequest().size;
    if (op.getOffset() && size.valueOr(0) >= 0)
      holding.end =
          std::max(holding.end.value_or(0),
                   (size.roundedUpTo(pool.getRules().granule) + *op.getOffset())
                       .valueOr(0));
  });
}

/// The end of a summary's bytes, counted from the base that its pool has now.
static int64_t getRebasedEnd(SummaryOp summary, PoolOp pool) {
  int64_t base = pool.getRules().base;
  return summary.getBase().value_or(base) + summary.getEnd() - base;
}

PoolLedger::PoolLedger(ModuleOp module, const Calls &calls) {
  survey(module);
  DenseSet<PoolOp> unfinished;
  for (auto &[key, holding] : holdings)
    if (holding.hasUnplaced)
      unfinished.insert(key.second);

  for (auto &[key, holding] : holdings) {
    auto [owner, pool] = key;
    SummaryOp summary = holding.summary;
    PoolRules rules = pool.getRules();
    raiseFloor(owner, pool, rules.format.minAddress - rules.base);
    // Placing the same buffers again must not put them above themselves.
    bool isRepeat = !unfinished.contains(pool);
    if (summary && holding.end && (isRepeat || summary.getEnd() == holding.end))
      raiseFloor(owner, pool, summary.getReserved().value_or(0));
    else if (summary)
      raiseFloor(owner, pool, getRebasedEnd(summary, pool));
    if (!isa<FunctionOpInterface>(owner) && !isRepeat)
      raiseFloor(owner, pool, holding.end.value_or(0));
  }

  for (FunctionOpInterface caller : llvm::reverse(calls.getCalleesFirst()))
    for (CallOpInterface call : calls.getCallsFrom(caller))
      for (auto [pool, floor] : floors.lookup(caller))
        raiseFloor(calls.getCallee(call), pool, floor);
}

void PoolLedger::raiseFloor(Operation *owner, PoolOp pool, int64_t floor) {
  if (floor > 0)
    floors[owner][pool] = std::max(floors[owner][pool], floor);
}

int64_t PoolLedger::getFloor(Operation *owner, PoolOp pool) const {
  auto lookup = [&](Operation *holder) {
    auto found = floors.find(holder);
    return found == floors.end() ? 0 : found->second.lookup(pool);
  };
  return std::max(lookup(owner), lookup(pool->getParentOp()));
}

void PoolLedger::record(Operation *owner, PoolOp pool,
                        const PoolFigures &figures) {
  recorded[owner][pool] = figures;
  // Figures that overflow would make a corrupt summary.
  if ((CheckedInt(figures.peak) + pool.getRules().base).overflowed())
    return;

  OpBuilder builder(owner->getContext());
  FlatSymbolRefAttr function;
  if (isa<FunctionOpInterface>(owner)) {
    function = FlatSymbolRefAttr::get(owner);
    builder.setInsertionPoint(owner);
  } else {
    builder.setInsertionPointAfter(pool);
  }
  auto summary =
      SummaryOp::create(builder, owner->getLoc(), FlatSymbolRefAttr::get(pool),
                        function, figures.peak);
  summary.setLiveBound(figures.liveBound);
  summary.setOptimal(figures.optimal);
  summary.setAlignment(figures.alignment);
  if (figures.reserved != 0)
    summary.setReserved(figures.reserved);

  if (SummaryOp earlier =
          std::exchange(holdings[{owner, pool}].summary, summary)) {
    if (earlier.getPeak() == figures.peak)
      summary.setAppendedAttr(earlier.getAppendedAttr());
    earlier.erase();
  }
}
