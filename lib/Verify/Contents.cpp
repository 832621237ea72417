//===- Contents.cpp - No read sees another buffer's bytes -----------------===//
//
// Follows every path forward. A write marks its buffer as holding data, and
// every other buffer that holds data in the same bytes as overwritten. That is
// harmless until such a buffer is read, so no lifetime is ever computed.
//
// The state has a cell for each pair of a buffer and a handle that may be it,
// and control flow copies cells as it binds values. So a loop's argument can
// hold the last trip's buffer while the same op makes the next one.
//
//===----------------------------------------------------------------------===//

#include "Verify/Checks.h"

#include "Dialect/Pools.h"
#include "Verify/Effects.h"
#include "Verify/InPlace.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace memplan;

namespace {
class ContentsCheck {
public:
  explicit ContentsCheck(const Program &program);

  LogicalResult run() {
    program.getGraph().propagate(
        tree, [&](Operation *op, State state) { return step(op, state); },
        [&](ArrayRef<FlowGraph::Binding> bindings, State state) {
          return bind(bindings, state);
        });
    return success(reported.empty());
  }

private:
  enum Flag : uint32_t {
    /// The merge is this buffer. A buffer's own handle always is.
    Bound = 1,
    Holding = 2,
    Overwritten = 4,
    /// The buffer's op has run again, so this is an earlier instance.
    Older = 8,
    /// A rival has been made since, so both exist.
    Rivalled = 16,
  };
  using Access = Program::Access;
  using Cell = StateTree::Cell;

  /// What a cell stands for.
  struct Pair {
    unsigned buffer, handle;
  };
  struct Write {
    Operation *op;
    unsigned buffer;
  };

  std::vector<RankedRange> layOutCells();
  void findEvents();
  unsigned getCell(unsigned buffer, unsigned handle) const;
  bool isOwn(unsigned cell) const {
    return firstCells[pairs[cell].buffer] == cell;
  }
  bool isBound(State state, unsigned cell) const {
    return isOwn(cell) || tree.get(state, cell).flags & Bound;
  }
  State addFlag(State state, unsigned cell, Flag flag);
  bool mayDiffer(State state, unsigned one, unsigned other) const;

  State step(Operation *op, State state);
  State bind(ArrayRef<FlowGraph::Binding> bindings, State state);
  State age(unsigned buffer, State state);
  State perform(Operation *op, ArrayRef<Access> accesses, State state);
  State hold(const Access &access, State state);
  State overwrite(Operation *op, unsigned handle, State state);
  State read(Operation *op, unsigned handle, State state);
  void report(Operation *reader, unsigned victim, Write write);

  const Program &program;
  ArrayRef<Program::Buffer> buffers = program.getBuffers();
  std::vector<Pair> pairs;
  std::vector<unsigned> firstCells;
  DenseMap<std::pair<unsigned, unsigned>, unsigned> mergeCells;
  StateTree tree;
  Views views;
  /// The buffers that each op starts anew, and the pinned ones that it ends.
  DenseMap<Operation *, SmallVector<unsigned, 1>> starts, ends;
  /// The causes of overwritten cells, counted from one.
  std::vector<Write> writes;
  DenseSet<std::pair<unsigned, unsigned>> reported;
};
} // namespace

ContentsCheck::ContentsCheck(const Program &program)
    : program(program), tree(layOutCells(), Holding, Overwritten) {
  findEvents();
}

std::vector<RankedRange> ContentsCheck::layOutCells() {
  std::vector<RankedRange> ranges;
  for (const Program::Buffer &buffer : buffers) {
    firstCells.push_back(pairs.size());
    for (unsigned handle : buffer.handles) {
      if (handle != buffer.handles.front())
        mergeCells[{buffer.ranked.rank, handle}] = pairs.size();
      pairs.push_back({buffer.ranked.rank, handle});
      ranges.push_back(buffer.ranked);
    }
  }
  firstCells.push_back(pairs.size());
  return ranges;
}

unsigned ContentsCheck::getCell(unsigned buffer, unsigned handle) const {
  return buffers[buffer].handles.front() == handle
             ? firstCells[buffer]
             : mergeCells.lookup({buffer, handle});
}

