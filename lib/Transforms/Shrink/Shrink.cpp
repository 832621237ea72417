//===- Shrink.cpp - Making less memory live -------------------------------===//
//
// Runs each technique over each block that has intervals, measures the function
// with the planner's own lifetimes, and keeps the result only if it is no
// worse. Overlays are counted all along, but written last, so that no other
// technique has to keep them legal.
//
//===----------------------------------------------------------------------===//

#include "memplan/Passes/Shrink.h"

#include "Analysis/Calls.h"
#include "Analysis/Lifetimes.h"
#include "Transforms/Shrink/Record.h"
#include "Transforms/Shrink/Techniques.h"
#include "Transforms/Shrink/Views.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

#include "llvm/ADT/SetOperations.h"

namespace memplan {
#define GEN_PASS_DEF_SHRINKPASS
#include "memplan/Passes/Shrink.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;
using namespace memplan::shrink;

namespace {
struct Technique {
  StringLiteral name;
  bool (*apply)(Schedule &, const Tradeoff &);
  ShrinkLevel level;
  /// Whether it is worth having even if the peak stays, as it opens the way for
  /// the others, or leaves fewer ops.
  bool simplifies;
};

/// A function's peak, with and without the overlays that it allows.
struct Measure {
  int64_t apart = 0, overlaid = 0;
  Work work;
};

struct Saving {
  const Technique *technique;
  Measure before, after;
};

/// One function, and what has been done to it.
struct Subject {
  func::FuncOp function;
  Measure original, current;
  SmallVector<Saving, 0> savings;
};
} // namespace

static constexpr Technique kInPlace = {"in-place", overlayOutputs,
                                       ShrinkLevel::Free, true};
static constexpr Technique kTechniques[] = {
    {"split", splitLifetimes, ShrinkLevel::Free, true},
    {"fold", foldMovements, ShrinkLevel::Free, true},
    {"fuse", fuseElementwise, ShrinkLevel::Free, true},
    {"write-through", writeThrough, ShrinkLevel::Free, true},
    {"reorder", reorderSteps, ShrinkLevel::Free, true},
    {"recompute", recomputeValues, ShrinkLevel::Max, false},
    {"tile", tileChains, ShrinkLevel::Max, false},
    kInPlace};

/// Whether a function has intervals, all of them free to change. Sizes that may
/// overflow are left for assignment to report.
static bool canShrink(func::FuncOp function) {
  CheckedInt bytes = 0;
  WalkResult result = function.walk([&](IntervalOp interval) {
    bytes += interval.getRequest().size;
    return interval.getOffsetAttr() || interval.getOver()
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  return !result.wasInterrupted() && (bytes * 64).valueOr(0) > 0;
}

/// Inner blocks first.
static SmallVector<Block *> collectBlocks(func::FuncOp function,
                                          bool needsIntervals) {
  SmallVector<Block *> blocks;
  function.walk([&](Block *block) {
    if (!block->empty() && !isa<linalg::LinalgOp>(block->getParentOp()) &&
        !(needsIntervals && block->getOps<IntervalOp>().empty()))
      blocks.push_back(block);
  });
  return blocks;
}

/// How often a block runs, where loops of unknown length run once.
static double countRuns(Block *block) {
  double runs = 1;
  for (Operation *op = block->getParentOp(); op; op = op->getParentOp())
    if (auto loop = dyn_cast<LoopLikeOpInterface>(op))
      if (std::optional<APInt> trips = loop.getStaticTripCount())
        runs *= trips->getLimitedValue();
  return runs;
}

static Attribute describeSavings(const Subject &subject) {
  Builder builder(subject.function);
  auto count = [&](StringRef name, double value) {
    return builder.getNamedAttr(
        name, builder.getI64IntegerAttr(std::clamp(value, -9e18, 9e18)));
  };
  auto bytes = [&](StringRef name, int64_t value) {
    return builder.getNamedAttr(name, builder.getI64IntegerAttr(value));
  };
  SmallVector<Attribute> steps;
  for (const auto &[technique, before, after] : subject.savings)
    steps.push_back(builder.getDictionaryAttr(
        {builder.getNamedAttr("technique",
                              builder.getStringAttr(technique->name)),
         bytes("saved_bytes", before.apart - after.apart),
         count("extra_operations",
               after.work.operations - before.work.operations),
         count("extra_multiply_adds",
               // Fusing can make a multiply-add of what was apart.
               technique->level == ShrinkLevel::Max
                   ? after.work.multiplyAdds - before.work.multiplyAdds
                   : 0)}));
  return builder.getDictionaryAttr(
      {bytes("before", subject.original.apart),
       count("multiply_adds", subject.original.work.multiplyAdds),
       builder.getNamedAttr("steps", builder.getArrayAttr(steps))});
}

namespace {
struct Shrink : memplan::impl::ShrinkPassBase<Shrink> {
  using Base::Base;
  void runOnOperation() override;

private:
  bool isEnabled(const Technique &technique) const {
    return technique.level <= level &&
           !llvm::is_contained(skip, technique.name);
  }
  LogicalResult checkSkipList();
  Measure measure(func::FuncOp function, const Calls &calls,
                  SymbolTableCollection &symbols) const;
  void attempt(const Technique &technique, Subject &subject, const Calls &calls,
               SymbolTableCollection &symbols) const;
};
} // namespace

LogicalResult Shrink::checkSkipList() {
  auto names = llvm::map_range(
      kTechniques, [](const Technique &it) -> StringRef { return it.name; });
  for (const std::string &name : skip)
    if (!llvm::is_contained(names, name))
      return emitError(getOperation().getLoc(), "cannot skip '")
             << name << "': the techniques are " << llvm::join(names, ", ");
  return success();
}

Measure Shrink::measure(func::FuncOp function, const Calls &calls,
                        SymbolTableCollection &symbols) const {
  Lifetimes lifetimes(function, calls);
  const Timeline &timeline = lifetimes.getTimeline();
  Profile profile(timeline.get(function).end + 1);
  function.walk([&](IntervalOp interval) {
    for (Steps part : lifetimes.get(interval).parts)
      profile.add(part.begin, part.end, interval.getRequest().size.valueOr(0));
  });
  Measure result{profile.getPeak()};
  for (Block *block : collectBlocks(function, /*needsIntervals=*/true)) {
    Schedule schedule(*block, calls, symbols, isEnabled(kInPlace));
    Work work = schedule.getWork();
    result.work.operations += countRuns(block) * work.operations;
    result.work.multiplyAdds += countRuns(block) * work.multiplyAdds;
    for (int position = 0; position < schedule.size(); ++position)
      if (std::optional<Overlay> overlay = schedule.getOverlay(position)) {
        Steps steps = timeline.get(schedule[position].op);
        profile.add(steps.begin, steps.end, -overlay->output->bytes);
      }
  }
  result.overlaid = profile.getPeak();
  return result;
}

void Shrink::attempt(const Technique &technique, Subject &subject,
                     const Calls &calls, SymbolTableCollection &symbols) const {
  func::FuncOp function = subject.function;
  bool isInPlace = technique.apply == overlayOutputs;
  OwningOpRef<func::FuncOp> backup = isInPlace ? nullptr : function.clone();
  bool changed = false;
  for (Block *block :
       collectBlocks(function, technique.apply != splitLifetimes)) {
    Schedule schedule(*block, calls, symbols, isEnabled(kInPlace));
    changed |= technique.apply(schedule, {goal, extraWork / 100.0});
  }
  eraseUnusedViews(function);
  if (!changed)
    return;

  Measure before = subject.current, after = before;
  if (isInPlace)
    after.apart = after.overlaid;
  else
    after = measure(function, calls, symbols);
  int64_t allowed = technique.simplifies ? before.overlaid / 64 : -1;
  if (after.overlaid - before.overlaid > allowed) {
    function.getBody().takeBody(backup->getBody());
    return;
  }
  subject.savings.push_back({&technique, before, after});
  subject.current = after;
}

/// The globals that the module's ops read or write.
static DenseSet<Operation *> findUsedGlobals(ModuleOp module,
                                             SymbolTableCollection &symbols) {
  DenseSet<Operation *> globals;
  module.walk([&](memref::GetGlobalOp get) {
    globals.insert(symbols.lookupNearestSymbolFrom(get, get.getNameAttr()));
  });
  return globals;
}

void Shrink::runOnOperation() {
  ModuleOp module = getOperation();
  if (failed(checkSkipList()))
    return signalPassFailure();
  SmallVector<Subject> subjects;
  module.walk([&](func::FuncOp function) {
    if (level != ShrinkLevel::None && canShrink(function))
      subjects.push_back({function});
  });
  if (subjects.empty())
    return markAllAnalysesPreserved();

  SymbolTableCollection symbols;
  DenseSet<Operation *> globals = findUsedGlobals(module, symbols);
  Calls original(module);
  for (Subject &subject : subjects)
    subject.current = subject.original =
        measure(subject.function, original, symbols);
  for (const Technique &technique : kTechniques) {
    if (!isEnabled(technique))
      continue;
    // Undoing a technique replaces a function's calls.
    Calls calls(module);
    for (Subject &subject : subjects)
      attempt(technique, subject, calls, symbols);
  }

  for (const Subject &subject : subjects)
    if (!subject.savings.empty())
      subject.function->setAttr(kShrinkAttr, describeSavings(subject));
  llvm::set_subtract(globals, findUsedGlobals(module, symbols));
  for (Operation *global : globals)
    if (cast<SymbolOpInterface>(global).isPrivate() &&
        SymbolTable::symbolKnownUseEmpty(global, module))
      global->erase();
}
