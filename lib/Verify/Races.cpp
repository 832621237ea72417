//===- Races.cpp - No write meets bytes that are still in use -------------===//
//
// Follows every path forward, with the accesses that may be unfinished: those
// of asynchronous work until it is awaited, and those of a block's threads to
// shared memory until a barrier. Writing another buffer in their bytes is a
// race, unless tokens order the two. Races within one buffer are the program's
// own affair, and not the plan's.
//
//===----------------------------------------------------------------------===//

#include "Verify/Checks.h"

#include "Dialect/Pools.h"
#include "Verify/Divergence.h"
#include "Verify/InPlace.h"
#include "Verify/Slots.h"
#include "Verify/Tokens.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Dominance.h"

using namespace mlir;
using namespace memplan;

namespace {
class RaceCheck {
public:
  explicit RaceCheck(const Program &program)
      : program(program), tokens(program.getGraph()),
        tree(findUses(), Unfinished, 0) {}

  LogicalResult run() {
    if (uses.empty())
      return success();
    checkDivergentCode();
    program.getGraph().propagate(
        tree, [&](Operation *op, State state) { return step(op, state); },
        [](ArrayRef<FlowGraph::Binding>, State state) { return state; });
    return success(reported.empty());
  }

private:
  enum Flag : uint32_t {
    Unfinished = 1,
    /// The buffer's op has run again, so this is an earlier instance.
    Older = 2,
    /// The work has started again, so its token no longer covers this run.
    Overtaken = 4,
  };

  /// A cell: a buffer, and the work that accesses it. A kernel stands for the
  /// threads of its block.
  struct Use {
    unsigned buffer;
    Operation *work;
    bool isByThreads;
    Operation *access;
  };

  void addUses(Operation *op);
  std::vector<RankedRange> findUses();
  void checkDivergentCode();
  State step(Operation *op, State state);
  State flag(ArrayRef<unsigned> cells, Flag flag, State state);
  State finish(Operation *wait, State state);
  State write(Operation *op, const Program::Access &access, State state);
  bool isOrderedAfter(Operation *op, Operation *work);
  bool isInPlace(Operation *op, const Program::Access &write, unsigned buffer);
  void report(Operation *op, unsigned buffer, const Use &use);

  const Program &program;
  ArrayRef<Program::Buffer> buffers = program.getBuffers();
  std::vector<Use> uses;
  DenseMap<Operation *, SmallVector<unsigned, 2>> cellsOfAccess, cellsOfWork,
      cellsOfBuffer;
  Tokens tokens;
  StateTree tree;
  Views views;
  DominanceInfo dominance;
  DenseSet<std::pair<unsigned, unsigned>> reported;
};
} // namespace

/// The innermost of `op` and the ops around it that `matches`, or null.
static Operation *findAround(Operation *op, bool (*matches)(Operation *)) {
  for (; !matches(op); op = op->getParentOp())
    if (isa<FunctionOpInterface>(op))
      return nullptr;
  return op;
}

void RaceCheck::addUses(Operation *op) {
  ArrayRef<Program::Access> accesses = program.getAccesses(op);
  if (accesses.empty())
    return;
  Operation *work = findAround(op, startsWork);
  Operation *kernel = findAround(op, isKernel);
  for (const Program::Access &access : accesses)
    for (unsigned buffer : program.getHandles()[access.handle].buffers) {
      PoolOp pool = buffers[buffer].pool;
      if (work)
        uses.push_back({buffer, work, false, op});
      if (kernel && isSharedSpace(pool.getSpaceAttr()))
        uses.push_back({buffer, kernel, true, op});
    }
}

std::vector<RankedRange> RaceCheck::findUses() {
  for (const FlowGraph::Node &node : program.getGraph().getNodes())
    for (Operation *op : node.ops)
      addUses(op);
  llvm::stable_sort(uses, [](const Use &lhs, const Use &rhs) {
    return lhs.buffer < rhs.buffer;
  });
  std::vector<RankedRange> ranges;
  for (auto [cell, use] : llvm::enumerate(uses)) {
    ranges.push_back(buffers[use.buffer].ranked);
    cellsOfAccess[use.access].push_back(cell);
    if (use.isByThreads)
      continue;
    cellsOfWork[use.work].push_back(cell);
    cellsOfBuffer[buffers[use.buffer].op].push_back(cell);
  }
  return ranges;
}

/// Threads that have parted ways are anywhere in their code, and no barrier
/// orders them, so no two buffers that it accesses may overlap.
void RaceCheck::checkDivergentCode() {
  DenseMap<Operation *, std::unique_ptr<Divergence>> kernels;
  DenseMap<Operation *, const Use *> farthest;
  for (auto [cell, use] : llvm::enumerate(uses)) {
    if (!use.isByThreads)
      continue;
    std::unique_ptr<Divergence> &divergence = kernels[use.work];
    if (!divergence)
      divergence = std::make_unique<Divergence>(use.work);
    // A buffer that the block makes anew takes over from its earlier instance.
    if (Operation *op = buffers[use.buffer].op;
        use.work->isProperAncestor(op)) {
      Operation *parting = divergence->getSplit(op);
      auto loop = op->getParentOfType<LoopLikeOpInterface>();
      if (!parting)
        cellsOfBuffer[op].push_back(cell);
      else if (loop && parting->isAncestor(loop))
        report(use.access, use.buffer, use);
    }
    Operation *split = divergence->getSplit(use.access);
    if (!split)
      continue;
    const Use *&other = farthest.try_emplace(split, &use).first->second;
    RankedRange own = buffers[use.buffer].ranked;
    RankedRange seen = buffers[other->buffer].ranked;
    if (use.buffer != other->buffer && use.access != other->access &&
        own.overlaps(seen))
      report(use.access, use.buffer, *other);
    if (own.reach > seen.reach)
      other = &use;
  }
}