/// The outermost op around `op` whose iterations interleave, or else `op`. The
/// threads of a launch do not count for shared memory, which barriers order.
static Operation *getOutermostUnordered(Operation *op, PoolOp pool) {
  Operation *outermost = op;
  for (; !isa<FunctionOpInterface>(op); op = op->getParentOp()) {
    if (isa<gpu::LaunchOp>(op) && isSharedSpace(pool.getSpaceAttr()))
      break;
    if (isUnordered(op))
      outermost = op;
  }
  return outermost;
}

static bool isPinned(Operation *op) {
  auto local = dyn_cast<LocalOp>(op);
  return local && local.getPinned();
}

void ContentsCheck::findEvents() {
  for (auto [rank, buffer] : llvm::enumerate(buffers)) {
    // Iterations that interleave keep their buffers for the whole loop.
    starts[getOutermostUnordered(buffer.op, buffer.pool)].push_back(rank);
    if (isPinned(buffer.op))
      ends[buffer.op->getParentOfType<ScopeOp>().getBody()->getTerminator()]
          .push_back(rank);
  }
}

State ContentsCheck::addFlag(State state, unsigned cell, Flag flag) {
  Cell value = tree.get(state, cell);
  return tree.set(state, cell, {value.flags | flag, value.cause});
}

/// Whether two cells that overlap may stand for two buffers that both exist.
bool ContentsCheck::mayDiffer(State state, unsigned one, unsigned other) const {
  if (pairs[one].handle == pairs[other].handle)
    return false;
  uint32_t flags = tree.get(state, one).flags | tree.get(state, other).flags;
  if (pairs[one].buffer == pairs[other].buffer)
    return flags & Older;
  return flags & Rivalled ||
         !program.areRivals(pairs[one].buffer, pairs[other].buffer);
}

State ContentsCheck::bind(ArrayRef<FlowGraph::Binding> bindings, State state) {
  llvm::SmallMapVector<unsigned, Cell, 4> bound;
  for (auto [use, value] : bindings) {
    std::optional<unsigned> to = program.findHandle(value);
    if (!to)
      continue;
    for (unsigned buffer : program.getHandles()[*to].buffers)
      bound.try_emplace(getCell(buffer, *to));
    std::optional<unsigned> from = program.findHandle(use->get());
    if (!from)
      continue;
    for (unsigned buffer : program.getHandles()[*from].buffers) {
      unsigned source = getCell(buffer, *from);
      if (!isBound(state, source))
        continue;
      Cell old = tree.get(state, source), &cell = bound[getCell(buffer, *to)];
      cell = {cell.flags | old.flags | Bound, std::max(cell.cause, old.cause)};
    }
  }
  for (auto [cell, value] : bound)
    state = tree.set(state, cell, value);
  return state;
}

/// Marks what exists when `buffer`'s op makes a new instance.
State ContentsCheck::age(unsigned buffer, State state) {
  SmallVector<std::optional<unsigned>> avoided;
  if (auto interval = dyn_cast<IntervalOp>(buffers[buffer].op))
    for (Value value : interval.getAvoiding())
      avoided.push_back(program.findHandle(value));
  for (unsigned cell :
       llvm::seq(firstCells[buffer] + 1, firstCells[buffer + 1]))
    if (isBound(state, cell) &&
        !llvm::is_contained(avoided, pairs[cell].handle))
      state = addFlag(state, cell, Older);
  for (unsigned rival : buffers[buffer].rivals)
    for (unsigned cell : llvm::seq(firstCells[rival], firstCells[rival + 1]))
      if (isBound(state, cell))
        state = addFlag(state, cell, Rivalled);
  return state;
}

State ContentsCheck::hold(const Access &access, State state) {
  for (unsigned buffer : program.getHandles()[access.handle].buffers) {
    unsigned written = getCell(buffer, access.handle);
    Operation *op = buffers[buffer].op;
    if (!isBound(state, written))
      continue;
    if (Cell cell = tree.get(state, written);
        cell.flags & Overwritten && access.use && !isPinned(op) &&
        access.use->get().getDefiningOp() == op && overwritesAll(*access.use) &&
        !isUnordered(getOutermostUnordered(
            access.use->getOwner()->getParentOp(), buffers[buffer].pool)))
      state = tree.set(state, written, {cell.flags & ~Overwritten});
    for (unsigned cell : llvm::seq(firstCells[buffer], firstCells[buffer + 1]))
      if (isBound(state, cell))
        state = addFlag(state, cell, Holding);
  }
  return state;
}

