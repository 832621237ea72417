//===- KeysFirst.cpp - An order in which attention can stream -------------===//
//
// Every query needs all keys and values, so they end one stream, and the
// queries start the next. Front ends make all three side by side, from one
// normalised input, which is cheaper to compute again than to keep:
//
//   norm, Q, K, V, scores ...    ->    norm, V, K  |  norm, Q, scores ...
//
//===----------------------------------------------------------------------===//

#include "Transforms/Schedule/Schedule.h"
#include "Transforms/Utils/StepOrder.h"
#include "Transforms/Utils/ViewBuilder.h"

using namespace mlir;
using namespace memplan;

namespace {
/// A product of two temporaries, one of whose matrices is by far the largest.
struct LargeProduct {
  /// The factor that every row of the output needs: keys, or values.
  const Buffer *held;
  /// Whether its long side is the output's, and not the sum's.
  bool makesScores;
};

class KeyOrder {
public:
  explicit KeyOrder(BlockSteps &blockSteps)
      : blockSteps(blockSteps), precedence(blockSteps),
        stages(blockSteps.size(), -1), isSideInput(blockSteps.size()),
        isSearched(blockSteps.size()) {}

  void findSideInputs(int64_t bytes);

  void visit(int position);
  void repeatSharedValues();

  BlockSteps &blockSteps;
  Precedence precedence;
  Order order;

private:
  void visitSideInputs(int position);

  /// For each step, how many attentions have their keys by then.
  std::vector<int> stages;
  std::vector<bool> isSideInput, isSearched;
  int stage = 0;
  int64_t keyBytes = kMaxBytes;
};
} // namespace

static std::optional<LargeProduct> matchLargeProduct(BlockSteps &blockSteps,
                                                     int position) {
  constexpr double kRatio = 2, kLeastElements = 1 << 16;
  const std::optional<Nest> &nest = blockSteps[position].nest;
  if (!nest || nest->getWork().multiplyAdds == 0)
    return std::nullopt;
  SmallVector<const NestOperand *> factors;
  for (const NestOperand &input : nest->inputs)
    if (input.getType() &&
        blockSteps.getBuffers().get(input.value).isTemporary())
      factors.push_back(&input);
  const NestOperand &output = nest->outputs.front();
  std::optional<Subscript> address = nest->getAddress(output);
  if (factors.size() < 2 || !address || address->getLoops().empty())
    return std::nullopt;
  auto count = [&](const NestOperand *it) { return nest->countElements(*it); };
  llvm::stable_sort(
      factors, [&](auto *lhs, auto *rhs) { return count(lhs) > count(rhs); });
  auto getBuffer = [&](const NestOperand *it) {
    return &blockSteps.getBuffers().get(it->value);
  };
  unsigned columns = address->getLoops().back();
  auto givesColumns = [&](const NestOperand *factor) {
    return factor->variesWith(columns);
  };
  if (count(factors[0]) >= std::max(kRatio * count(&output), kLeastElements)) {
    if (!givesColumns(factors[0]))
      return LargeProduct{getBuffer(factors[1]), false};
    // There are only a few queries.
    return LargeProduct{getBuffer(factors[0]),
                        count(&output) > count(factors[1])};
  }
  auto *keys = llvm::find_if(factors, givesColumns);
  if (keys == factors.end() ||
      count(&output) < std::max(kRatio * count(factors[0]), kLeastElements))
    return std::nullopt;
  return LargeProduct{getBuffer(*keys), true};
}

/// Marks the steps that make values of less than `bytes` from others of their
/// kind: positions, rotations and masks. They would cut a stream in two.
void KeyOrder::findSideInputs(int64_t bytes) {
  for (int position = 0; position < blockSteps.size(); ++position)
    isSideInput[position] = llvm::all_of(
        blockSteps[position].effects, [&](const BufferEffect &effect) {
          const Buffer &buffer = *effect.buffer;
          if (!buffer.isTemporary())
            return !effect.writes;
          // The start of a sum is only as small as the sum's other operands.
          auto isSmall = [&](int writer) {
            return writer < position ? bool(isSideInput[writer])
                                     : llvm::all_of(
                                           blockSteps[writer].effects,
                                           [&](const BufferEffect &other) {
                                             return other.buffer->bytes < bytes;
                                           });
          };
          return llvm::all_of(buffer.writes, isSmall);
        });
}