bool RaceCheck::isOrderedAfter(Operation *op, Operation *work) {
  for (Operation *own = findAround(op, startsWork); own;
       own = findAround(own->getParentOp(), startsWork)) {
    if (own == work || tokens.isAfter(own, work))
      return true;
    if (own == op)
      continue;
    for (Operation &earlier : own->getRegion(0).front()) {
      if (earlier.isAncestor(op))
        break;
      if (awaitsWork(&earlier) && tokens.isAfter(&earlier, work))
        return true;
    }
  }
  return false;
}

State RaceCheck::flag(ArrayRef<unsigned> cells, Flag flag, State state) {
  for (unsigned cell : cells)
    if (uint32_t flags = tree.get(state, cell).flags;
        flags || flag == Unfinished)
      state = tree.set(state, cell, {flags | flag});
  return state;
}

State RaceCheck::finish(Operation *wait, State state) {
  // A wait inside asynchronous work holds up only that work.
  Operation *around = findAround(wait, startsWork);
  bool endsKernel = isa<gpu::TerminatorOp>(wait);
  for (unsigned cell : tree.findAll(state)) {
    const Use &use = uses[cell];
    bool isDone = false;
    if (endsKernel)
      isDone = use.isByThreads || use.work->getParentOfType<gpu::LaunchOp>();
    else if (use.isByThreads || !awaitsWork(wait))
      isDone = use.isByThreads && isBarrier(wait);
    else if (!around || around->isProperAncestor(use.work))
      isDone = tree.get(state, cell).flags & Overtaken
                   ? tokens.awaitsAllRuns(wait, use.work)
                   : tokens.isAfter(wait, use.work);
    if (isDone)
      state = tree.set(state, cell, {});
  }
  return state;
}

bool RaceCheck::isInPlace(Operation *op, const Program::Access &write,
                          unsigned buffer) {
  return write.use &&
         llvm::any_of(program.getAccesses(op), [&](const Program::Access &old) {
           return old.use && old.handle == buffers[buffer].handles.front() &&
                  replacesInPlace(*write.use, *old.use, views);
         });
}

State RaceCheck::write(Operation *op, const Program::Access &access,
                       State state) {
  ArrayRef<unsigned> written = program.getHandles()[access.handle].buffers;
  bool isAsynchronous = findAround(op, startsWork);
  for (unsigned buffer : written) {
    for (unsigned cell : tree.find(state, buffers[buffer].ranked)) {
      const Use &use = uses[cell];
      uint32_t flags = tree.get(state, cell).flags;
      if (!use.isByThreads && !(flags & Overtaken) &&
          isOrderedAfter(op, use.work)) {
        // Whatever would race with that use also races with this one.
        Extent own = buffers[buffer].extent, old = buffers[use.buffer].extent;
        if (isAsynchronous && written.size() == 1 && own.begin <= old.begin &&
            old.end <= own.end)
          state = tree.set(state, cell, {});
        continue;
      }
      // Of the buffers that two branches make, only one exists.
      if (access.handle != buffers[buffer].handles.front() &&
          program.areRivals(buffer, use.buffer) &&
          !dominance.dominates(buffers[buffer].op, buffers[use.buffer].op) &&
          !dominance.dominates(buffers[use.buffer].op, buffers[buffer].op))
        continue;
      bool isOwn = use.buffer == buffer || isInPlace(op, access, use.buffer);
      if (!isOwn || flags & Older)
        report(op, buffer, use);
    }
  }
  return state;
}

State RaceCheck::step(Operation *op, State state) {
  if (awaitsWork(op) || isBarrier(op) || isa<gpu::TerminatorOp>(op))
    state = finish(op, state);
  if (isa<IntervalOp, LocalOp>(op) && !changesSlot(op))
    state = flag(cellsOfBuffer.lookup(op), Older, state);
  if (auto own = cellsOfWork.find(op);
      own != cellsOfWork.end() &&
      llvm::any_of(
          own->second,
          [&](unsigned cell) { return tree.get(state, cell).flags; }) &&
      !tokens.isAfter(op, op))
    state = flag(own->second, Overtaken, state);
  for (const Program::Access &access : program.getAccesses(op))
    if (access.writes)
      state = write(op, access, state);
  return flag(cellsOfAccess.lookup(op), Unfinished, state);
}

void RaceCheck::report(Operation *op, unsigned buffer, const Use &use) {
  if (!reported.insert(std::minmax(buffer, use.buffer)).second)
    return;
  Kind kind = use.isByThreads ? Kind::MissingBarrier : Kind::LiveOverlap;
  PoolOp pool = buffers[buffer].pool;
  InFlightDiagnostic error = emitKind(op->getLoc(), kind);
  error << program.describe(buffer) << " of pool @" << pool.getSymName()
        << " is used here while "
        << (use.isByThreads ? "other threads" : "asynchronous work")
        << " may still be using "
        << (use.buffer == buffer ? "an earlier instance of it"
                                 : program.describe(use.buffer));
  error.attachNote(use.access->getLoc()) << "that use is here";
  attachRemedy(error, kind);
}

LogicalResult memplan::checkRaces(const Program &program) {
  return RaceCheck(program).run();
}
