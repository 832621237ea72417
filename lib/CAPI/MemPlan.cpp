//===- MemPlan.cpp - The planner's C API ----------------------------------===//

#include "memplan-c/MemPlan.h"

#include "Pipelines/PipelineOptions.h"
#include "memplan/Append.h"
#include "memplan/Report.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Registration.h"
#include "mlir/CAPI/Utils.h"

using namespace mlir;
using namespace memplan;

DEFINE_C_API_PTR_METHODS(MlirMemPlanOptions, PlanOptions)
DEFINE_C_API_PTR_METHODS(MlirMemPlanPlan, Plan)

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(MemPlan, memplan, MemPlanDialect)

void mlirMemPlanRegisterDialects(MlirDialectRegistry registry) {
  registerDialects(*unwrap(registry));
}

void mlirMemPlanRegisterPasses() { registerPasses(); }

MlirMemPlanOptions mlirMemPlanOptionsCreateParse(MlirContext context,
                                                 MlirStringRef text) {
  FailureOr<PlanOptions> options =
      parsePlanOptions(unwrap(text), "cpu", [&](const Twine &message) {
        return emitError(UnknownLoc::get(unwrap(context)), message);
      });
  return wrap(failed(options) ? nullptr : new PlanOptions(std::move(*options)));
}

void mlirMemPlanOptionsDestroy(MlirMemPlanOptions options) {
  delete unwrap(options);
}

void mlirMemPlanAddPlacePipeline(MlirOpPassManager pm,
                                 MlirMemPlanOptions options) {
  buildPlacePipeline(*unwrap(pm), *unwrap(options));
}

void mlirMemPlanAddPlanPipeline(MlirOpPassManager pm,
                                MlirMemPlanOptions options) {
  buildPlanPipeline(*unwrap(pm), *unwrap(options));
}

void mlirMemPlanAddNVVMPipeline(MlirOpPassManager pm,
                                MlirMemPlanOptions options) {
  buildNVVMPipeline(*unwrap(pm), *unwrap(options));
}

MlirOperation mlirMemPlanAppendStorage(MlirModule module,
                                       MlirMemPlanOptions options,
                                       MlirStringRef pool, MlirStringRef name,
                                       MlirType type, MlirAttribute value,
                                       int64_t alignment) {
  Location loc = unwrap(module).getLoc();
  auto poolOp = unwrap(module).lookupSymbol<PoolOp>(unwrap(pool));
  StorageRequest request{unwrap(name), dyn_cast<MemRefType>(unwrap(type)),
                         dyn_cast_if_present<ElementsAttr>(unwrap(value)),
                         alignment};
  if (!poolOp) {
    emitError(loc) << "the module has no pool @" << unwrap(pool);
    return {};
  }
  if (!request.type || (unwrap(value) && !request.value)) {
    emitError(loc, "appended storage needs a memref type, and elements or null "
                   "as its value");
    return {};
  }
  FailureOr<AppendedOp> appended = appendStorage(
      loc, poolOp, request, unwrap(options)->capacity.value_or(kMaxBytes));
  return wrap(failed(appended) ? nullptr : appended->getOperation());
}

MlirMemPlanPlan mlirMemPlanPlanRead(MlirModule module,
                                    MlirMemPlanOptions options) {
  llvm::Expected<Plan> plan = readPlan(unwrap(module), *unwrap(options));
  if (plan)
    return wrap(new Plan(std::move(*plan)));
  emitError(unwrap(module).getLoc(), toString(plan.takeError()));
  return {};
}

void mlirMemPlanPlanDestroy(MlirMemPlanPlan plan) { delete unwrap(plan); }

MlirMemPlanFigures mlirMemPlanPlanGetFigures(MlirMemPlanPlan plan) {
  const Plan &it = *unwrap(plan);
  return {.workspaceBytes = it.workspaceBytes,
          .liveBoundBytes = it.liveBoundBytes,
          .weightsBytes = it.weightsBytes,
          .appendedBytes = it.appendedBytes,
          .reservedBytes = it.reservedBytes,
          .optimal = it.optimal,
          .numPools = std::ssize(it.pools),
          .numUnplanned = std::ssize(it.unplanned)};
}

MlirMemPlanPool mlirMemPlanPlanGetPool(MlirMemPlanPlan plan, intptr_t pool) {
  const PlannedPool &it = unwrap(plan)->pools[pool];
  return {.name = wrap(StringRef(it.name)),
          .function = wrap(StringRef(it.function)),
          .peak = it.peak,
          .liveBound = it.liveBound,
          .appended = it.appended,
          .numBuffers = std::ssize(it.buffers)};
}

MlirMemPlanBuffer mlirMemPlanPlanGetBuffer(MlirMemPlanPlan plan, intptr_t pool,
                                           intptr_t buffer) {
  const PlannedBuffer &it = unwrap(plan)->pools[pool].buffers[buffer];
  return {.name = wrap(StringRef(it.name)),
          .location = wrap(StringRef(it.location)),
          .offset = it.offset.value_or(-1),
          .size = it.size,
          .reserved = it.reserved};
}

void mlirMemPlanPlanPrintText(MlirMemPlanPlan plan, MlirStringCallback callback,
                              void *userData) {
  mlir::detail::CallbackOstream os(callback, userData);
  printText(*unwrap(plan), os);
}

void mlirMemPlanPlanPrintJSON(MlirMemPlanPlan plan, MlirStringCallback callback,
                              void *userData) {
  mlir::detail::CallbackOstream os(callback, userData);
  printJSON(*unwrap(plan), os);
}

void mlirMemPlanPlanPrintHTML(MlirMemPlanPlan plan, MlirStringCallback callback,
                              void *userData) {
  mlir::detail::CallbackOstream os(callback, userData);
  printHTML(*unwrap(plan), os);
}
