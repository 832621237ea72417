//===- Assign.cpp - Give every buffer an offset ---------------------------===//
//
// A called function's buffers have the same offsets in every call, so its
// callers place their own around that range:
//
//   offset ^  +--a--+  +------b------+
//          |  +--------c-----+  +-d-+
//          |        +-frame-+
//          +------------call------------> steps
//
// Callees are therefore placed first. What an earlier stage reserved goes the
// other way, since a callee must stay above each of its callers' floors.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Calls.h"
#include "Dialect/Diagnostics.h"
#include "Dialect/Pools.h"
#include "Support/Entry.h"
#include "Support/Files.h"
#include "Transforms/Place/Occupants.h"
#include "Transforms/Place/Outsiders.h"
#include "Transforms/Place/PlacementErrors.h"
#include "Transforms/Place/PoolLedger.h"
#include "memplan/Passes/Plan.h"
#include "memplan/Range/Allocator.h"
#include "memplan/Solver/CSV.h"
#include "llvm/ADT/TypeSwitch.h"

namespace memplan {
#define GEN_PASS_DEF_ASSIGNPASS
#include "memplan/Passes/Plan.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;

namespace {
struct AssignPass : memplan::impl::AssignPassBase<AssignPass> {
  using Base::Base;

  void runOnOperation() override;

private:
  LogicalResult placeFunction(FunctionOpInterface function, const Calls &calls,
                              PoolLedger &ledger, int64_t &reuseLeft);
  LogicalResult placePool(FunctionOpInterface function, PoolOp pool,
                          ArrayRef<Occupant> occupants,
                          const Lifetimes &lifetimes, PoolLedger &ledger);
  bool isExported(FunctionOpInterface function, PoolOp pool);
  LogicalResult prepareExport();

