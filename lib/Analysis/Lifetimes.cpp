//===- Lifetimes.cpp - When each buffer's bytes are needed ----------------===//
//
// Each value is live from its definition to its last use, where a use inside a
// loop counts for the whole loop, and an asynchronous one until it completes.
// A buffer is live wherever one of its aliases is:
//
//   %a = alloc                     %a   %r    buffer
//   %r = if {
//     fill %a                       |           |
//     yield %a                      |           |
//   } else { ... }
//   load %r                              |      |
//
// Most buffers never pass through a branch. Their lifetime is one run of steps,
// found for all of them at once; only the others have their aliases traced.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Lifetimes.h"

#include "Analysis/Calls.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;
using namespace memplan;

Steps Lifetime::getHull() const {
  return parts.empty() ? Steps() : Steps{parts.front().begin, parts.back().end};
}

bool Lifetime::contains(int64_t step) const {
  return llvm::any_of(parts, [&](Steps part) { return part.contains(step); });
}

void Lifetime::add(ArrayRef<Steps> more) {
  SmallVector<Steps> all(more);
  all.append(parts);
  llvm::sort(all, [](Steps lhs, Steps rhs) { return lhs.begin < rhs.begin; });
  parts.clear();
  for (Steps part : all) {
    if (part.empty())
      continue;
    if (!parts.empty() && part.begin <= parts.back().end)
      parts.back().cover(part);
    else
      parts.push_back(part);
  }
}

Lifetimes::Lifetimes(FunctionOpInterface function, const Calls &calls)
    : function(function), flow(function, calls), timeline(function),
      completion(function, timeline) {
  for (const auto &[value, node] : flow.getNodes())
    if (flow.isAccessed(value))
      needs[value] = findNeed(value, node);
  summarizeAliases();
}

/// Adds the blocks through which a value defined in `home` reaches `user`.
static void coverPaths(Block *home, Block *user, const Timeline &timeline,
                       DenseSet<Block *> &covered, Steps &steps) {
  SmallVector<Block *> pending(user->getPredecessors());
  while (!pending.empty()) {
    Block *block = pending.pop_back_val();
    if (block == home || !covered.insert(block).second)
      continue;
    steps.cover(timeline.get(block));
    llvm::append_range(pending, block->getPredecessors());
  }
}

bool Lifetimes::lingers(Operation *work) const {
  return getFinish(work) > timeline.get(work->getBlock()).end;
}

/// The step by which asynchronous work is over; past all steps if unknown.
int64_t Lifetimes::getFinish(Operation *work) const {
  Operation *last = completion.getLastOverlap(work);
  return last ? timeline.get(last).end : timeline.get(function).end;
}

/// The steps for which one use needs `value`.
Steps Lifetimes::stretch(Value value, Operation *user, Need &need) const {
  Steps steps = timeline.get(user);
  for (Operation *op = user;; op = op->getParentOp()) {
    if (isAsynchronous(op)) {
      steps.cover({timeline.get(op).begin, getFinish(op)});
      if (lingers(op))
        need.lingering.push_back(op);
    }
    Region *region = op->getParentRegion();
    if (region == value.getParentRegion())
      return steps;
    if (mayRepeat(*region) || !region->hasOneBlock())
      steps.cover(timeline.get(region->getParentOp()));
  }
}

static bool comesFromBranch(Value value) {
  Operation *op = value.getDefiningOp();
  return !op || op->getNumRegions() != 0;
}

