//===- InPlace.cpp - Outputs over the inputs that die ---------------------===//

#include "Transforms/Shrink/Techniques.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::shrink;

bool shrink::overlayOutputs(BlockSteps &blockSteps, const Tradeoff &) {
  // An output is defined anew, so that its input's definition comes first.
  DenseMap<const Buffer *, Value> renewed;
  for (int position = 0; position < blockSteps.size(); ++position) {
    std::optional<Overlay> overlay = blockSteps.getOverlay(position);
    if (!overlay)
      continue;
    IntervalOp output = renewInterval(overlay->output->getPlainInterval(),
                                      blockSteps.getUsers(*overlay->output));
    output.getOverMutable().assign(
        renewed.lookup_or(overlay->input, overlay->input->root));
    renewed[overlay->output] = output;
  }
  return !renewed.empty();
}