  Operation *exported = nullptr;
};
} // namespace

static solver::Effort toSolverEffort(Effort effort) {
  switch (effort) {
  case Effort::Fast:
    return solver::Effort::Fast;
  case Effort::Default:
    return solver::Effort::Default;
  case Effort::Max:
    return solver::Effort::Max;
  }
  llvm_unreachable("unknown effort");
}

static void recordPlacement(const Occupant &occupant, int64_t offset) {
  PlaceableOpInterface op = occupant.op;
  op.place(offset);
  SmallVector<int64_t> steps;
  for (Steps part : occupant.lifetime.parts)
    steps.append({part.begin, part.end});
  TypeSwitch<Operation *>(op).Case<IntervalOp, LocalOp, FrameOp>(
      [&](auto placed) { placed.setLive(ArrayRef(steps)); });
}

static LogicalResult writeProblem(Location loc, StringRef path,
                                  const solver::Problem &problem) {
  if (llvm::Error error = writeFile(
          path, [&](raw_ostream &os) { os << solver::writeCSV(problem); }))
    return emitError(loc) << toString(std::move(error));
  return success();
}

LogicalResult AssignPass::prepareExport() {
  exported = nullptr;
  if (exportProblem.empty())
    return success();
  Location loc = getOperation().getLoc();
  llvm::Expected<func::FuncOp> function = findEntry(getOperation(), entry);
  if (!function)
    return emitError(loc) << toString(function.takeError());
  exported = *function;
  // An entry with no buffers has an empty problem.
  return writeProblem(loc, exportProblem, {});
}

bool AssignPass::isExported(FunctionOpInterface function, PoolOp pool) {
  return function == exported && pool == findPool(function);
}

LogicalResult AssignPass::placePool(FunctionOpInterface function, PoolOp pool,
                                    ArrayRef<Occupant> occupants,
                                    const Lifetimes &lifetimes,
                                    PoolLedger &ledger) {
  ++numProblems;
  PoolRules rules = pool.getRules(capacity);
  PoolFigures figures{.reserved = ledger.getFloor(function, pool)};
  if (failed(checkRequests(occupants, pool, figures.reserved)))
    return failure();

  PlacementProblem problem(occupants, rules, figures.reserved, lifetimes,
                           lifetimes.getTimeline().get(function));
  if (isExported(function, pool) &&
      failed(writeProblem(function.getLoc(), exportProblem, problem.get())))
    return failure();
  solver::Solution solution =
      solver::solve(problem.get(), {.effort = toSolverEffort(effort)});

  CheckedInt alignment = commonAlignment(rules.granule, rules.format.unit);
  figures.peak = figures.reserved;
  for (auto [occupant, offset] :
       llvm::zip_equal(occupants, problem.getOffsets(solution))) {
    recordPlacement(occupant, offset);
    CheckedInt size = occupant.request.size + occupant.redZone;
    figures.peak =
        std::max(figures.peak,
                 (size.roundedUpTo(rules.granule) + offset).valueOr(kMaxBytes));
    if (std::optional<int64_t> value = alignment.get())
      alignment = commonAlignment(*value, getArenaAlignment(occupant, ledger));
  }
  figures.liveBound = std::min(problem.findLivePeak().bytes, figures.peak);
  figures.optimal = figures.peak == figures.liveBound ||
                    (solution.optimal && problem.isExact());
  figures.alignment = alignment.valueOr(1);
  ledger.record(function, pool, figures);

  if (alignment.overflowed())
    return emitRefusal(function.getLoc(), Kind::ArithmeticOverflow)
           << "the alignments in pool @" << pool.getSymName()
           << " have no common multiple below 2^63";
  return checkPlacement(occupants, pool, rules, problem, solution);
}

LogicalResult AssignPass::placeFunction(FunctionOpInterface function,
                                        const Calls &calls, PoolLedger &ledger,
                                        int64_t &reuseLeft) {
  insertFrames(function, calls, ledger);
  Lifetimes lifetimes(function, calls);
  OccupantsByPool pools =
      findOccupants(function, lifetimes, ledger, redZone, reuseLeft);
  if (StringRef obstacle = calls.getArenaObstacle(function);
      !obstacle.empty() && !pools.empty()) {
    Operation *first = pools.front().second.front().op;
    return emitRefusal(first->getLoc(), Kind::Unsupported)
           << describeBuffer(first) << " cannot have one address: it "
           << obstacle;
  }
  bool refused = false;
  for (const auto &[pool, occupants] : pools)
    refused |= failed(placePool(function, pool, occupants, lifetimes, ledger));
  return failure(refused);
}

/// Places the constants of pools that no function has buffers in. The others'
/// are appended above those buffers.
static LogicalResult placeConstants(ModuleOp module, PoolLedger &ledger) {
  llvm::MapVector<PoolOp, SmallVector<ConstantOp>> pending;
  module.walk([&](ConstantOp constant) {
    PoolOp pool = ledger.getPool(constant);
    if (!constant.getOffset() && !ledger.hasBuffers(pool))
      pending[pool].push_back(constant);
  });
  for (auto &[pool, constants] : pending) {
    Operation *owner = pool->getParentOp();
    PoolFigures figures{.reserved = ledger.getFloor(owner, pool)};
    figures.liveBound = figures.reserved;
    Allocator allocator(pool.getRules(), figures.reserved);
    for (ConstantOp constant : constants) {
      RangeResult range = allocator.allocate(constant.getRequest());
      if (!range)
        return emitViolation(constant.getLoc(), describeBuffer(constant),
                             range.getViolation(), pool);
      constant.setOffset(range->offset);
      figures.liveBound += range->reserved;
      figures.alignment =
          commonAlignment(figures.alignment, constant.getRequest().alignment)
              .valueOr(figures.alignment);
    }
    figures.peak = allocator.getPeak();
    figures.optimal = figures.peak == figures.liveBound;
    ledger.record(owner, pool, figures);
  }
  return success();
}

void AssignPass::runOnOperation() {
  ModuleOp module = getOperation();
  if (std::optional<Violation> violation = checkRules({.capacity = capacity})) {
    emitViolation(module.getLoc(), "the deployment", *violation, {});
    return signalPassFailure();
  }
  if (failed(prepareExport()))
    return signalPassFailure();

  Calls calls(module);
  PoolLedger ledger(module, calls);
  int64_t reuseLeft = reuseLimit;
  DenseSet<Operation *> refused;
  for (FunctionOpInterface function : calls.getCalleesFirst()) {
    // A callee's fault would only be reported again, for its frame.
    bool callsRefused =
        llvm::any_of(calls.getCallsFrom(function), [&](Operation *call) {
          return refused.contains(calls.getCallee(call));
        });
    if (callsRefused ||
        failed(placeFunction(function, calls, ledger, reuseLeft)))
      refused.insert(function);
  }
  if (failed(placeConstants(module, ledger)) || !refused.empty() ||
      failed(checkOutsiders(module, calls, ledger, capacity)))
    signalPassFailure();
}
