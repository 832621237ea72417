//===- Plan.cpp - memplan plan --------------------------------------------===//

#include "Flags.h"
#include "Model.h"
#include "Progress.h"

using namespace memplan;
using namespace memplan::tool;

namespace {
struct PlanCommand : Command {
  Exit run() override;

  ModelFlags flags;
};
} // namespace

Exit PlanCommand::run() {
  CompilerOptions options;
  if (Exit status = flags.read(options); status != Exit::Done)
    return status;
  Model model;
  if (llvm::Error error = model.read(flags.path))
    return fail(std::move(error));
  llvm::Expected<Plan> plan = withProgress(
      "planning", [&] { return planModel(model.getModule(), options); });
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
