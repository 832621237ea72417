//===- Fit.cpp - Trying again until a plan fits ---------------------------===//
//
// Shrinking judges by the bytes that are live, but the plan has the last word:
// alignment, fragments and a GPU's scratch come later. So whole plans are made
// and compared, cheapest first. Only the chosen one's diagnostics are shown.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Pools.h"
#include "Pipelines/Stages.h"

#include <thread>

using namespace mlir;
using namespace memplan;

/// Plans aimed at the capacity, before the one that gives all it has.
static constexpr int kAimedAttempts = 2;

namespace {
struct Attempt {
  ShrinkLevel level;
  ShrinkAim aim;
  OwningOpRef<ModuleOp> module;
  std::vector<Diagnostic> diagnostics;
  bool isPlaced = false;
  /// The largest workspace, if planning came that far.
  int64_t bytes = kMaxBytes;
  /// Whether no function needs more than is live in it without shrinking.
  bool beatsUnshrunk = true;

  Diagnostic *findCapacityError();
  bool isBetterThan(const Attempt &other) const {
    return std::pair(!isPlaced, bytes) <
           std::pair(!other.isPlaced, other.bytes);
  }
};

class Fitter {
public:
  Fitter(ModuleOp module, const PlanOptions &options, StageRunner run)
      : module(module), source(module.clone()), options(options), run(run) {}

  LogicalResult fit();

private:
  Attempt attempt(ShrinkLevel level, ShrinkAim aim = {});
  void consider(Attempt other);
  void tradeWork();

  ModuleOp module;
  OwningOpRef<ModuleOp> source;
  const PlanOptions &options;
  StageRunner run;
  Attempt best = {};
  int attempts = 0;
};
} // namespace

Diagnostic *Attempt::findCapacityError() {
  for (Diagnostic &diagnostic : diagnostics)
    if (StringRef(diagnostic.str())
            .contains(getName(Kind::DeploymentCapacityExceeded)))
      return &diagnostic;
  return nullptr;
}

static void moveContents(ModuleOp from, ModuleOp to) {
  to.getBodyRegion().takeBody(from.getBodyRegion());
  to->setDiscardableAttrs(from->getDiscardableAttrDictionary());
}

static void readFigures(Attempt &attempt, StringRef entry) {
  SymbolTableCollection symbols;
  std::optional<int64_t> largest;
  attempt.module->walk([&](SummaryOp summary) {
    auto pool = dyn_cast_if_present<PoolOp>(
        lookupOutward(summary, summary.getPoolAttr(), &symbols));
    if (!pool || !pool.isWorkspace() || !summary.getFunction())
      return;
    if (!attempt.isPlaced || entry.empty() || summary.getFunction() == entry)
      largest = std::max(largest.value_or(0), summary.getEnd());
    Operation *function =
        lookupOutward(summary, summary.getFunctionAttr(), &symbols);
    if (ShrinkAttr record = kShrinkAttr.get(function))
      attempt.beatsUnshrunk &= summary.getPeak() <= record.getBefore();
  });
  attempt.bytes = largest.value_or(kMaxBytes);
}

Attempt Fitter::attempt(ShrinkLevel level, ShrinkAim aim) {
  if (attempts++ > 0)
    moveContents(*OwningOpRef<ModuleOp>(source->clone()), module);
  PlanOptions changed = options;
  changed.shrink = level;
  Attempt result{level, aim, ModuleOp::create(module.getLoc())};
  // Other threads may be at work on other modules.
  ScopedDiagnosticHandler collect(
      module.getContext(),
      [&, self = std::this_thread::get_id()](Diagnostic &diagnostic) {
        if (std::this_thread::get_id() != self)
          return failure();
        result.diagnostics.push_back(std::move(diagnostic));
        return success();
      });
  result.isPlaced = succeeded(placeBuffers(module, changed, run, aim));
  moveContents(module, *result.module);
  readFigures(result, options.entry);
  return result;
}

void Fitter::consider(Attempt other) {
  if (other.isBetterThan(best))
    best = std::move(other);
}

void Fitter::tradeWork() {
  int64_t capacity = *options.capacity, goal = capacity;
  for (int round = 0; round < kAimedAttempts && !best.isPlaced; ++round) {
    Attempt aimed = attempt(ShrinkLevel::Max, {goal});
    // What the plan needed beyond the goal, the next must leave room for.
    goal = std::max<int64_t>(
        goal - std::min(aimed.bytes - capacity, goal) - capacity / 32, 0);
    consider(std::move(aimed));
  }
  if (!best.isPlaced)
    consider(attempt(ShrinkLevel::Max, {goal, /*extraWork=*/1000}));
}

LogicalResult Fitter::fit() {
  best = attempt(options.shrink);
  if (!best.beatsUnshrunk)
    consider(attempt(ShrinkLevel::None));
  if (options.capacity && best.findCapacityError())
    tradeWork();
  // Each attempt wrote its own problem to the file.
  if (attempts > 1 && !options.exportProblem.empty())
    best = attempt(best.level, best.aim);

  if (Diagnostic *error = best.findCapacityError(); error && attempts > 1)
    error->attachNote() << best.bytes
                        << " bytes is the smallest workspace that shrinking "
                           "reached, with tiling and recomputing allowed";
  moveContents(*best.module, module);
  for (Diagnostic &diagnostic : best.diagnostics)
    module.getContext()->getDiagEngine().emit(std::move(diagnostic));
  return success(best.isPlaced);
}

LogicalResult memplan::fitBuffers(ModuleOp module, const PlanOptions &options,
                                  StageRunner run) {
  if (options.shrink == ShrinkLevel::None)
    return placeBuffers(module, options, run);
  return Fitter(module, options, run).fit();
}
