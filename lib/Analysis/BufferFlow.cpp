//===- BufferFlow.cpp - Where a buffer's address goes ---------------------===//

#include "Analysis/BufferFlow.h"

#include "Analysis/Uses.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace memplan;

static BufferFlow::Node classifyUses(Value value, const Calls &calls) {
  BufferFlow::Node node{.isOrigin = !isOnlyForwarded(value)};
  for (OpOperand &use : value.getUses()) {
    UseEffects effects = classifyUse(use, calls);
    for (Value target : effects.targets)
      node.edges.push_back({&use, target});
    if (effects.accesses)
      node.accesses.push_back(&use);
    if (effects.frees)
      node.frees.push_back(&use);
    if (effects.returns)
      node.returnedBy = use.getOwner();
    if (!effects.escape.empty())
      node.escape = Escape{use.getOwner(), effects.escape,
                           value.getType().isIntOrIndex()};
  }
  return node;
}

BufferFlow::BufferFlow(FunctionOpInterface function, const Calls &calls) {
  auto addBuffers = [&](ValueRange values) {
    for (Value value : values)
      if (isa<BaseMemRefType>(value.getType()))
        nodes.try_emplace(value);
  };
  function->walk<WalkOrder::PreOrder>([&](Block *block) {
    addBuffers(block->getArguments());
    for (Operation &op : *block)
      addBuffers(op.getResults());
  });

  // An edge may add a node that is not a memref, such as a descriptor's field.
  for (size_t index = 0; index < nodes.size(); ++index) {
    Node node = classifyUses(nodes.begin()[index].first, calls);
    for (const Edge &edge : node.edges)
      nodes.try_emplace(edge.target);
    nodes.begin()[index].second = std::move(node);
  }

  SmallVector<Value> escapes, returns, accesses;
  for (auto &[value, node] : nodes) {
    for (const Edge &edge : node.edges)
      nodes.find(edge.target)->second.sources.push_back(value);
    if (node.escape)
      escapes.push_back(value);
    if (node.returnedBy)
      returns.push_back(value);
    if (!node.accesses.empty())
      accesses.push_back(value);
  }
  std::stable_partition(escapes.begin(), escapes.end(), [&](Value value) {
    return !getNode(value).escape->isField;
  });
  escaping = findFirstReached(escapes);
  returned = findFirstReached(returns);
  accessed = findFirstReached(accesses);
}

const BufferFlow::Node &BufferFlow::getNode(Value value) const {
  return nodes.find(value)->second;
}

SmallVector<Value> BufferFlow::getAliases(Value buffer) const {
  llvm::SmallSetVector<Value, 8> aliases;
  aliases.insert(buffer);
  for (size_t index = 0; index < aliases.size(); ++index)
    for (const Edge &edge : getNode(aliases[index]).edges)
      aliases.insert(edge.target);
  return aliases.takeVector();
}

SmallVector<Value> BufferFlow::getOrigins(Value value) const {
  llvm::SmallSetVector<Value, 8> sources;
  sources.insert(value);
  for (size_t index = 0; index < sources.size(); ++index)
    sources.insert_range(getNode(sources[index]).sources);
  return llvm::filter_to_vector(
      sources, [&](Value source) { return getNode(source).isOrigin; });
}

DenseMap<Value, Value>
BufferFlow::findFirstReached(ArrayRef<Value> targets) const {
  DenseMap<Value, Value> reached;
  for (Value target : targets) {
    SmallVector<Value> pending = {target};
    while (!pending.empty()) {
      Value value = pending.pop_back_val();
      if (reached.try_emplace(value, target).second)
        llvm::append_range(pending, getNode(value).sources);
    }
  }
  return reached;
}

DenseSet<Value> BufferFlow::findReachedFrom(ArrayRef<Value> buffers) const {
  DenseSet<Value> reached;
  SmallVector<Value> pending(buffers);
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    if (reached.insert(value).second)
      for (const Edge &edge : getNode(value).edges)
        pending.push_back(edge.target);
  }
  return reached;
}

std::optional<Escape> BufferFlow::getEscape(Value buffer) const {
  Value alias = escaping.lookup(buffer);
  return alias ? getNode(alias).escape : std::nullopt;
}
