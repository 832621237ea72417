//===- Contraction.cpp - Recognises a sum of products ---------------------===//

#include "Analysis/Linalg/Contraction.h"

#include "Analysis/Linalg/Combiner.h"
#include "Analysis/Memory/Alignment.h"
#include "memplan/Range/CheckedInt.h"

using namespace mlir;
using namespace memplan;

SmallVector<const Access *> memplan::getSourceInputs(const Stage &stage,
                                                     Value value) {
  DenseSet<Value> used = {value};
  for (Operation *op : stage.getSlice(value))
    op->walk([&](Operation *nested) {
      used.insert(nested->operand_begin(), nested->operand_end());
    });
  SmallVector<const Access *> inputs;
  for (const Access &input : stage.getInputs())
    if (used.contains(input.argument))
      inputs.push_back(&input);
  return inputs;
}

bool memplan::dependsOn(const Stage &stage, Value value,
                        ArrayRef<unsigned> loops) {
  return llvm::any_of(getSourceInputs(stage, value), [&](const Access *input) {
    return stage.varies(*input, loops);
  });
}

/// Orders the depth as the input that is most contiguous along it does. For a
/// convolution that is the filter.
static void sortDepth(Stage &stage) {
  Axis best = stage.serialLoops;
  int64_t longest = 0;
  for (const Access &input : stage.getInputs()) {
    Axis loops = stage.serialLoops;
    sortByStride(loops, input);
    Run inner = stage.getRuns(input, loops).back();
    int64_t length =
        stage.estimateExtent(inner.loops) * (inner.stride == 1 ? 8 : 1);
    if (inner.stride != 0 && length > longest) {
      longest = length;
      best = loops;
    }
  }
  stage.axes[kDepth] = best;
}

bool memplan::matchContraction(Stage &stage) {
  SmallVector<Combiner, 1> combiners = matchCombiners(stage);
  if (stage.serialLoops.empty() || combiners.size() != 1 ||
      combiners[0].factors.size() != 2 || !stage.hasPureBody() ||
      stage.op.hasIndexSemantics() || getElementSize(combiners[0].type) < 4)
    return false;

  stage.axes.assign(4, {});
  unsigned fastest = kColumns;
  for (unsigned loop : stage.parallelLoops) {
    bool inLeft = dependsOn(stage, combiners[0].factors[0], loop);
    bool inRight = dependsOn(stage, combiners[0].factors[1], loop);
    fastest = inLeft == inRight ? kBatch : inLeft ? kRows : kColumns;
    stage.axes[fastest].push_back(loop);
  }
  if (stage.axes[kRows].empty() || stage.axes[kColumns].empty())
    return false;
  if (fastest == kRows)
    std::swap(stage.axes[kRows], stage.axes[kColumns]);
  sortDepth(stage);
  return true;
}
