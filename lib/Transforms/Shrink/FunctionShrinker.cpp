//===- FunctionShrinker.cpp - Tries techniques on a function --------------===//

#include "Transforms/Shrink/FunctionShrinker.h"

#include "Analysis/Lifetimes.h"
#include "Dialect/Runs.h"
#include "Transforms/Utils/ViewBuilder.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::shrink;

bool FunctionShrinker::canShrink(func::FuncOp function) {
  CheckedInt bytes = 0;
  WalkResult result = function.walk([&](IntervalOp interval) {
    bytes += interval.getRequest().size;
    return interval.getOffsetAttr() || interval.getOver()
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  // Sizes that may overflow are left for assignment to report.
  return !result.wasInterrupted() && !(bytes * 64).overflowed();
}

FunctionShrinker::FunctionShrinker(func::FuncOp function, const Calls &calls,
                                   SymbolTableCollection &symbols,
                                   bool allowsOverlays)
    : function(function), calls(&calls), symbols(symbols),
      allowsOverlays(allowsOverlays) {
  original = current = measure();
  lowest = original.apart;
}

void FunctionShrinker::restart(const Calls &newCalls) {
  stepsByBlock.clear();
  calls = &newCalls;
}

BlockSteps &FunctionShrinker::getSteps(Block *block) {
  std::unique_ptr<BlockSteps> &blockSteps = stepsByBlock[block];
  if (!blockSteps)
    blockSteps =
        std::make_unique<BlockSteps>(*block, *calls, symbols, allowsOverlays);
  return *blockSteps;
}

/// Inner blocks first.
static SmallVector<Block *> collectBlocks(func::FuncOp function,
                                          bool needsIntervals) {
  SmallVector<Block *> blocks;
  function.walk([&](Block *block) {
    if (!block->empty() &&
        !isa<linalg::LinalgOp, GroupOp>(block->getParentOp()) &&
        !(needsIntervals && block->getOps<IntervalOp>().empty()))
      blocks.push_back(block);
  });
  return blocks;
}

FunctionShrinker::Measure FunctionShrinker::measure() {
  Lifetimes lifetimes(function, *calls);
  const Timeline &timeline = lifetimes.getTimeline();
  std::vector<int64_t> changes(timeline.get(function).end + 1);
  std::vector<int64_t> overlays(changes.size());
  auto add = [](std::vector<int64_t> &to, Steps steps, int64_t bytes) {
    to[steps.begin] += bytes;
    to[steps.end] -= bytes;
  };
  function.walk([&](IntervalOp interval) {
    for (Steps part : lifetimes.get(interval).parts)
      add(changes, part, interval.getRequest().size.valueOr(0));
  });

  Measure result;
  for (Block *block : collectBlocks(function, /*needsIntervals=*/true)) {
    const BlockSteps &blockSteps = getSteps(block);
    Work work = blockSteps.getWork();
    double runs = countRuns(block).count;
    result.work.operations += runs * work.operations;
    result.work.multiplyAdds += runs * work.multiplyAdds;
    for (int position = 0; position < blockSteps.size(); ++position)
      if (std::optional<Overlay> overlay = blockSteps.getOverlay(position))
        add(overlays, timeline.get(blockSteps[position].op),
            overlay->output->bytes);
  }
  int64_t live = 0, shared = 0;
  for (size_t step = 0; step < changes.size(); ++step) {
    live += changes[step];
    shared += overlays[step];
    result.apart = std::max(result.apart, live);
    result.overlaid = std::max(result.overlaid, live - shared);
  }
  return result;
}

LogicalResult FunctionShrinker::attempt(const Technique &technique,
                                        const Tradeoff &tradeoff) {
  bool isLast = technique.apply == overlayOutputs, changed = false;
  if (!backup && !isLast)
    backup = function.clone();
  // Splitting can bring intervals into a block, and state needs none.
  bool needsIntervals =
      technique.apply != splitLifetimes && technique.apply != skipUnchangedRows;
  for (Block *block : collectBlocks(function, needsIntervals)) {
    bool hasChanged = technique.apply(getSteps(block), tradeoff);
    // Choosing tiles leaves some buffers out of the steps' count.
    if (technique.hidesWork)
      stepsByBlock.erase(block);
    if (!hasChanged)
      continue;
    changed = true;
    stepsByBlock = decltype(stepsByBlock)();
  }
  eraseUnusedViews(function);
  if (!changed)
    return success();
  stepsByBlock.clear();

  OwningOpRef<func::FuncOp> before = std::move(backup);
  Measure after =
      isLast ? Measure{current.overlaid, current.overlaid, current.work}
             : measure();
  if (technique.hidesWork)
    after.work = current.work;
  int64_t tolerance = technique.costsWork ? -1 : current.overlaid / 64;
  if (technique.awaitsRegisters &&
      (tradeoff.backEnd == BackEnd::CPU || tradeoff.scratchpad))
    tolerance = current.overlaid / 2;
  if (!isLast && after.overlaid - current.overlaid > tolerance) {
    function.getBody().takeBody(before->getBody());
    return failure();
  }
  accept(technique, after);
  return success();
}

void FunctionShrinker::accept(const Technique &technique,
                              const Measure &after) {
  Work extra{after.work.operations - current.work.operations};
  // Fusing can make a multiply-add of two operations that were apart.
  if (technique.costsWork)
    extra.multiplyAdds = after.work.multiplyAdds - current.work.multiplyAdds;
  if (savings.empty() || savings.back().technique != technique.name)
    savings.push_back({technique.name, 0, {}});
  savings.back().bytes += std::max<int64_t>(lowest - after.apart, 0);
  savings.back().extra.operations += extra.operations;
  savings.back().extra.multiplyAdds += extra.multiplyAdds;
  lowest = std::min(lowest, after.apart);
  current = after;
}

void FunctionShrinker::record() {
  if (savings.empty())
    return;
  MLIRContext *context = function.getContext();
  auto count = [](double work) -> int64_t {
    return std::clamp(work, 0.0, 9e18);
  };
  SmallVector<SavingAttr> steps;
  for (const Saving &saving : savings)
    steps.push_back(SavingAttr::get(context, saving.technique, saving.bytes,
                                    count(saving.extra.operations),
                                    count(saving.extra.multiplyAdds)));
  kShrinkAttr.set(function, ShrinkAttr::get(context, original.apart, steps));
}