Lifetimes::Need Lifetimes::findNeed(Value value,
                                    const BufferFlow::Node &node) const {
  int64_t definition = timeline.getDefinition(value);
  Need need{.live = {definition, definition + 1}};
  Block *home = value.getParentBlock();
  DenseSet<Block *> covered;
  auto addUse = [&](Operation *user) {
    Steps steps = stretch(value, user, need);
    Block *block =
        home->getParent()->findAncestorBlockInRegion(*user->getBlock());
    if (block != home)
      coverPaths(home, block, timeline, covered, steps);
    need.live.cover(steps);
    return steps;
  };
  for (OpOperand *use : node.accesses)
    need.accessed.cover(addUse(use->getOwner()));
  for (const BufferFlow::Edge &edge : node.edges) {
    if (!flow.isAccessed(edge.target))
      continue;
    Operation *user = edge.use->getOwner();
    Steps steps = addUse(user);
    // An alias that is made in a loop may be accessed on an earlier trip.
    if (steps != timeline.get(user) || comesFromBranch(edge.target))
      need.accessed.cover(steps);
  }
  return need;
}

void Lifetimes::summarizeAliases() {
  // Maps each value to the alias whose need has the highest rank, if it has
  // one.
  auto findHighest =
      [&](function_ref<std::optional<int64_t>(const Need &)> rank) {
        SmallVector<std::pair<int64_t, Value>> ranked;
        for (Value value : flow.getNodes().keys())
          if (auto need = needs.find(value); need != needs.end())
            if (std::optional<int64_t> key = rank(need->second))
              ranked.emplace_back(-*key, value);
        llvm::stable_sort(ranked, llvm::less_first());
        return flow.findFirstReached(
            llvm::to_vector(llvm::make_second_range(ranked)));
      };
  lastLive = findHighest([](const Need &need) { return need.live.end; });
  firstAccessed = findHighest([](const Need &need) {
    return need.accessed.empty() ? std::nullopt
                                 : std::optional(-need.accessed.begin);
  });
  lingeringUse = findHighest([](const Need &need) {
    return need.lingering.empty() ? std::nullopt : std::optional(0);
  });
  branching = flow.findFirstReached(
      llvm::filter_to_vector(flow.getNodes().keys(), [&](Value value) {
        return comesFromBranch(value) && needs.contains(value);
      }));
}

/// A new buffer holds nothing, so it is not live before its first access. That
/// is only worked out within its own block, where control moves forward.
int64_t Lifetimes::findStart(Value buffer) const {
  int64_t first = needs.lookup(firstAccessed.lookup(buffer)).accessed.begin;
  return std::clamp(first, timeline.getDefinition(buffer),
                    timeline.get(buffer.getParentBlock()).end - 1);
}

/// The value that `alias` is a view of, which lies in the same slot.
static Value stripViews(Value alias) {
  while (auto view = alias.getDefiningOp<ViewLikeOpInterface>()) {
    if (alias != view.getViewDest() ||
        !isa<BaseMemRefType>(view.getViewSource().getType()))
      break;
    alias = view.getViewSource();
  }
  return alias;
}

void Lifetimes::traceAliases(Value buffer, Lifetime &lifetime) const {
  Operation *allocation = buffer.getDefiningOp();
  int64_t definition = timeline.getDefinition(buffer);
  int64_t start = findStart(buffer);
  SmallVector<Steps> parts;
  llvm::SmallSetVector<Value, 2> carriers;
  for (Value alias : flow.getAliases(buffer)) {
    Steps live = needs.lookup(alias).live;
    parts.push_back(live);
    if (Steps{definition, start}.contains(live.begin))
      parts.back().begin = start;
    if (alias != buffer && live.contains(definition) &&
        dominance.properlyDominates(alias, allocation))
      carriers.insert(stripViews(alias));
  }
  lifetime.add(parts);
  lifetime.carriers = carriers.takeVector();
}

/// Checks that `work`, which uses a buffer that `home` allocates, is over
/// before `home` runs again.
void Lifetimes::checkFinishes(Operation *work, Region *home,
                              Lifetime &lifetime) const {
  Operation *last = completion.getLastOverlap(work);
  if (!last) {
    lifetime.escape = Escape{work, "is used by work that is never waited for"};
    return;
  }
  for (Region *region = home; !region->findAncestorOpInRegion(*last);
       region = region->getParentRegion())
    if (region->findAncestorOpInRegion(*work) &&
        (mayRepeat(*region) || !region->hasOneBlock()))
      lifetime.escape =
          Escape{work, "may still be in use when its loop allocates it again"};
}

