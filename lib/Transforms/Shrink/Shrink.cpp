//===- Shrink.cpp - Making less memory live -------------------------------===//
//
// Runs the techniques in order over every function. Overlays are counted all
// along, but written last, so that no other technique has to keep them legal.
//
//===----------------------------------------------------------------------===//

#include "memplan/Passes/Shrink.h"

#include "Analysis/ArgumentAccess.h"
#include "Analysis/Calls.h"
#include "Dialect/Runs.h"
#include "Transforms/Schedule/Schedule.h"
#include "Transforms/Shrink/FunctionShrinker.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SetOperations.h"

namespace memplan {
#define GEN_PASS_DEF_SHRINKPASS
#include "memplan/Passes/Shrink.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;
using namespace memplan::shrink;

/// A technique of a step that has no tradeoff to make.
template <bool (*Apply)(BlockSteps &)>
static bool always(BlockSteps &blockSteps, const Tradeoff &) {
  return Apply(blockSteps);
}

static bool runInTiles(BlockSteps &blockSteps, const Tradeoff &tradeoff) {
  BlockBuffers &buffers = blockSteps.getBuffers();
  // A loop that was scheduled by hand is left as it is.
  for (Operation *op = blockSteps.getBlock().getParentOp(); op;
       op = op->getParentOp())
    if (kStreamAttr.get(op))
      return false;
  return schedule::formGroups(blockSteps,
                              {tradeoff.backEnd, tradeoff.goal,
                               tradeoff.extraTime, tradeoff.scratchpad}) &&
         succeeded(
             schedule::expandGroups(blockSteps.getBlock(), buffers.getCalls(),
                                    buffers.getSymbols(), /*isStrict=*/false));
}

static constexpr Technique kInPlace = {"in-place", overlayOutputs};
static constexpr Technique kTechniques[] = {
    {"split", splitLifetimes},
    {.name = "precompute", .apply = precomputeConstants, .isForCPU = true},
    {"fold", foldMovements},
    {"fuse", fuseElementwise},
    {"prune", pruneOutputs},
    {"prune", pruneUnread},
    {.name = "prune",
     .apply = skipUnchangedRows,
     .hidesWork = true,
     .isForCPU = true},
    {.name = "layout", .apply = putChannelsLast, .isForCPU = true},
    {.name = "write-through", .apply = writeThrough, .awaitsRegisters = true},
    {"reorder", reorderSteps},
    {.name = "recompute", .apply = recomputeValues, .costsWork = true},
    {"tile", always<schedule::putKeysFirst>},
    {"tile", pruneUnread},
    {"tile", always<schedule::gatherLargeValues>},
    {.name = "tile",
     .apply = always<schedule::gatherSums>,
     .awaitsRegisters = true},
    {.name = "tile", .apply = runInTiles, .hidesWork = true},
    {.name = "registers",
     .apply = always<schedule::formFusedGroups>,
     .hidesWork = true,
     .isForCPU = true},
    kInPlace};

namespace {
struct Shrink : memplan::impl::ShrinkPassBase<Shrink> {
  using Base::Base;
  void runOnOperation() override;

private:
  bool isEnabled(const Technique &technique) const {
    return (!technique.isForCPU || backEnd == BackEnd::CPU) &&
           !llvm::is_contained(skip, technique.name);
  }
  LogicalResult checkSkipList();
  void shrinkAll(ArrayRef<func::FuncOp> functions,
                 SymbolTableCollection &symbols);
};
} // namespace

LogicalResult Shrink::checkSkipList() {
  llvm::SetVector<StringRef> names;
  for (const Technique &technique : kTechniques)
    names.insert(technique.name);
  for (const std::string &name : skip)
    if (!llvm::is_contained(names, name))
      return emitError(getOperation().getLoc(), "cannot skip '")
             << name << "': the techniques are " << llvm::join(names, ", ");
  return success();
}

void Shrink::shrinkAll(ArrayRef<func::FuncOp> functions,
                       SymbolTableCollection &symbols) {
  std::optional<Calls> calls(getOperation());
  std::deque<FunctionShrinker> subjects;
  for (func::FuncOp function : functions)
    subjects.emplace_back(function, *calls, symbols, isEnabled(kInPlace));
  double share = level == ShrinkLevel::Max ? extraWork / 100.0 : 0;
  Tradeoff tradeoff{goal, share, backEnd, std::max(share, schedule::kFreeTime),
                    !llvm::is_contained(skip, "tile")};
  if (residentShare > 0)
    tradeoff.scratchpad =
        schedule::findScratchpad(getOperation(), poolShare, residentShare);
  for (const Technique &technique : kTechniques) {
    bool wasUndone = false;
    if (isEnabled(technique))
      for (FunctionShrinker &shrinker : subjects)
        wasUndone |= failed(shrinker.attempt(technique, tradeoff));
    if (!wasUndone)
      continue;
    calls.emplace(getOperation());
    for (FunctionShrinker &shrinker : subjects)
      shrinker.restart(*calls);
  }
  for (FunctionShrinker &shrinker : subjects)
    shrinker.record();
}

static DenseSet<Operation *> findUsedGlobals(ModuleOp module,
                                             SymbolTableCollection &symbols) {
  DenseSet<Operation *> globals;
  module.walk([&](memref::GetGlobalOp get) {
    globals.insert(symbols.lookupNearestSymbolFrom(get, get.getNameAttr()));
  });
  return globals;
}

static void remarkOnIdleDonations(ModuleOp module) {
  std::optional<ArgumentAccessAnalysis> accesses;
  for (auto function : module.getOps<func::FuncOp>())
    for (BlockArgument argument : function.getArguments()) {
      unsigned index = argument.getArgNumber();
      if (!kDonatedAttr.isSet(function, index))
        continue;
      if (!accesses)
        accesses.emplace(module);
      if (!accesses->get(function, index).writes)
        emitRemark(argument.getLoc())
            << "argument " << index << " of @" << function.getName()
            << " is donated, but nothing could take its place";
    }
}

/// Writes on each function the multiply-adds of one call, its callees'
/// included.
static void recordWork(ModuleOp module) {
  Calls calls(module);
  DenseMap<Operation *, double> work;
  for (FunctionOpInterface function : calls.getCalleesFirst()) {
    double sum = work.lookup(function);
    function.walk([&](linalg::LinalgOp op) {
      if (std::optional<Nest> nest =
              op.getNumReductionLoops() > 0 ? Nest::of(op) : std::nullopt)
        sum += countRuns(op->getBlock()).count * nest->getWork().multiplyAdds;
    });
    for (Operation *call : calls.getCallsTo(function))
      work[call->getParentOfType<FunctionOpInterface>()] +=
          countRuns(call->getBlock()).count * sum;
    if (sum > 0 && function.isPublic() && !kMultiplyAddsAttr.get(function))
      kMultiplyAddsAttr.set(function, Builder(module).getI64IntegerAttr(
                                          std::min(std::round(sum), 9e18)));
  }
}

void Shrink::runOnOperation() {
  llvm::scope_exit remark([&] { remarkOnIdleDonations(getOperation()); });
  ModuleOp module = getOperation();
  if (failed(checkSkipList()))
    return signalPassFailure();
  recordWork(module);
  SmallVector<func::FuncOp> functions;
  module.walk([&](func::FuncOp function) {
    if (level != ShrinkLevel::None && FunctionShrinker::canShrink(function))
      functions.push_back(function);
  });
  if (functions.empty())
    return markAllAnalysesPreserved();

  SymbolTableCollection symbols;
  DenseSet<Operation *> globals = findUsedGlobals(module, symbols);
  shrinkAll(functions, symbols);
  numFunctions += functions.size();
  // Fused groups are made block by block, and all numbered here.
  int64_t id = GroupOp::getFreeId(module);
  module.walk([&](GroupOp group) {
    if (group.getId() == 0)
      group.setId(id++);
  });
  // Constants that were folded away must not stay among the weights.
  llvm::set_subtract(globals, findUsedGlobals(module, symbols));
  for (Operation *global : globals)
    if (cast<SymbolOpInterface>(global).isPrivate() &&
        SymbolTable::symbolKnownUseEmpty(global, module))
      global->erase();
}
