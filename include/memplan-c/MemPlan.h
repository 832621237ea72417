//===- MemPlan.h - The planner's C API ----------------------------*- C -*-===//
//
// It follows the conventions of MLIR's C API: an object is an opaque handle,
// what a `Create` or `Read` function returns needs a `Destroy`, and a failure
// is a diagnostic in the context. Link MemPlan::CAPI.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_C_MEMPLAN_H
#define MEMPLAN_C_MEMPLAN_H

#include "mlir-c/IR.h"
#include "mlir-c/Pass.h"

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(MemPlan, memplan);

/// Adds the memplan dialect, and all else that the pipelines need.
MLIR_CAPI_EXPORTED void
mlirMemPlanRegisterDialects(MlirDialectRegistry registry);

/// Makes every pass and pipeline known to `mlirParsePassPipeline`.
MLIR_CAPI_EXPORTED void mlirMemPlanRegisterPasses(void);

//===----------------------------------------------------------------------===//
// Options and pipelines
//===----------------------------------------------------------------------===//

typedef struct MlirMemPlanOptions {
  void *ptr;
} MlirMemPlanOptions;

/// Reads options as a pipeline takes them: `capacity=64KiB shrink=max`. Returns
/// null, after a diagnostic, if they are wrong.
MLIR_CAPI_EXPORTED MlirMemPlanOptions
mlirMemPlanOptionsCreateParse(MlirContext context, MlirStringRef text);
MLIR_CAPI_EXPORTED void mlirMemPlanOptionsDestroy(MlirMemPlanOptions options);

static inline bool mlirMemPlanOptionsIsNull(MlirMemPlanOptions options) {
  return !options.ptr;
}

/// Adds `memplan-place`: from tensors or buffers to placed memplan IR. `pm`
/// runs on a module, and keeps a copy of the options, here and below.
MLIR_CAPI_EXPORTED void mlirMemPlanAddPlacePipeline(MlirOpPassManager pm,
                                                    MlirMemPlanOptions options);

/// Adds `memplan-plan`: on to arenas, in upstream dialects only.
MLIR_CAPI_EXPORTED void mlirMemPlanAddPlanPipeline(MlirOpPassManager pm,
                                                   MlirMemPlanOptions options);

/// Adds `memplan-to-nvvm`: on to a GPU binary and its host code.
MLIR_CAPI_EXPORTED void mlirMemPlanAddNVVMPipeline(MlirOpPassManager pm,
                                                   MlirMemPlanOptions options);

/// Places new storage of a static memref `type` above all else in the named
/// pool of placed IR, and returns its `memplan.appended`. `value` may be null.
/// A refusal returns null, and leaves the module as it was.
MLIR_CAPI_EXPORTED MlirOperation mlirMemPlanAppendStorage(
    MlirModule module, MlirMemPlanOptions options, MlirStringRef pool,
    MlirStringRef name, MlirType type, MlirAttribute value, int64_t alignment);

//===----------------------------------------------------------------------===//
// Reading a plan back
//===----------------------------------------------------------------------===//

typedef struct MlirMemPlanPlan {
  void *ptr;
} MlirMemPlanPlan;

/// The figures at the top of the JSON report.
typedef struct MlirMemPlanFigures {
  int64_t workspaceBytes, liveBoundBytes;
  int64_t weightsBytes, appendedBytes, reservedBytes;
  bool optimal;
  intptr_t numPools, numUnplanned;
} MlirMemPlanFigures;

/// One pool, as one function uses it. Strings last as long as their plan.
typedef struct MlirMemPlanPool {
  MlirStringRef name, function;
  int64_t peak, liveBound, appended;
  intptr_t numBuffers;
} MlirMemPlanPool;

typedef struct MlirMemPlanBuffer {
  MlirStringRef name, location;
  /// Negative where planning failed before the buffer was placed.
  int64_t offset;
  int64_t size, reserved;
} MlirMemPlanBuffer;

/// Reads the plan from what `memplan-place` left, whether it succeeded or not.
/// Returns null, after a diagnostic, if the module has no such entry.
MLIR_CAPI_EXPORTED MlirMemPlanPlan
mlirMemPlanPlanRead(MlirModule module, MlirMemPlanOptions options);
MLIR_CAPI_EXPORTED void mlirMemPlanPlanDestroy(MlirMemPlanPlan plan);

static inline bool mlirMemPlanPlanIsNull(MlirMemPlanPlan plan) {
  return !plan.ptr;
}

MLIR_CAPI_EXPORTED MlirMemPlanFigures
mlirMemPlanPlanGetFigures(MlirMemPlanPlan plan);

/// Positions must be in range, here and below.
MLIR_CAPI_EXPORTED MlirMemPlanPool mlirMemPlanPlanGetPool(MlirMemPlanPlan plan,
                                                          intptr_t pool);
MLIR_CAPI_EXPORTED MlirMemPlanBuffer
mlirMemPlanPlanGetBuffer(MlirMemPlanPlan plan, intptr_t pool, intptr_t buffer);

/// Each passes its text to `callback`, in pieces.
MLIR_CAPI_EXPORTED void mlirMemPlanPlanPrintText(MlirMemPlanPlan plan,
                                                 MlirStringCallback callback,
                                                 void *userData);
MLIR_CAPI_EXPORTED void mlirMemPlanPlanPrintJSON(MlirMemPlanPlan plan,
                                                 MlirStringCallback callback,
                                                 void *userData);
MLIR_CAPI_EXPORTED void mlirMemPlanPlanPrintHTML(MlirMemPlanPlan plan,
                                                 MlirStringCallback callback,
                                                 void *userData);

#ifdef __cplusplus
}
#endif

#endif // MEMPLAN_C_MEMPLAN_H
