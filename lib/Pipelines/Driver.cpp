//===- Driver.cpp - Try choices, and keep the best outcome ----------------===//
//
// Shrinking judges by the bytes that are live, but the plan has the last word:
// alignment, fragments and scratch come later. And only ptxas knows whether a
// tile fits a thread's registers. So whole plans are made from the source, and
// compared, cheapest first.
//
//===----------------------------------------------------------------------===//

#include "Pipelines/Driver.h"

#include "Dialect/Diagnostics.h"
#include "Dialect/Pools.h"
#include "Dialect/Records.h"
#include "Report/Reporter.h"
#include "Support/Nesting.h"

#include <thread>

using namespace mlir;
using namespace memplan;

/// Plans aimed at the capacity, before the one that gives all it has.
static constexpr int kAimedAttempts = 3;
/// In percent. Where a capacity asks for it, any amount of work is better than
/// no plan.
static constexpr unsigned kAnyExtraWork = 1000;
static constexpr int kSmallerTileAttempts = 4;

namespace {
struct Choices {
  ShrinkLevel level;
  ShrinkAim aim = {};
  /// How often each kernel has spilled, and so how far its tile gives way.
  DictionaryAttr spilled = {};
};

struct Outcome {
  Choices choices;
  OwningOpRef<ModuleOp> plan;
  std::vector<Diagnostic> diagnostics;
  bool isLegal = false;
  /// The largest workspace, if planning came that far.
  int64_t bytes = kMaxBytes;
  /// What DMA moves in one call of each function.
  int64_t transferred = 0;
  /// The capacity of a local pool that is too full, and its peak.
  std::optional<std::pair<int64_t, int64_t>> overfull;
  /// Whether no function needs more than is live in it without shrinking.
  bool beatsUnshrunk = true;
  /// Whether it is for typical sizes, in place of bounds.
  bool isOpen = false;

  OwningOpRef<ModuleOp> lowered;
  CompiledModel model;
  SmallVector<RegisterSpill> spills;

  Diagnostic *findViolation(Kind kind);
  /// Lower is better.
  std::tuple<bool, int64_t, int64_t, int64_t> getRank() const;
};

class Driver {
public:
  Driver(ModuleOp module, const PlanOptions &options, StageRunner run,
         Lowering lowering)
      : module(module), options(options), run(run), lowering(lowering) {}

  /// Leaves the best plan in the module.
  LogicalResult search();

  Outcome best;

private:
  void collect(Outcome &outcome, function_ref<LogicalResult()> work);
  Outcome attempt(Choices choices);
  void lower(Outcome &outcome);
  void consider(Outcome other);
  void planFor(int64_t typicalSize);
  void fitCapacity(int64_t capacity, ShrinkAim aim);
  void fillPools(ShrinkAim aim);
  void fitRegisters();

  ModuleOp module;
  OwningOpRef<ModuleOp> source;
  const PlanOptions &options;
  StageRunner run;
  Lowering lowering;
  int attempts = 0;
};
} // namespace

Diagnostic *Outcome::findViolation(Kind kind) {
  auto found = llvm::find_if(
      diagnostics, [&](Diagnostic &it) { return getKind(it) == kind; });
  return found == diagnostics.end() ? nullptr : &*found;
}

std::tuple<bool, int64_t, int64_t, int64_t> Outcome::getRank() const {
  int64_t spilled = 0;
  for (const RegisterSpill &spill : spills)
    spilled += spill.bytes;
  return {!isLegal, spilled,
          isLegal    ? transferred
          : overfull ? overfull->second
                     : 0,
          bytes};
}

static void moveContents(ModuleOp from, ModuleOp to) {
  to.getBodyRegion().takeBody(from.getBodyRegion());
  to->setDiscardableAttrs(from->getDiscardableAttrDictionary());
}

/// Passes run only on the module that was given, so its contents take turns.
static OwningOpRef<ModuleOp> takeContents(ModuleOp from) {
  ModuleOp holder = ModuleOp::create(from.getLoc(), from.getName());
  moveContents(from, holder);
  return holder;
}