State ContentsCheck::overwrite(Operation *op, unsigned handle, State state) {
  for (unsigned buffer : program.getHandles()[handle].buffers) {
    unsigned written = getCell(buffer, handle);
    if (!isBound(state, written))
      continue;
    for (unsigned victim : tree.find(state, buffers[buffer].ranked)) {
      if (!mayDiffer(state, written, victim))
        continue;
      writes.push_back({op, buffer});
      state = tree.set(state, victim,
                       {tree.get(state, victim).flags | Overwritten,
                        static_cast<uint32_t>(writes.size())});
    }
  }
  return state;
}

State ContentsCheck::read(Operation *op, unsigned handle, State state) {
  for (unsigned buffer : program.getHandles()[handle].buffers) {
    unsigned cell = getCell(buffer, handle);
    Cell value = tree.get(state, cell);
    if (!(value.flags & Overwritten))
      continue;
    report(op, buffer, writes[value.cause - 1]);
    // Go on as if that were mended, to find the next fault.
    state = tree.set(state, cell, {value.flags & ~Overwritten});
  }
  return state;
}

/// An op's writes may come before its reads, except where it works in place.
State ContentsCheck::perform(Operation *op, ArrayRef<Access> accesses,
                             State state) {
  llvm::SmallBitVector replacing(accesses.size()), replaced(accesses.size());
  for (auto [target, write] : llvm::enumerate(accesses)) {
    if (!write.writes)
      continue;
    state = hold(write, state);
    for (auto [source, old] : llvm::enumerate(accesses))
      if (write.use && old.use && source != target &&
          replacesInPlace(*write.use, *old.use, views))
        replacing[target] = replaced[source] = true;
  }
  for (auto [index, access] : llvm::enumerate(accesses))
    if (access.writes && !replacing[index] && !replaced[index])
      state = overwrite(op, access.handle, state);
  for (unsigned index : replaced.set_bits())
    state = read(op, accesses[index].handle, state);
  for (unsigned index : replacing.set_bits())
    state = overwrite(op, accesses[index].handle, state);
  for (auto [index, access] : llvm::enumerate(accesses))
    if (access.reads && !replaced[index])
      state = read(op, access.handle, state);
  return state;
}

State ContentsCheck::step(Operation *op, State state) {
  if (auto found = starts.find(op); found != starts.end())
    for (unsigned buffer : found->second)
      state = tree.set(state, firstCells[buffer], {});
  if (isa<IntervalOp, LocalOp>(op)) {
    unsigned handle = *program.findHandle(op->getResult(0));
    for (unsigned buffer : program.getHandles()[handle].buffers)
      state = age(buffer, state);
    if (isPinned(op))
      state = perform(op, Access{handle, nullptr, false, true}, state);
  }
  if (auto found = ends.find(op); found != ends.end())
    for (unsigned buffer : found->second)
      state = read(op, buffers[buffer].handles.front(), state);
  state = perform(op, program.getAccesses(op), state);
  return bind(program.getMerges(op), state);
}

void ContentsCheck::report(Operation *reader, unsigned victim, Write write) {
  if (!reported.insert(std::minmax(victim, write.buffer)).second)
    return;
  PoolOp pool = buffers[victim].pool;
  InFlightDiagnostic error = emitKind(reader->getLoc(), Kind::LiveOverlap);
  error << program.describe(victim) << " of pool @" << pool.getSymName()
        << " is still needed here, after ";
  if (victim == write.buffer)
    error << "another instance of it has overwritten it";
  else
    error << program.describe(write.buffer) << " has overwritten it";
  error.attachNote(buffers[victim].op->getLoc()) << "the buffer is placed here";
  error.attachNote(write.op->getLoc()) << "it is overwritten here";
  attachRemedy(error, Kind::LiveOverlap);
}

LogicalResult memplan::checkContents(const Program &program) {
  return ContentsCheck(program).run();
}
