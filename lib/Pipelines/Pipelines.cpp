//===- Pipelines.cpp - What an embedding compiler calls -------------------===//

#include "memplan/Pipelines.h"

#include "Pipelines/Driver.h"
#include "Pipelines/Stages.h"
#include "memplan/Dialect/MemPlan.h"
#include "memplan/Passes/Sanitize.h"
#include "memplan/Passes/ToMemRef.h"

using namespace mlir;
using namespace memplan;

namespace {
/// The stages run inside one pass, because passes only go forward: this one
/// can try again with other choices, and report on a plan that failed.
struct PlacePass : PassWrapper<PlacePass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PlacePass)

  explicit PlacePass(PlanOptions options) : options(std::move(options)) {}

  StringRef getName() const override { return "MemPlanPlace"; }
  StringRef getArgument() const override { return "memplan-place"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<MemPlanDialect>();
    OpPassManager stages(ModuleOp::getOperationName());
    addPlaceStages(stages, options);
    stages.getDependentDialects(registry);
  }

  void runOnOperation() override {
    auto run = [&](OpPassManager &pm, ModuleOp module) {
      return runPipeline(pm, module);
    };
    if (failed(drive(getOperation(), options, run)))
      signalPassFailure();
  }

  PlanOptions options;
};
} // namespace

void memplan::buildPlacePipeline(OpPassManager &pm,
                                 const PlanOptions &options) {
  if (targetsGPU(options))
    pm.addPass(createReviewKernelsPass());
  pm.addPass(std::make_unique<PlacePass>(options));
}

void memplan::buildPlanPipeline(OpPassManager &pm, const PlanOptions &options) {
  buildPlacePipeline(pm, options);
  addSanitizeStage(pm, options);
  pm.addPass(createConvertToMemRefPass({options.workspace}));
}