static void readFigures(Outcome &outcome, StringRef entry) {
  SymbolTableCollection symbols;
  std::optional<int64_t> largest;
  outcome.plan->walk([&](SummaryOp summary) {
    auto pool = dyn_cast_if_present<PoolOp>(
        lookupOutward(summary, summary.getPoolAttr(), &symbols));
    if (pool && pool.getCapacity() && summary.getEnd() > pool.getCapacity())
      outcome.overfull = {*pool.getCapacity(), summary.getEnd()};
    if (!pool || !pool.isWorkspace() || !summary.getFunction())
      return;
    if (!outcome.isLegal || entry.empty() || summary.getFunction() == entry ||
        llvm::is_contained(llvm::split(entry, ','), *summary.getFunction()))
      largest = std::max(largest.value_or(0), summary.getEnd());
    Operation *function =
        lookupOutward(summary, summary.getFunctionAttr(), &symbols);
    if (ShrinkAttr record = kShrinkAttr.get(function))
      outcome.beatsUnshrunk &= summary.getPeak() <= record.getBefore();
  });
  outcome.bytes = largest.value_or(kMaxBytes);
  for (Operation &op : outcome.plan->getOps()) {
    if (ScalingAttr scaling = kScalingAttr.get(&op))
      outcome.isOpen |= scaling.getOpen();
    if (TransfersAttr transfers = kTransfersAttr.get(&op))
      outcome.transferred =
          (CheckedInt(outcome.transferred) + transfers.getBytes())
              .valueOr(kMaxBytes);
  }
}

void Driver::collect(Outcome &outcome, function_ref<LogicalResult()> work) {
  // Other threads may be at work on other modules.
  ScopedDiagnosticHandler handler(
      module.getContext(),
      [&, self = std::this_thread::get_id()](Diagnostic &diagnostic) {
        if (std::this_thread::get_id() != self)
          return failure();
        outcome.diagnostics.push_back(std::move(diagnostic));
        return success();
      });
  outcome.isLegal = succeeded(work());
}

Outcome Driver::attempt(Choices choices) {
  if (attempts++ > 0)
    moveContents(*OwningOpRef<ModuleOp>(source->clone()), module);
  if (choices.spilled)
    kSpilledAttr.set(module, choices.spilled);
  PlanOptions changed = options;
  changed.shrink = choices.level;
  OpPassManager stages(ModuleOp::getOperationName());
  addPlaceStages(stages, changed, choices.aim);

  Outcome outcome{choices};
  collect(outcome, [&] { return run(stages, module); });
  outcome.plan = takeContents(module);
  readFigures(outcome, options.entry);
  return outcome;
}

void Driver::lower(Outcome &outcome) {
  if (!lowering || !outcome.isLegal)
    return;
  moveContents(*outcome.plan, module);
  collect(outcome, [&] {
    auto spills = lowering(module, outcome.model);
    outcome.spills = spills.value_or(SmallVector<RegisterSpill>());
    return LogicalResult(spills);
  });
  outcome.lowered = takeContents(module);
  outcome.plan = std::move(outcome.model.placed);
}

void Driver::consider(Outcome other) {
  if (other.getRank() < best.getRank())
    best = std::move(other);
}

void Driver::fitCapacity(int64_t capacity, ShrinkAim aim) {
  // Tiles alone come first, since they add no work.
  for (ShrinkLevel level : {ShrinkLevel::Free, ShrinkLevel::Max}) {
    aim.goal = std::max<int64_t>(capacity, 1);
    aim.extraWork = kAnyExtraWork;
    for (int round = 0; round < kAimedAttempts && !best.isLegal; ++round) {
      Outcome aimed = attempt({level, aim});
      int64_t excess =
          (aimed.overfull ? aimed.overfull->second : aimed.bytes) - capacity;
      consider(std::move(aimed));
      if (excess >= aim.goal / 2)
        break;
      // What the plan needed beyond the goal, the next must leave room for.
      aim.goal = std::max<int64_t>(aim.goal - excess - capacity / 32, 1);
    }
  }
  aim.goal = 1;
  if (!best.isLegal)
    consider(attempt({ShrinkLevel::Max, aim}));
  if (Diagnostic *error = best.findViolation(Kind::DeploymentCapacityExceeded))
    error->attachNote() << best.bytes
                        << " bytes is the smallest workspace that shrinking "
                           "reached, with tiling and recomputing allowed";
}

