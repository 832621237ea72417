//===- Plugin.cpp - MemPlan for stock mlir-opt ----------------------------===//

#include "memplan/Dialect/MemPlan.h"
#include "memplan/Pipelines.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "MemPlan", MEMPLAN_VERSION,
          [](mlir::DialectRegistry *registry) {
            registry->insert<memplan::MemPlanDialect>();
            // So that either flag alone is enough to run a pipeline.
            memplan::registerPasses();
          }};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "MemPlan", MEMPLAN_VERSION,
          memplan::registerPasses};
}
