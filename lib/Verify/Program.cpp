//===- Program.cpp - One function's buffers, and who touches them ---------===//

#include "Verify/Program.h"

#include "Dialect/Diagnostics.h"
#include "Dialect/Pools.h"
#include "Verify/Effects.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace memplan;

void Extent::cover(Extent other) {
  if (begin == end)
    *this = other;
  else if (other.begin != other.end)
    *this = {std::min(begin, other.begin), std::max(end, other.end)};
}

Diagnostic &memplan::operator<<(Diagnostic &diagnostic, Extent extent) {
  return diagnostic << "[" << extent.begin << ", " << extent.end << ")";
}

std::optional<Extent> memplan::getExtent(PlaceableOpInterface op) {
  std::optional<int64_t> offset = op.getOffset();
  if (!offset || *offset < 0)
    return std::nullopt;
  std::optional<int64_t> end = (op.getRequest().size + *offset).get();
  if (!end || *end < *offset)
    return std::nullopt;
  return Extent{*offset, *end};
}

SummaryOp ModuleFacts::getSummary(Operation *function, PoolOp pool) const {
  SummaryOp own = summaries.lookup({function, pool});
  return own ? own : summaries.lookup({nullptr, pool});
}

FunctionOpInterface ModuleFacts::getCallee(Operation *op) {
  if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op))
    return tables.lookupNearestSymbolFrom<FunctionOpInterface>(
        op, launch.getKernel());
  auto call = dyn_cast<CallOpInterface>(op);
  return dyn_cast_if_present<FunctionOpInterface>(
      call ? call.resolveCallableInTable(&tables) : nullptr);
}

Program::Program(FunctionOpInterface function, ModuleFacts &module)
    : function(function), module(module), graph(function.getFunctionBody()) {
  SmallVector<Value> origins;
  for (Value argument : function.getArguments())
    if (isa<BaseMemRefType>(argument.getType()))
      origins.push_back(argument);
  SmallVector<Operation *> steps;
  for (const FlowGraph::Node &node : graph.getNodes())
    llvm::append_range(steps, node.ops);
  for (Operation *op : steps)
    if (isa<IntervalOp, LocalOp, AddressOfOp>(op))
      origins.push_back(op->getResult(0));

  Sources sources = traceAddresses(origins);
  findHandles(sources);
  addBuffers(origins);
  for (Operation *op : steps)
    if (isa<CallOpInterface>(op))
      addFrames(op);
  rankBuffers();
  spreadBuffers(sources);
  if (buffers.empty())
    return;

  for (Operation *step : steps) {
    if (isSingleStep(step))
      step->walk([&](Operation *op) { findAccesses(step, op); });
    else if (!accesses.contains(step))
      findAccesses(step, step);
  }
  findRivals();
}

/// Maps each value that may hold an address to the operands that it may have
/// it from. A value with one such operand comes after that operand's value.
Program::Sources Program::traceAddresses(ArrayRef<Value> origins) {
  Sources sources;
  for (Value origin : origins)
    sources.try_emplace(origin);
  for (size_t index = 0; index < sources.size(); ++index)
    for (OpOperand &use : sources.begin()[index].first.getUses()) {
      for (Value target : graph.getTargets(use))
        sources[target].push_back(&use);
      for (Value target : getAliasingResults(use, module))
        sources[target].push_back(&use);
    }
  return sources;
}

void Program::findHandles(const Sources &sources) {
  for (const auto &[value, uses] : sources) {
    Operation *op = value.getDefiningOp();
    bool isComputed = op && isSingleStep(op);
    if (isComputed && uses.size() == 1) {
      unsigned source = handleOf.lookup(uses.front()->get());
      handleOf[value] = source;
      continue;
    }
    handleOf[value] = handles.size();
    handles.push_back({value});
    if (isComputed)
      for (OpOperand *use : uses)
        merges[op].push_back({use, value});
  }
}

void Program::addBuffers(ArrayRef<Value> origins) {
  for (Value origin : origins) {
    unsigned handle = handleOf.lookup(origin);
    handles[handle].isOrigin = true;
    auto op = origin.getDefiningOp<PlaceableOpInterface>();
    std::optional<Extent> extent = op ? getExtent(op) : std::nullopt;
    if (extent && extent->begin != extent->end)
      buffers.push_back(
          {op, getPool(op, &module.tables), *extent, {}, {handle}});
  }
}

void Program::spreadBuffers(const Sources &sources) {
  std::vector<SmallVector<unsigned, 1>> successors(handles.size());
  for (auto [index, handle] : llvm::enumerate(handles))
    for (OpOperand *use : sources.lookup(handle.value)) {
      handle.sources.push_back(handleOf.lookup(use->get()));
      successors[handle.sources.back()].push_back(index);
    }
  unsigned reach = 0;
  for (auto [rank, buffer] : llvm::enumerate(buffers)) {
    bool isAlone = reach <= rank && buffer.ranked.reach == rank + 1 &&
                   buffer.op->getBlock() == &function.front();
    reach = std::max(reach, buffer.ranked.reach);
    handles[buffer.handles.front()].buffers.push_back(rank);
    for (size_t index = 0; !isAlone && index < buffer.handles.size(); ++index)
      for (unsigned next : successors[buffer.handles[index]]) {
        SmallVectorImpl<unsigned> &known = handles[next].buffers;
        if (!known.empty() && known.back() == rank)
          continue;
        known.push_back(rank);
        buffer.handles.push_back(next);
      }
  }
}

