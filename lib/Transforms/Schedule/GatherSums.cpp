//===- GatherSums.cpp - Keep each sum's steps together --------------------===//

#include "Analysis/Linalg/Fusion.h"
#include "Transforms/Schedule/Schedule.h"
#include "Transforms/Utils/StepOrder.h"

#include <numeric>

using namespace mlir;
using namespace memplan;

/// The reduction whose results the step at `position` maps, if only other such
/// maps, and fills, lie between.
static std::optional<int> findSum(BlockSteps &blockSteps, int position) {
  for (int reader = position, at = position - 1; at >= 0; --at) {
    const Step &step = blockSteps[at];
    if (!step.nest || !blockSteps[reader].nest->isElementwise())
      break;
    if (step.isFill())
      continue;
    if (!blockSteps[reader].effects.find(
            &blockSteps.getBuffers().get(step.nest->outputs.front().value)))
      break;
    if (!step.nest->isElementwise())
      return at;
    reader = at;
  }
  return std::nullopt;
}

bool schedule::gatherSums(BlockSteps &blockSteps) {
  Precedence precedence(blockSteps);
  // Each step goes before the one at its place, and the starts of sums last.
  std::vector<std::pair<int, int>> places;
  places.reserve(blockSteps.size());
  for (int position = 0; position < blockSteps.size(); ++position)
    places.emplace_back(position, 2);
  for (int position = 0; position + 1 < blockSteps.size(); ++position) {
    std::optional<int> sum;
    if (blockSteps[position].isFill() && blockSteps[position + 1].nest)
      sum = findSum(blockSteps, position + 1);
    if (sum && llvm::all_of(precedence.before[position],
                            [&](int other) { return other < *sum - 1; }))
      places[position] = {*sum - 1, 0};
  }
  for (int position = 0; position < blockSteps.size(); ++position) {
    const Step &step = blockSteps[position];
    if (!step.nest || !llvm::is_contained(step.nest->isReduction, true))
      continue;
    std::optional<int> init = findInit(blockSteps, position);
    if (init && blockSteps[*init].nest &&
        blockSteps[*init].nest->isElementwise() &&
        llvm::all_of(precedence.after[*init],
                     [&](int other) { return other >= position; }))
      places[*init] = {position, 1};
  }
  Order order(blockSteps.size());
  std::iota(order.begin(), order.end(), 0);
  llvm::stable_sort(
      order, [&](int lhs, int rhs) { return places[lhs] < places[rhs]; });
  if (llvm::is_sorted(order))
    return false;
  applyOrder(blockSteps, order);
  return true;
}
