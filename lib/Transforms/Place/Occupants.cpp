//===- Occupants.cpp - What a function needs placed -----------------------===//

#include "Transforms/Place/Occupants.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace memplan;

void memplan::insertFrames(FunctionOpInterface function, const Calls &calls,
                           PoolLedger &ledger) {
  function->walk([](FrameOp frame) { frame.erase(); });
  for (CallOpInterface call : calls.getCallsFrom(function)) {
    FunctionOpInterface callee = calls.getCallee(call);
    OpBuilder builder(call);
    for (auto [pool, figures] : ledger.getFigures(callee)) {
      // The frame is a range like any other, so it starts on a granule.
      PoolRules rules = pool.getRules();
      RangeResult first = checkFirstRange(rules, figures.reserved, {});
      int64_t start = first ? std::min(first->offset, figures.peak) : 0;
      FrameOp::create(builder, call.getLoc(), pool.getSymName(),
                      callee.getName(), figures.peak - start, start, nullptr);
    }
  }
}

static PoolFigures getCalleeFigures(FrameOp frame, PoolLedger &ledger) {
  Operation *callee =
      ledger.getTables().lookupNearestSymbolFrom(frame, frame.getCalleeAttr());
  return ledger.getFigures(callee).lookup(ledger.getPool(frame));
}

int64_t memplan::getArenaAlignment(const Occupant &occupant,
                                   PoolLedger &ledger) {
  if (auto frame = dyn_cast<FrameOp>(*occupant.op))
    return getCalleeFigures(frame, ledger).alignment;
  return occupant.request.alignment;
}

static void requireAlignment(Request &request, int64_t alignment) {
  CheckedInt common = commonAlignment(request.alignment, alignment);
  if (common.overflowed())
    request.size = common;
  request.alignment = common.valueOr(1);
}

static Occupant describeFrame(FrameOp frame, const Timeline &timeline,
                              PoolLedger &ledger) {
  Operation *call = frame;
  while (isa<FrameOp>(call))
    call = call->getNextNode();
  PoolFigures callee = getCalleeFigures(frame, ledger);
  int64_t live = callee.liveBound - callee.reserved;
  return {.op = frame,
          .request = frame.getRequest(),
          .lifetime = {.parts = {timeline.get(call)}},
          .slack = std::max<int64_t>(frame.getBytes() - live, 0)};
}

static Occupant describeLocal(LocalOp local, const Lifetimes &lifetimes) {
  Occupant occupant{local, local.getRequest(), lifetimes.get(local)};
  // Whatever it escapes to, a local buffer is gone when its scope ends.
  if (local.getPinned() || occupant.lifetime.escape)
    occupant.lifetime.parts = {
        lifetimes.getTimeline().get(local->getParentOfType<ScopeOp>())};
  return occupant;
}

/// Adds what each descriptor asks of the buffers that it may hold.
static void applyDescriptors(FunctionOpInterface function,
                             const BufferFlow &flow,
                             MutableArrayRef<Occupant> occupants) {
  DenseMap<Operation *, Occupant *> occupantOf;
  for (Occupant &occupant : occupants)
    occupantOf[occupant.op] = &occupant;
  function->walk([&](Operation *op) {
    if (!isa<DescriptorOp, TensorMapOp, TextureOp>(op))
      return;
    auto descriptor = dyn_cast<DescriptorOp>(op);
    int64_t alignment = descriptor           ? descriptor.getFormat().getUnit()
                        : isa<TextureOp>(op) ? TextureOp::kBufferAlignment
                                             : TensorMapOp::kBufferAlignment;
    for (Value origin : flow.getOrigins(op->getOperand(0))) {
      Occupant *occupant = occupantOf.lookup(origin.getDefiningOp());
      if (!occupant)
        continue;
      if (!occupant->op.getOffset())
        requireAlignment(occupant->request, alignment);
      if (descriptor)
        occupant->descriptors.push_back(descriptor);
    }
  });
}

/// An interval that shares no byte cannot lie over another, or under one.
static void untieIsolated(ArrayRef<Occupant> occupants) {
  for (const Occupant &occupant : occupants) {
    auto interval = dyn_cast<IntervalOp>(*occupant.op);
    if (!interval || !occupant.isIsolated)
      continue;
    interval.getOverMutable().clear();
    for (Operation *user : llvm::to_vector(interval->getUsers()))
      if (auto above = dyn_cast<IntervalOp>(user);
          above && above.getOver() == interval.getResult())
        above.getOverMutable().clear();
  }
}

OccupantsByPool memplan::findOccupants(FunctionOpInterface function,
                                       const Lifetimes &lifetimes,
                                       PoolLedger &ledger, int64_t redZone,
                                       int64_t &reuseLeft) {
  const Timeline &timeline = lifetimes.getTimeline();
  SmallVector<PlaceableOpInterface> ops;
  function->walk([&](PlaceableOpInterface op) { ops.push_back(op); });
  llvm::sort(ops, [&](Operation *lhs, Operation *rhs) {
    return timeline.get(lhs).begin < timeline.get(rhs).begin;
  });

  SmallVector<Occupant, 0> occupants;
  for (Operation *op : ops) {
    if (auto frame = dyn_cast<FrameOp>(op)) {
      occupants.push_back(describeFrame(frame, timeline, ledger));
    } else if (auto local = dyn_cast<LocalOp>(op)) {
      occupants.push_back(describeLocal(local, lifetimes));
    } else {
      auto interval = cast<IntervalOp>(op);
      occupants.push_back(
          {.op = interval,
           .request = interval.getRequest(),
           .lifetime = lifetimes.get(interval),
           .isIsolated = interval.getNoReuse() || reuseLeft <= 0,
           .redZone = std::max<int64_t>(redZone, 0)});
      reuseLeft -= reuseLeft > 0;
    }
  }
  applyDescriptors(function, lifetimes.getFlow(), occupants);
  untieIsolated(occupants);

  OccupantsByPool pools;
  for (Occupant &occupant : occupants) {
    PoolOp pool = ledger.getPool(occupant.op);
    if (!occupant.op.getOffset())
      requireAlignment(occupant.request, pool.getRules().format.unit);
    pools[pool].push_back(std::move(occupant));
  }
  return pools;
}