void Program::addFrames(Operation *call) {
  auto callee = module.callees.find(module.getCallee(call));
  if (callee == module.callees.end())
    return;
  for (auto [pool, extent] : callee->second.frames) {
    unsigned handle = handles.size();
    handles.emplace_back();
    buffers.push_back({call, pool, extent, {}, {handle}});
    accesses[call].push_back({handle, nullptr, false, true});
  }
}

void Program::rankBuffers() {
  DenseMap<Operation *, unsigned> poolNumbers;
  for (const Buffer &buffer : buffers)
    poolNumbers.try_emplace(buffer.pool, poolNumbers.size());
  using Address = std::pair<unsigned, int64_t>;
  auto getStart = [&](const Buffer &buffer) {
    return Address(poolNumbers.lookup(buffer.pool), buffer.extent.begin);
  };
  llvm::stable_sort(buffers, [&](const Buffer &lhs, const Buffer &rhs) {
    return getStart(lhs) < getStart(rhs);
  });
  SmallVector<Address> starts = llvm::map_to_vector(buffers, getStart);
  for (auto [rank, buffer] : llvm::enumerate(buffers)) {
    Address end(starts[rank].first, buffer.extent.end);
    buffer.ranked.rank = rank;
    buffer.ranked.reach = llvm::lower_bound(starts, end) - starts.begin();
  }
}

void Program::findAccesses(Operation *step, Operation *op) {
  std::optional<OperandEffects> effects;
  for (OpOperand &use : op->getOpOperands()) {
    std::optional<unsigned> handle = findHandle(use.get());
    if (!handle || handles[*handle].buffers.empty())
      continue;
    if (!effects)
      effects.emplace(op, module);
    if (auto [reads, writes] = effects->get(use); reads || writes)
      accesses[step].push_back({*handle, &use, reads, writes});
  }
}

static void sortAndDeduplicate(SmallVectorImpl<unsigned> &ranks) {
  llvm::sort(ranks);
  ranks.erase(llvm::unique(ranks), ranks.end());
}

void Program::findRivals() {
  BitVector written(buffers.size());
  for (const auto &[op, own] : accesses)
    for (const Access &access : own)
      for (unsigned buffer : handles[access.handle].buffers)
        written[buffer] = written[buffer] || access.writes;

  // The buffers that meet in the results of one op or the arguments of a block.
  DenseMap<const void *, SmallVector<unsigned>> joins;
  for (const Handle &handle : handles)
    for (unsigned buffer : handle.buffers) {
      if (!written[buffer] || &handle == &handles[buffers[buffer].handles[0]])
        continue;
      const void *op = handle.value.getDefiningOp();
      joins[op ? op : cast<BlockArgument>(handle.value).getOwner()].push_back(
          buffer);
    }
  for (auto &[join, met] : joins) {
    sortAndDeduplicate(met);
    for (auto [index, one] : llvm::enumerate(met))
      for (unsigned other : llvm::drop_begin(met, index + 1)) {
        if (other >= buffers[one].ranked.reach)
          break;
        buffers[one].rivals.push_back(other);
        buffers[other].rivals.push_back(one);
      }
  }
  for (Buffer &buffer : buffers)
    sortAndDeduplicate(buffer.rivals);
}

std::optional<unsigned> Program::findHandle(Value value) const {
  auto found = handleOf.find(value);
  return found == handleOf.end() ? std::nullopt : std::optional(found->second);
}

SmallVector<Value, 1> Program::getOrigins(Value value) const {
  llvm::SmallSetVector<unsigned, 4> reached;
  if (std::optional<unsigned> handle = findHandle(value))
    reached.insert(*handle);
  SmallVector<Value, 1> origins;
  for (size_t index = 0; index < reached.size(); ++index) {
    const Handle &handle = handles[reached[index]];
    reached.insert_range(handle.sources);
    if (handle.isOrigin)
      origins.push_back(handle.value);
  }
  return origins;
}

ArrayRef<FlowGraph::Binding> Program::getMerges(Operation *op) const {
  auto found = merges.find(op);
  return found == merges.end() ? ArrayRef<FlowGraph::Binding>() : found->second;
}

ArrayRef<Program::Access> Program::getAccesses(Operation *op) const {
  auto found = accesses.find(op);
  return found == accesses.end() ? ArrayRef<Access>() : found->second;
}

std::string Program::describe(unsigned rank) const {
  const Buffer &buffer = buffers[rank];
  std::string name =
      isa<CallOpInterface>(buffer.op)
          ? "the frame of @" + module.getCallee(buffer.op).getName().str()
          : describeBuffer(buffer.op);
  return llvm::formatv("{0} at [{1}, {2})", name, buffer.extent.begin,
                       buffer.extent.end);
}