/// Visits those that the step at `position` depends on.
void KeyOrder::visitSideInputs(int position) {
  for (SmallVector<int> open = {position}; !open.empty();)
    for (int other : precedence.before[open.pop_back_val()]) {
      if (stages[other] >= 0 || isSearched[other])
        continue;
      isSearched[other] = true;
      if (isSideInput[other])
        visit(other);
      else if (!matchLargeProduct(blockSteps, other) ||
               matchLargeProduct(blockSteps, other)->makesScores)
        open.push_back(other);
    }
}

/// Runs each step as late as its users allow.
void KeyOrder::visit(int position) {
  if (stages[position] >= 0)
    return;
  std::optional<LargeProduct> product = matchLargeProduct(blockSteps, position);
  SmallVector<int, 4> earlier = precedence.before[position];
  llvm::sort(earlier);
  if (product && !product->makesScores)
    visitSideInputs(position);
  for (int other : earlier)
    if (product && product->held->writes.contains(other))
      visit(other);
  if (product && product->makesScores) {
    ++stage;
    keyBytes = std::min(keyBytes, product->held->bytes);
  }
  // The op that starts a sum stays next to it.
  std::stable_partition(earlier.begin(), earlier.end(), [&](int other) {
    const Step &step = blockSteps[other];
    return !step.nest || !step.nest->isElementwise() ||
           llvm::none_of(
               blockSteps[position].effects, [&](const BufferEffect &effect) {
                 return effect.writes && effect.buffer->getFirst() == other;
               });
  });
  for (int other : earlier)
    visit(other);
  stages[position] = stage;
  order.push_back(position);
}

/// Makes a value again for the queries, if its large inputs live on anyway.
void KeyOrder::repeatSharedValues() {
  std::vector<int> ranks(order.size());
  for (auto [rank, position] : llvm::enumerate(order))
    ranks[position] = rank;
  for (int position = 0; position < blockSteps.size(); ++position) {
    Buffer *value = blockSteps.getProducedValue(position);
    if (!value || value->bytes < keyBytes)
      continue;
    SmallVector<int> late;
    for (int reader : llvm::drop_begin(value->uses))
      if (stages[reader] > stages[position])
        late.push_back(reader);
    if (late.empty() || late.size() + 1 == value->uses.size())
      continue;
    llvm::sort(late, [&](int lhs, int rhs) { return ranks[lhs] < ranks[rhs]; });
    int64_t kept = 0;
    bool mayChange = false;
    for (const BufferEffect &effect : blockSteps[position].effects) {
      if (effect.buffer == value)
        continue;
      auto isLater = [&](int other) {
        return ranks[other] >= ranks[late.front()];
      };
      kept +=
          llvm::any_of(effect.buffer->uses, isLater) ? 0 : effect.buffer->bytes;
      mayChange |= llvm::any_of(effect.buffer->writes, [&](int other) {
        return ranks[other] > ranks[position] && !isLater(other);
      });
    }
    if (mayChange || 4 * kept > value->bytes)
      continue;
    SmallVector<Operation *> users = {
        OpBuilder(blockSteps[late.front()].op).clone(*blockSteps[position].op)};
    for (int reader : late)
      users.push_back(blockSteps[reader].op);
    renewInterval(value->getPlainInterval(), users);
  }
}

bool schedule::putKeysFirst(BlockSteps &blockSteps) {
  int64_t keyBytes = 0;
  for (int position = 0; position < blockSteps.size(); ++position)
    if (auto product = matchLargeProduct(blockSteps, position);
        product && product->makesScores)
      keyBytes = std::max(keyBytes, product->held->bytes);
  if (keyBytes == 0)
    return false;
  KeyOrder search(blockSteps);
  search.findSideInputs(keyBytes / 2);
  for (int position = 0; position < blockSteps.size(); ++position)
    if (search.precedence.after[position].empty() ||
        blockSteps[position].effects.isBarrier)
      search.visit(position);
  applyOrder(blockSteps, search.order);
  search.repeatSharedValues();
  return true;
}
