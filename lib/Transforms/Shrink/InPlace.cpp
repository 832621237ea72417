//===- InPlace.cpp - Outputs over the inputs that die ---------------------===//

#include "Transforms/Shrink/Techniques.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::shrink;

bool shrink::overlayOutputs(Schedule &schedule, const Tradeoff &) {
  // An output is defined anew, so that its input's definition comes first.
  DenseMap<const Buffer *, Value> renewed;
  for (int position = 0; position < schedule.size(); ++position) {
    std::optional<Overlay> overlay = schedule.getOverlay(position);
    if (!overlay)
      continue;
    IntervalOp output = renew(overlay->output->getPlainInterval(),
                              schedule.getUsers(*overlay->output));
    output.getOverMutable().assign(
        renewed.lookup_or(overlay->input, overlay->input->root));
    renewed[overlay->output] = output;
  }
  return !renewed.empty();
}
