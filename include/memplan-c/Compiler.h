//===- Compiler.h - Plan and compile a model, from C ------------*- C++ -*-===//
//
// What the `memplan` command does, for callers that have a model's bytes and no
// MLIR of their own. Errors are the runtime's; see memplan/Runtime/Runtime.h.
// Planning recurses as MLIR does, so give it a thread with a large stack.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_INCLUDE_MEMPLAN_C_COMPILER_H
#define MEMPLAN_INCLUDE_MEMPLAN_C_COMPILER_H

#include "memplan-c/MemPlan.h"
#include "memplan/Runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct MemPlanSource MemPlanSource;
typedef struct MemPlanExecutable MemPlanExecutable;

/// Every field may be null.
typedef struct MemPlanCompilerOptions {
  /// As a pipeline takes them: `capacity=64KiB shrink=max`.
  const char *plan;
  /// The values of the command's options of these names.
  const char *cpu, *device, *weights, *randomWeights;
  /// Hears what is being done. Returning false ends a solve with its best plan.
  bool (*onActivity)(void *user, const char *activity);
  /// Hears of each warning and remark.
  void (*onWarning)(void *user, const char *message);
  void *user;
} MemPlanCompilerOptions;

/// Reads MLIR text or bytecode. Messages call it `name`.
MLIR_CAPI_EXPORTED MemPlanError *memplanSourceParse(const char *name,
                                                    MlirStringRef bytes,
                                                    MemPlanSource **source);
/// Gives `dense_resource<key>` its bytes, which must outlive the source.
MLIR_CAPI_EXPORTED MemPlanError *memplanSourceSetResource(MemPlanSource *source,
                                                          const char *key,
                                                          MlirStringRef bytes);
/// Writes it as bytecode, with its resources.
MLIR_CAPI_EXPORTED MemPlanError *memplanSourceWrite(MemPlanSource *source,
                                                    const char *path);
/// This and the next use the source up; it can then only be destroyed.
MLIR_CAPI_EXPORTED MemPlanError *
memplanSourcePlan(MemPlanSource *source, const MemPlanCompilerOptions *options,
                  MlirMemPlanPlan *plan);
MLIR_CAPI_EXPORTED MemPlanError *
memplanSourceCompile(MemPlanSource *source,
                     const MemPlanCompilerOptions *options,
                     MlirMemPlanPlan *plan, MemPlanExecutable **executable);
MLIR_CAPI_EXPORTED void memplanSourceDestroy(MemPlanSource *source);

/// Opens a library that was compiled earlier.
MLIR_CAPI_EXPORTED MemPlanError *
memplanExecutableLoad(const char *path, const MemPlanCompilerOptions *options,
                      MemPlanExecutable **executable);
/// Writes a library and its header.
MLIR_CAPI_EXPORTED MemPlanError *
memplanExecutableSave(const MemPlanExecutable *executable, const char *path);
/// Both belong to the executable, which must outlive their contexts.
MLIR_CAPI_EXPORTED MemPlanDevice *
memplanExecutableDevice(const MemPlanExecutable *executable);
MLIR_CAPI_EXPORTED MemPlanModel *
memplanExecutableModel(const MemPlanExecutable *executable);
MLIR_CAPI_EXPORTED void memplanExecutableDestroy(MemPlanExecutable *executable);

/// Places the buffers of a problem in CSV. The plan has one pool, with them in
/// their order.
MLIR_CAPI_EXPORTED MemPlanError *
memplanSolve(const char *name, MlirStringRef csv,
             const MemPlanCompilerOptions *options, MlirMemPlanPlan *plan);

#ifdef __cplusplus
}
#endif

#endif // MEMPLAN_INCLUDE_MEMPLAN_C_COMPILER_H
