//===- ReadPlan.cpp - From placed IR to a plan ----------------------------===//

#include "Dialect/Layout.h"
#include "Dialect/Pools.h"
#include "Dialect/Records.h"
#include "Dialect/Runs.h"
#include "Report/Occupancy.h"
#include "Report/Readers.h"
#include "Support/Entry.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Support/DebugStringHelper.h"

using namespace mlir;
using namespace memplan;

std::string memplan::formatLocation(Location loc) {
  auto place = loc->findInstanceOf<FileLineColLoc>();
  if (!place)
    return "";
  // Zero is how a location leaves a line or a column out.
  std::string text = place.getFilename().str();
  for (unsigned number : {place.getLine(), place.getColumn()})
    if (number)
      text += ":" + std::to_string(number);
  return text;
}

/// The weights if `isConstant`, and otherwise the state.
static int64_t countGlobalBytes(ModuleOp module, bool isConstant) {
  int64_t bytes = 0;
  auto count = [&](MemRefType type) {
    if (std::optional<Request> request = getRequest(type))
      bytes = addBytes(bytes, request->size.valueOr(kMaxBytes));
  };
  module.walk([&](Operation *op) {
    if (auto global = dyn_cast<memref::GlobalOp>(op);
        global && global.getConstant() == isConstant)
      count(global.getType());
    else if (auto constant = dyn_cast<ConstantOp>(op);
             constant && constant.getValue() && isConstant)
      count(constant.getType());
  });
  return bytes;
}

static std::vector<UnplannedBuffer> readUnplanned(ModuleOp module) {
  std::vector<UnplannedBuffer> unplanned;
  module.walk([&](Operation *op) {
    auto reason = kUnplannedAttr.get(op);
    if (reason && op->getNumResults())
      unplanned.push_back({formatLocation(op->getLoc()),
                           debugString(op->getResult(0).getType()),
                           reason.str()});
  });
  return unplanned;
}

static std::vector<Saving> readSavings(func::FuncOp entry) {
  std::vector<Saving> savings;
  if (ShrinkAttr record = readShrinkRecord(entry->getAttr(kShrinkAttr)))
    for (SavingAttr step : record.getSteps())
      savings.push_back({step.getTechnique().str(), step.getSavedBytes(),
                         step.getExtraMultiplyAdds(),
                         step.getExtraOperations()});
  return savings;
}

/// A nested group has a loop in each version of the tiles around it.
static std::vector<PlannedGroup> readGroups(ModuleOp module) {
  std::map<int64_t, PlannedGroup> groups;
  module.walk([&](Operation *op) {
    if (StreamAttr loop = kStreamAttr.get(op))
      groups.try_emplace(loop.getGroup(), loop.getGroup(), loop.getOps(),
                         loop.getTile(), loop.getTrips(),
                         loop.getCarriedBytes(), formatLocation(op->getLoc()));
  });
  module.walk([&](DmaStartOp start) {
    for (Operation *op = start; op; op = op->getParentOp())
      if (StreamAttr loop = kStreamAttr.get(op))
        groups[loop.getGroup()].transferredBytes =
            addBytes(groups[loop.getGroup()].transferredBytes,
                     std::max<int64_t>(start.getTotal().value_or(0), 0));
  });
  auto found = llvm::make_second_range(groups);
  return {found.begin(), found.end()};
}

static std::optional<int64_t> countLaunches(func::FuncOp entry) {
  Runs all{0, entry.getBody().hasOneBlock()};
  entry.walk([&](Operation *op) {
    all.isExact &= !isa<func::CallOp>(op);
    if (!isa<gpu::LaunchFuncOp, gpu::LaunchOp>(op))
      return;
    Runs runs = countRuns(op->getBlock());
    all = {all.count + runs.count, all.isExact && runs.isExact};
  });
  if (!all.isExact || all.count == 0 || all.count > 1e18)
    return std::nullopt;
  return std::llround(all.count);
}

