//===- Recompute.cpp - Values that are computed again ---------------------===//
//
// A temporary is a *value* if a few pure ops make it, such as a fill and a sum,
// before anything else uses it. Those ops are then one node, which may run at
// any time at which its inputs are as they were. Sequence.h chooses when.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Schedule/Costs.h"
#include "Transforms/Shrink/Sequence.h"
#include "Transforms/Shrink/Techniques.h"
#include "Transforms/Utils/ViewBuilder.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::shrink;

/// The share of a block's time that `free` may add.
static constexpr double kFreeRecomputeTime = 0.03;
/// In a block of fewer steps, all lives are short, and none is left to tiles.
static constexpr int kLeastTiledSteps = 96;

namespace {
class ValueGraph {
public:
  ValueGraph(BlockSteps &blockSteps, bool repeatsSums);

  void apply(ArrayRef<int> runs);

  std::vector<Node> nodes;

private:
  bool isValue(const Buffer &buffer) const;
  void addNode(int position, Buffer *value);

  BlockSteps &blockSteps;
  bool repeatsSums;
  /// For each step, the value that it helps to make.
  std::vector<Buffer *> made;
  /// How many steps before each one make none.
  std::vector<int> fixedBefore;
  /// The node in which each temporary is born.
  DenseMap<const Buffer *, int> births;
  /// For each node, its last step.
  std::vector<int> positions;
};
} // namespace

bool ValueGraph::isValue(const Buffer &buffer) const {
  if (!buffer.isTemporary() || buffer.writes.empty())
    return false;
  int last = *buffer.writes.rbegin();
  if (last == buffer.getLast() ||
      !std::equal(buffer.writes.begin(), buffer.writes.end(),
                  buffer.uses.begin()))
    return false;
  return llvm::all_of(buffer.writes, [&](int position) {
    const Step &step = blockSteps[position];
    return step.nest && step.nest->isPure() &&
           (repeatsSums || step.nest->getWork().multiplyAdds == 0) &&
           llvm::all_of(step.effects, [&](const BufferEffect &effect) {
             return effect.buffer == &buffer ||
                    !effect.buffer->isWrittenIn(position, last);
           });
  });
}

void ValueGraph::addNode(int position, Buffer *value) {
  Node node{.isRepeatable = value != nullptr};
  SmallVector<int> steps = {position};
  if (value) {
    steps.assign(value->writes.begin(), value->writes.end());
    // Its views and sizes may be defined anywhere before it.
    node.earliest = fixedBefore[position];
  }
  for (int each : steps) {
    const Step &step = blockSteps[each];
    if (step.nest) {
      node.time += schedule::estimateCycles(*step.nest);
      node.multiplyAdds += step.nest->getWork().multiplyAdds;
    }
    for (const BufferEffect &effect : step.effects) {
      const Buffer &buffer = *effect.buffer;
      if (auto next = buffer.writes.upper_bound(position);
          value && next != buffer.writes.end())
        node.latest = std::min(node.latest, fixedBefore[*next]);
      if (!buffer.isTemporary())
        continue;
      auto [birth, isNew] = births.try_emplace(&buffer, nodes.size());
      if (isNew)
        node.bytes += buffer.bytes;
      else if (birth->second != std::ssize(nodes))
        node.inputs.push_back(birth->second);
    }
  }
  nodes.push_back(std::move(node));
  positions.push_back(position);
}

ValueGraph::ValueGraph(BlockSteps &blockSteps, bool repeatsSums)
    : blockSteps(blockSteps), repeatsSums(repeatsSums), made(blockSteps.size()),
      fixedBefore(blockSteps.size() + 1) {
  for (Buffer &buffer : blockSteps.getBuffers().getAll())
    if (isValue(buffer))
      for (int position : buffer.writes)
        made[position] = &buffer;
  for (int position = 0; position < blockSteps.size(); ++position)
    fixedBefore[position + 1] = fixedBefore[position] + !made[position];
  for (int position = 0; position < blockSteps.size(); ++position)
    if (!made[position] || position == *made[position]->writes.rbegin())
      addNode(position, made[position]);
}

