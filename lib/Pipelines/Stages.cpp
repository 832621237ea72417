//===- Stages.cpp - The passes of the pipelines, in order -----------------===//

#include "Pipelines/Stages.h"

#include "memplan/Passes/CPU.h"
#include "memplan/Passes/Kernel.h"
#include "memplan/Passes/NVVM.h"
#include "memplan/Passes/Plan.h"
#include "memplan/Passes/Pool.h"
#include "memplan/Passes/Sanitize.h"
#include "memplan/Passes/Schedule.h"
#include "memplan/Passes/Shrink.h"
#include "memplan/Passes/Tile.h"
#include "memplan/Passes/Verify.h"
#include "memplan/Target.h"
#include "llvm/TargetParser/Triple.h"

using namespace mlir;
using namespace memplan;

static constexpr int64_t kRedZoneBytes = 64;

bool memplan::targetsGPU(const PlanOptions &options) {
  // memplan-declare-pools reports a target that does not load.
  std::optional<Target> target =
      llvm::expectedToOptional(loadTarget(options.target));
  return target && target->chip;
}

bool memplan::targetsScratchpad(const PlanOptions &options) {
  std::optional<Target> target =
      llvm::expectedToOptional(loadTarget(options.target));
  return target && target->hasComputePools();
}

static BackEnd getBackEnd(const PlanOptions &options) {
  if (targetsGPU(options))
    return BackEnd::CUDA;
  // The CPU only stands in for an accelerator, and runs the plan as it is.
  return options.emitsCode && !targetsScratchpad(options) ? BackEnd::CPU
                                                          : BackEnd::User;
}

static std::unique_ptr<Pass> createPoolsStage(const PlanOptions &options) {
  auto spell = [](std::optional<int64_t> size) {
    return size ? std::to_string(*size) : "";
  };
  std::optional<int64_t> addressMax = options.addressMax;
  if (!addressMax && options.target == "cpu" &&
      llvm::Triple(llvm::Triple::normalize(options.triple)).isArch32Bit())
    addressMax = UINT32_MAX;
  return createDeclarePoolsPass({options.target, spell(addressMax),
                                 spell(options.base), spell(options.granule)});
}

static std::unique_ptr<Pass> createShrinkStage(const PlanOptions &options,
                                               ShrinkAim aim) {
  SmallVector<std::string> skip(ArrayRef(options.skip));
  // Both give two buffers the same bytes, which these options are to rule out.
  if (options.reuseLimit || options.sanitize)
    skip.append({"in-place", "write-through"});
  // The sanitizer checks what lies in memory.
  if (options.sanitize)
    skip.push_back("registers");
  // An op in tiles is no longer one op that reads each element as it writes it.
  if (targetsScratchpad(options))
    skip.push_back("in-place");
  return createShrinkPass({options.shrink, skip, aim.goal, aim.extraWork,
                           aim.shares.pool, aim.shares.resident,
                           getBackEnd(options)});
}

/// From tensors or buffers to intervals.
static void addIntervalStages(OpPassManager &pm, const PlanOptions &options,
                              int64_t typicalSize) {
  // The sanitizer's red zones, like a global, stay where they were planned.
  bool scales = !options.sanitize &&
                options.workspace != WorkspaceMode::Global &&
                !options.isFreestanding;
  pm.addPass(
      createBufferizePass({llvm::to_vector(options.donate), options.entry}));
  pm.addPass(createPoolsStage(options));
  // A call's frame is always reused, and kernels are launched from the entry.
  pm.addPass(createInlineCallsPass(
      {.all = targetsGPU(options) || targetsScratchpad(options) ||
              options.reuseLimit || options.sanitize,
       .hasBounds = options.dynamicBound.has_value()}));
  pm.addPass(createCheckShapesPass());
  if (targetsGPU(options))
    pm.addPass(createOutlineLaunchesPass());
  pm.addPass(createCheckContractsPass());
  pm.addPass(createImportWorkgroupPass());
  pm.addPass(createImportPass(
      {.requirePlanned = options.requirePlanned,
       // With no heap, a result has nowhere else to be.
       .planResults =
           options.requirePlanned && options.workspace != WorkspaceMode::Alloc,
       .dynamicBound = options.dynamicBound.value_or(kMaxBytes),
       .io = options.io,
       .typicalSize = scales ? typicalSize : 0,
       .capacity = options.capacity.value_or(kMaxBytes)}));
}

/// From linalg ops on intervals to kernels.
static void addKernelStages(OpPassManager &pm, const PlanOptions &options) {
  pm.addPass(createTilePass({.fuse = options.shrink != ShrinkLevel::None,
                             .capacity = options.capacity.value_or(kMaxBytes),
                             .tf32 = options.tf32,
                             .tuning = options.tuning}));
}

/// From intervals and local buffers to verified offsets.
static void addOffsetStages(OpPassManager &pm, const PlanOptions &options) {
  int64_t capacity = options.capacity.value_or(kMaxBytes);
  pm.addPass(
      createAssignPass({.effort = options.effort,
                        .capacity = capacity,
                        .reuseLimit = options.reuseLimit.value_or(kMaxBytes),
                        .redZone = options.sanitize ? kRedZoneBytes : 0,
                        .exportProblem = options.exportProblem,
                        .entry = options.entry}));
  pm.addPass(createInsertBarriersPass());
  if (targetsGPU(options))
    pm.addPass(createChooseIndexWidthPass());
  pm.addPass(createAppendPass({capacity}));
  pm.addPass(createVerifyPass({capacity}));
}

void memplan::addPlaceStages(OpPassManager &pm, const PlanOptions &options,
                             ShrinkAim aim) {
  addIntervalStages(pm, options, aim.typicalSize);
  BackEnd backEnd = getBackEnd(options);
  pm.addPass(createExpandPass({backEnd}));
  pm.addPass(createShrinkStage(options, aim));
  if (backEnd == BackEnd::CUDA)
    addKernelStages(pm, options);
  else if (backEnd == BackEnd::CPU && !options.sanitize && !aim.isSmallest())
    pm.addPass(createAddScratchPass(
        {options.threads, options.capacity.value_or(kMaxBytes)}));
  if (backEnd != BackEnd::CUDA)
    pm.addPass(createFillPoolsPass({aim.shares.pool, aim.shares.tiles}));
  addOffsetStages(pm, options);
}

void memplan::addSanitizeStage(OpPassManager &pm, const PlanOptions &options) {
  if (options.sanitize)
    pm.addPass(createSanitizePass({kRedZoneBytes}));
}