/// Storage is padded in front until it is congruent to the pool's base.
static int64_t countBasePadding(const PlannedPool &pool) {
  CheckedInt alignment = pool.granule;
  for (const PlannedBuffer &buffer : pool.buffers)
    if (buffer.alignment > 0)
      alignment =
          commonAlignment(alignment.valueOr(kMaxBytes), buffer.alignment);
  return pool.base % alignment.valueOr(kMaxBytes);
}

static void addUpPools(Plan &plan) {
  plan.optimal = true;
  for (const PlannedPool *pool : getWorkspacePools(plan)) {
    plan.workspaceBytes = addBytes(plan.workspaceBytes, pool->peak);
    plan.liveBoundBytes = addBytes(plan.liveBoundBytes, pool->liveBound);
    plan.optimal &= pool->optimal;
    for (int64_t bytes : {countBasePadding(*pool), pool->peak, pool->appended})
      plan.reservedBytes = addBytes(plan.reservedBytes, bytes);
  }
  for (const PlannedPool &pool : plan.pools)
    if (pool.function == plan.entry)
      plan.appendedBytes = addBytes(plan.appendedBytes, pool.appended);
}

static Plan readEntry(ModuleOp module, func::FuncOp entry,
                      const PlanOptions &options) {
  Plan plan{.entry = entry.getSymName().str(),
            .target = options.target,
            .weightsBytes = countGlobalBytes(module, /*isConstant=*/true),
            .stateBytes = countGlobalBytes(module, /*isConstant=*/false),
            .launches = countLaunches(entry),
            .groups = readGroups(module),
            .pools = readPools(entry, options),
            .kernels = readKernels(module),
            .unplanned = readUnplanned(module),
            .savings = readSavings(entry)};
  if (IntegerAttr work = kMultiplyAddsAttr.get(entry))
    plan.multiplyAdds = work.getValue().getLimitedValue(kMaxBytes);
  for (const Saving &saving : plan.savings)
    plan.extraMultiplyAdds =
        addBytes(plan.extraMultiplyAdds, saving.extraMultiplyAdds);
  if (TransfersAttr transfers = kTransfersAttr.get(entry)) {
    plan.transferredBytes = transfers.getBytes();
    plan.leastTransferredBytes = transfers.getLeast();
    plan.cycles = transfers.getCycles();
    if (DenseI64ArrayAttr steps = transfers.getTimeline())
      for (int64_t index = 2; index < steps.size(); index += 3)
        plan.timeline.push_back(
            {steps[index - 2], steps[index - 1], steps[index]});
  }
  if (DenseI64ArrayAttr curve = kCurveAttr.get(entry))
    for (int64_t index = 1; index < curve.size(); index += 2)
      plan.recomputeCurve.emplace_back(curve[index], curve[index - 1]);
  addUpPools(plan);
  readScaling(entry, options, plan);
  plan.reservedBytes = addBytes(plan.reservedBytes, plan.stateBytes);
  // A CPU reads its weights where they lie; a GPU needs a copy.
  if (!plan.kernels.empty())
    plan.reservedBytes = addBytes(plan.reservedBytes, plan.weightsBytes);
  return plan;
}

llvm::Expected<Plan> memplan::readPlan(ModuleOp module,
                                       const PlanOptions &options) {
  auto entries = findEntries(module, options.entry);
  if (!entries)
    return entries.takeError();
  std::vector<Plan> plans;
  for (func::FuncOp entry : *entries)
    plans.push_back(readEntry(module, entry, options));
  Plan largest = *std::ranges::max_element(plans, {}, &Plan::workspaceBytes);
  for (const Plan &plan : plans) {
    if (plans.size() > 1)
      largest.entries.emplace_back(plan.entry, plan.workspaceBytes);
    largest.workspaceBytesAtSize =
        std::max(largest.workspaceBytesAtSize, plan.workspaceBytesAtSize);
  }
  return largest;
}