/// A buffer that is allocated in work which runs beside other work shares no
/// byte with that other work's buffers.
void Lifetimes::coverConcurrentWork(Value buffer, Lifetime &lifetime) const {
  bool isLocal = isa<LocalOp>(buffer.getDefiningOp());
  for (Region *region = buffer.getParentRegion();
       region->getParentOp() != function; region = region->getParentRegion()) {
    Operation *op = region->getParentOp();
    // Each block of a kernel has local memory of its own.
    if (isLocal && isa<gpu::LaunchOp>(op))
      return;
    if (mayRunInParallel(*region))
      lifetime.add(timeline.get(op));
    if (isAsynchronous(op)) {
      lifetime.add(Steps{timeline.get(op).begin, getFinish(op)});
      checkFinishes(op, op->getParentRegion(), lifetime);
    }
  }
}

/// A stream copies its carried rows out early in each trip, and all of them
/// back in later. Between the two, they hold nothing.
static void leaveOutIdleSteps(Value buffer, const Timeline &timeline,
                              Lifetime &lifetime) {
  memref::CopyOp out, in;
  for (Operation *user : buffer.getUsers()) {
    auto copy = dyn_cast<memref::CopyOp>(user);
    if (!copy || !kStreamAttr.get(copy->getParentOp()) ||
        std::exchange(copy.getSource() == buffer ? out : in, copy))
      return;
  }
  if (!out || !in || out->getBlock() != in->getBlock() ||
      !out->isBeforeInBlock(in) || !buffer.getDefiningOp<IntervalOp>() ||
      lifetime.parts.size() != 1)
    return;
  Steps whole = lifetime.parts.front();
  lifetime.parts = {};
  lifetime.add({{whole.begin, timeline.get(out).end},
                {timeline.get(in).begin, whole.end}});
}

Lifetime Lifetimes::get(Value buffer) const {
  Lifetime lifetime{.escape = flow.getEscape(buffer)};
  if (!flow.isAccessed(buffer))
    return lifetime;

  if (passesThroughBranch(buffer))
    traceAliases(buffer, lifetime);
  else
    lifetime.parts = {
        {findStart(buffer), needs.lookup(lastLive.lookup(buffer)).live.end}};
  leaveOutIdleSteps(buffer, timeline, lifetime);
  coverConcurrentWork(buffer, lifetime);
  if (lingeringUse.contains(buffer))
    for (Value alias : flow.getAliases(buffer))
      for (Operation *work : needs.lookup(alias).lingering)
        checkFinishes(work, buffer.getParentRegion(), lifetime);
  if (lifetime.escape)
    lifetime.parts = {timeline.get(function)};
  else if (flow.isReturned(buffer))
    lifetime.add(Steps{lifetime.getHull().begin, timeline.get(function).end});
  return lifetime;
}

bool Lifetimes::areExclusive(Value lhs, const Lifetime &lhsLifetime, Value rhs,
                             const Lifetime &rhsLifetime) const {
  // Two buffers exist at once only if one does when the other is allocated.
  auto existsAt = [&](Value buffer, const Lifetime &lifetime, Value other) {
    int64_t step = timeline.getDefinition(other);
    Steps beforeAccess{timeline.getDefinition(buffer),
                       timeline.get(buffer.getParentBlock()).end};
    return lifetime.contains(step) || beforeAccess.contains(step);
  };
  return !existsAt(lhs, lhsLifetime, rhs) && !existsAt(rhs, rhsLifetime, lhs);
}

bool Lifetimes::join(Value lhs, Value rhs) const {
  DenseMap<Value, int> counts;
  for (Value buffer : {lhs, rhs})
    for (Value alias : flow.getAliases(buffer))
      ++counts[alias];
  Steps own, common;
  for (auto [alias, count] : counts)
    (count == 1 ? own : common).cover(needs.lookup(alias).live);
  return !common.empty() && own.end <= common.begin;
}