void ValueGraph::apply(ArrayRef<int> runs) {
  struct Instance {
    Buffer *value;
    SmallVector<Operation *> users;
  };
  std::vector<Instance> instances;
  DenseMap<const Buffer *, size_t> latest;
  auto noteUses = [&](int position, Operation *op) {
    for (const BufferEffect &effect : blockSteps[position].effects)
      if (auto found = latest.find(effect.buffer); found != latest.end())
        instances[found->second].users.push_back(op);
  };
  const int *nextFixed = runs.begin();
  for (const int &run : runs) {
    Buffer *value = made[positions[run]];
    if (!value) {
      noteUses(positions[run], blockSteps[positions[run]].op);
      continue;
    }
    // Something that runs once reads every value in the end.
    while (nextFixed < &run || nodes[*nextFixed].isRepeatable)
      ++nextFixed;
    OpBuilder builder(blockSteps[positions[*nextFixed]].op);
    latest[value] = instances.size();
    instances.push_back({value});
    for (int position : value->writes)
      noteUses(position, builder.clone(*blockSteps[position].op));
  }
  for (auto &[value, users] : instances)
    renewInterval(value->getPlainInterval(), users);
  for (int position = 0; position < blockSteps.size(); ++position)
    if (made[position])
      blockSteps[position].op->erase();
}

/// The bytes that are live at the peak, and unused for `steps` steps around it.
static int64_t countIdleBytes(BlockSteps &blockSteps, int steps) {
  const LiveBytes &live = blockSteps.getLiveBytes();
  int peak = *llvm::partition_point(llvm::seq(blockSteps.size()), [&](int it) {
    return live.getPeak(0, it + 1) < live.getPeak();
  });
  int64_t bytes = 0;
  for (const Buffer &buffer : blockSteps.getBuffers().getAll())
    if (auto next = buffer.uses.lower_bound(peak);
        next != buffer.uses.end() && next != buffer.uses.begin() &&
        *next != peak && *next - *std::prev(next) > steps)
      bytes += buffer.bytes;
  return bytes;
}

bool shrink::recomputeValues(BlockSteps &blockSteps, const Tradeoff &tradeoff) {
  int64_t peak = blockSteps.getLiveBytes().getPeak();
  bool isFree = tradeoff.extraWork == 0;
  bool tilesFollow =
      tradeoff.tilesFollow && blockSteps.size() >= kLeastTiledSteps;
  // Only a value that waits long, as for a backward pass, is worth a search.
  if (peak <= tradeoff.goal ||
      countIdleBytes(blockSteps,
                     isFree || tilesFollow ? kLeastTiledSteps / 2 : 0) <=
          peak / (isFree ? 4 : 16))
    return false;
  ValueGraph graph(blockSteps, /*repeatsSums=*/!isFree);
  SequenceAim aim{.goal = tradeoff.goal, .tilesFollow = tilesFollow};
  for (const Node &node : graph.nodes) {
    aim.time +=
        node.time * (isFree ? kFreeRecomputeTime : 2 * tradeoff.extraWork);
    aim.multiplyAdds += node.multiplyAdds * tradeoff.extraWork;
  }
  // Sums of large numbers are not exact.
  aim.multiplyAdds += 0.5;
  std::vector<Sequence> found = findSequences(graph.nodes, aim);
  if (found.size() == 1 || llvm::equal(found.back().runs, found.front().runs))
    return false;
  if (auto function =
          dyn_cast<func::FuncOp>(blockSteps.getBlock().getParentOp());
      function && !isFree) {
    SmallVector<int64_t> curve;
    for (const Sequence &point : found)
      curve.append({point.peak,
                    std::llround(std::clamp(point.multiplyAdds, 0.0, 9e18))});
    kCurveAttr.set(function,
                   DenseI64ArrayAttr::get(function.getContext(), curve));
  }
  graph.apply(found.back().runs);
  return true;
}
