//===- PipelineOptions.cpp - PlanOptions, as pipeline text ----------------===//

#include "Pipelines/PipelineOptions.h"

#include "memplan/Passes/OptionValues.h"
#include "memplan/Range/Kind.h"
#include "memplan/Range/Units.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace memplan;
using llvm::cl::desc;
using llvm::cl::init;

namespace {
using ErrorHandler = function_ref<LogicalResult(const Twine &)>;

struct TextOptions : PassPipelineOptions<TextOptions> {
  FailureOr<PlanOptions> parse(StringRef text, StringRef defaultTarget,
                               ErrorHandler refuse);

  Option<std::string> target{*this, "target",
                             desc("cpu, a chip, or a target's JSON file")};
  Option<std::string> chip{*this, "chip", desc("The GPU, such as sm_90")};
  Option<std::string> entry{*this, "entry", desc("The function to report on")};
  Option<std::string> addressMax{*this, "address-max",
                                 desc("The largest address of the workspace")};
  Option<std::string> base{*this, "base",
                           desc("The address of the workspace's first byte")};
  Option<std::string> granule{*this, "granule",
                              desc("The unit that sizes are rounded up to")};
  Option<std::string> capacity{*this, "capacity",
                               desc("The most bytes for the workspace")};
  Option<Effort> effort{*this, "effort", desc("How hard the solver works"),
                        init(Effort::Default), getEffortValues()};
  Option<ShrinkLevel> shrink{*this, "shrink",
                             desc("What may be done to need less memory"),
                             init(ShrinkLevel::Free), getShrinkValues()};
  ListOption<std::string> skip{*this, "skip",
                               desc("Shrinking techniques to leave out")};
  ListOption<unsigned> donate{*this, "donate",
                              desc("Arguments that the entry may overwrite")};
  Option<std::string> dynamicBound{
      *this, "dynamic-bound", desc("The bound of dynamic argument dimensions")};
  Option<std::string> dynamicSize{*this, "dynamic-size",
                                  desc("A size to report the workspace at")};
  Option<WorkspaceMode> workspace{
      *this, "workspace", desc("Where the arena comes from"),
      init(WorkspaceMode::Alloc), getWorkspaceValues()};
  Option<bool> requirePlanned{*this, "require-planned",
                              desc("Make an unplanned temporary an error")};
  Option<IOMode> io{*this, "io", desc("Where arguments and results lie"),
                    init(IOMode::Caller), getIOValues()};
  Option<std::string> triple{*this, "triple", desc("The processor's family")};
  Option<unsigned> threads{*this, "threads", desc("The most CPU threads"),
                           init(1)};
  Option<bool> tf32{*this, "tf32", desc("Allow TF32 in a GPU's f32 products")};
  Option<std::string> tuning{*this, "tuning",
                             desc("A JSON file of measured tiles")};
  Option<unsigned> reuseLimit{*this, "reuse-limit",
                              desc("Let only this many buffers share bytes")};
  Option<bool> sanitize{*this, "sanitize",
                        desc("Report uses outside a planned lifetime")};
  Option<std::string> report{*this, "report",
                             desc("A .json or .html file to write")};
  Option<std::string> exportProblem{
      *this, "export-problem", desc("A CSV file for the placement problem")};
};
} // namespace

static LogicalResult readSize(const TextOptions::Option<std::string> &option,
                              std::optional<int64_t> &size,
                              ErrorHandler refuse) {
  if (!option.hasValue())
    return success();
  std::string given = (option.ArgStr + "=" + option.getValue()).str();
  std::optional<CheckedInt> parsed = parseSize(option.getValue());
  if (!parsed)
    return refuse(given + " " + explainBadSize(option.getValue()));
  if (parsed->overflowed())
    return refuse("[" + StringRef(getName(Kind::ArithmeticOverflow)) + "] " +
                  given + " is above 2^63 - 1");
  size = parsed->get();
  return success();
}

FailureOr<PlanOptions> TextOptions::parse(StringRef text,
                                          StringRef defaultTarget,
                                          ErrorHandler refuse) {
  std::string complaint;
  llvm::raw_string_ostream os(complaint);
  if (failed(parseFromString(text, os)))
    return refuse("cannot read the options '" + text + "'" +
                  (complaint.empty() ? "" : ": ") +
                  StringRef(complaint).rtrim());
  if (chip.hasValue() && target.hasValue())
    return refuse("expected either 'chip' or 'target', not both");
  PlanOptions options{.target = defaultTarget.str(),
                      .entry = entry,
                      .effort = effort,
                      .shrink = shrink,
                      .skip = {skip.begin(), skip.end()},
                      .donate = {donate.begin(), donate.end()},
                      .workspace = workspace,
                      .requirePlanned = requirePlanned,
                      .io = io,
                      .triple = triple,
                      .threads = std::clamp<unsigned>(threads, 1, kMostThreads),
                      .tf32 = tf32,
                      .tuning = tuning,
                      .sanitize = sanitize,
                      .report = report,
                      .exportProblem = exportProblem};
  if (chip.hasValue() || target.hasValue())
    options.target = chip.hasValue() ? chip : target;
  if (reuseLimit.hasValue())
    options.reuseLimit = reuseLimit.getValue();
  if (failed(readSize(addressMax, options.addressMax, refuse)) ||
      failed(readSize(base, options.base, refuse)) ||
      failed(readSize(granule, options.granule, refuse)) ||
      failed(readSize(dynamicBound, options.dynamicBound, refuse)) ||
      failed(readSize(dynamicSize, options.dynamicSize, refuse)) ||
      failed(readSize(capacity, options.capacity, refuse)))
    return failure();
  return options;
}

FailureOr<PlanOptions> memplan::parsePlanOptions(StringRef text,
                                                 StringRef defaultTarget,
                                                 ErrorHandler refuse) {
  return TextOptions().parse(text, defaultTarget, refuse);
}

void memplan::registerPlanPipeline(StringRef name, StringRef description,
                                   PipelineBuilder build,
                                   StringRef defaultTarget) {
  registerPassPipeline(
      name, description,
      [build, target = defaultTarget.str()](OpPassManager &pm, StringRef text,
                                            ErrorHandler refuse) {
        FailureOr<PlanOptions> options = parsePlanOptions(text, target, refuse);
        if (succeeded(options))
          build(pm, *options);
        return LogicalResult(options);
      },
      [](function_ref<void(const mlir::detail::PassOptions &)> describe) {
        describe(TextOptions());
      });
}
