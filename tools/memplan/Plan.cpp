//===- Plan.cpp - memplan plan --------------------------------------------===//

#include "Flags.h"
#include "Model.h"
#include "memplan/Pipelines.h"
#include "memplan/Report.h"

using namespace memplan;
using namespace memplan::tool;

namespace {
struct PlanCommand : Command {
  Exit run() override;

  ModelFlags flags{"cpu"};
};
} // namespace

Exit PlanCommand::run() {
  PlanOptions options;
  if (Exit status = flags.read(options); status != Exit::Done)
    return status;
  std::unique_ptr<Model> model = Model::load(flags.path, options.entry);
  if (!model || failed(model->run([&](mlir::OpPassManager &pm) {
        buildPlacePipeline(pm, options);
      })))
    return Exit::Failed;

  llvm::Expected<Plan> plan = readPlan(model->getModule(), options);
  if (!plan)
    return fail(plan.takeError());
  printText(*plan, llvm::outs());
  return Exit::Done;
}

const CommandInfo tool::kPlanCommand = {
    "plan", "Plan a model's memory and report on it, generating no code",
    "  memplan plan model.mlir --report=plan.html\n"
    "  memplan plan model.mlir --target=sm_90 --shrink=max --capacity=2MiB\n"
    "  memplan plan model.mlir --address-max=0xffffff --granule=32\n",
    createCommand<PlanCommand>};
