//===- ChooseIndexWidth.cpp - 32-bit indices where they fit ---------------===//

#include "memplan/Passes/Verify.h"

#include "Verify/IndexWidth.h"
#include "memplan/Dialect/MemPlan.h"

namespace memplan {
#define GEN_PASS_DEF_CHOOSEINDEXWIDTHPASS
#include "memplan/Passes/Verify.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;

namespace {
struct ChooseIndexWidth
    : memplan::impl::ChooseIndexWidthPassBase<ChooseIndexWidth> {
  using Base::Base;

  void runOnOperation() override {
    IndexWidth widths(getOperation());
    getOperation().walk([&](gpu::GPUFuncOp kernel) {
      if (!kernel.isKernel() || kernel->hasAttr(kIndexBitsAttr))
        return;
      std::optional<WideIndex> wide = widths.findWideIndex(kernel);
      numWide += wide.has_value();
      if (wide && explain)
        emitRemark(wide->loc) << "kernel @" << kernel.getName()
                              << " has 64-bit indices: " << wide->reason;
      kIndexBitsAttr.set(kernel,
                         Builder(kernel).getI64IntegerAttr(wide ? 64 : 32));
    });
  }
};
} // namespace
