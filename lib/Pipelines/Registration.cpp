//===- Registration.cpp - Dialects, passes and pipelines by name ----------===//

#include "Pipelines/PipelineOptions.h"
#include "memplan/Dialect/MemPlan.h"
#include "memplan/Passes/CPU.h"
#include "memplan/Passes/Kernel.h"
#include "memplan/Passes/NVVM.h"
#include "memplan/Passes/Plan.h"
#include "memplan/Passes/Pool.h"
#include "memplan/Passes/Sanitize.h"
#include "memplan/Passes/Schedule.h"
#include "memplan/Passes/Shrink.h"
#include "memplan/Passes/Tile.h"
#include "memplan/Passes/ToMemRef.h"
#include "memplan/Passes/Verify.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"

#include <mutex>

using namespace mlir;
using namespace memplan;

void memplan::registerDialects(DialectRegistry &registry) {
  registry.insert<MemPlanDialect>();
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerAllToLLVMIRTranslations(registry);
}

static void registerPassFamilies() {
  registerCPUPasses();
  registerNVVMPasses();
  registerSchedulePasses();
  registerPlanPasses();
  registerKernelPasses();
  registerPoolPasses();
  registerVerifyPasses();
  registerSanitizePasses();
  registerShrinkPasses();
  registerTilePasses();
  registerToMemRefPasses();
}

static void registerPipelines() {
  registerPlanPipeline("memplan-place",
                       "Give every temporary a verified offset, in memplan IR",
                       buildPlacePipeline);
  registerPlanPipeline("memplan-plan",
                       "Put every temporary on an arena, in upstream dialects",
                       buildPlanPipeline);
  registerPlanPipeline("memplan-to-nvvm",
                       "Compile to a GPU binary and its host code",
                       buildNVVMPipeline, kDefaultChip);
}

void memplan::registerPasses() {
  // Registering a pipeline's name twice is fatal.
  static std::once_flag once;
  std::call_once(once, [] {
    registerPassFamilies();
    registerPipelines();
  });
}