/// Counts one more spill for each kernel that has a smaller tile to try.
static Choices askForSmallerTiles(const Outcome &outcome) {
  Choices choices = outcome.choices;
  NamedAttrList counts(choices.spilled);
  for (auto [kernel, bytes] : outcome.spills) {
    if (!kCanShrinkAttr.isSet(kernel))
      continue;
    auto count = dyn_cast_if_present<IntegerAttr>(counts.get(kernel.getName()));
    counts.set(kernel.getName(), Builder(kernel).getI64IntegerAttr(
                                     count ? count.getInt() + 1 : 1));
    choices.spilled = counts.getDictionary(kernel.getContext());
  }
  return choices;
}

void Driver::fitRegisters() {
  Choices tried = best.choices, next = askForSmallerTiles(best);
  for (int round = 0;
       round < kSmallerTileAttempts && next.spilled != tried.spilled; ++round) {
    Outcome other = attempt(tried = next);
    lower(other);
    next = askForSmallerTiles(other);
    consider(std::move(other));
  }
}

/// No estimate knows how groups, tiles and residents will share a pool, nor
/// what holes they leave, so several divisions are tried.
void Driver::fillPools(ShrinkAim aim) {
  static constexpr PoolShares kDivisions[] = {
      {100, 20, 12}, {100, 45, 12}, {100, 8, 50}};
  auto tryShares = [&](PoolShares shares) {
    for (; shares.pool >= 50; shares.pool -= 8) {
      aim.shares = shares;
      Outcome outcome = attempt({options.shrink, aim});
      bool hasHoles = outcome.overfull.has_value();
      consider(std::move(outcome));
      if (!hasHoles)
        return;
    }
  };
  if (best.overfull)
    tryShares({92});
  if (targetsScratchpad(options) && options.shrink != ShrinkLevel::None)
    llvm::for_each(kDivisions, tryShares);
  if (targetsScratchpad(options) &&
      best.findViolation(Kind::LocalCapacityExceeded)) {
    aim.shares = {100, 0, 100};
    Outcome onlyTiles = attempt({options.shrink, aim});
    // Its error says what is truly needed.
    best = std::move(onlyTiles);
  }
}

void Driver::planFor(int64_t typicalSize) {
  ShrinkAim aim{.typicalSize = typicalSize};
  best = attempt({options.shrink, aim, kSpilledAttr.get(*source)});
  if (llvm::any_of(best.plan->getOps<PoolOp>(), [](PoolOp pool) {
        return pool.getCompute() || pool.getCost();
      }))
    fillPools(aim);
  if (options.shrink == ShrinkLevel::None)
    return;
  if (!best.beatsUnshrunk)
    consider(attempt({ShrinkLevel::None, aim}));
  aim.shares.pool = best.choices.aim.shares.pool;
  if (options.capacity && best.findViolation(Kind::DeploymentCapacityExceeded))
    fitCapacity(*options.capacity, aim);
  else if (best.overfull && !targetsGPU(options))
    fitCapacity(best.overfull->first, aim);
}

LogicalResult Driver::search() {
  source = module.clone();
  // Without a bound, a limit only says which shapes will be refused on entry.
  for (int64_t size = ShrinkAim().typicalSize; size > 0; size /= 16) {
    planFor(size);
    if (best.isLegal || !best.isOpen)
      break;
  }
  lower(best);
  fitRegisters();
  // Each attempt wrote its own problem to the file.
  if (attempts > 1 && !options.exportProblem.empty())
    attempt(best.choices);

  moveContents(*best.plan, module);
  for (Diagnostic &diagnostic : best.diagnostics)
    module.getContext()->getDiagEngine().emit(std::move(diagnostic));
  for (auto [kernel, bytes] : best.spills)
    emitWarning(kernel.getLoc())
        << "kernel '" << kernel.getName() << "' spills " << bytes
        << " bytes of registers to local memory";
  return success(best.isLegal);
}

LogicalResult memplan::drive(ModuleOp module, const PlanOptions &options,
                             StageRunner run, Lowering lower,
                             CompiledModel *model) {
  if (failed(checkNesting(module)))
    return failure();
  Driver driver(module, options, run, lower);
  if (failed(planAndReport(module, options, [&] { return driver.search(); })))
    return failure();
  if (!lower)
    return success();
  driver.best.model.placed = takeContents(module);
  moveContents(*driver.best.lowered, module);
  if (model)
    *model = std::move(driver.best.model);
  return success();
}
