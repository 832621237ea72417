//===- Runtime.h - Loading and running compiled models ------------*- C -*-===//
//
// The C99 API that every compiled model's library exports.
//
// A function that can fail returns null, or an error that the caller destroys.
// Handles may be destroyed in any order and at any time: what is still in use
// lives on until its work is done. Destroying null does nothing. One thread
// may use a context at a time; all other handles may be shared freely.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_RUNTIME_RUNTIME_H
#define MEMPLAN_RUNTIME_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct MemPlanError MemPlanError;
typedef struct MemPlanDevice MemPlanDevice;
typedef struct MemPlanBuffer MemPlanBuffer;
typedef struct MemPlanEvent MemPlanEvent;
typedef struct MemPlanModel MemPlanModel;
typedef struct MemPlanContext MemPlanContext;
struct MemPlanHostFrame;

//===-- Errors ------------------------------------------------------------===//

/// Such as "misaligned" or "driver-failed".
const char *memplanErrorKind(const MemPlanError *error);
/// The kind in brackets, then the cause with its numbers.
const char *memplanErrorMessage(const MemPlanError *error);
/// The CUresult of the driver call that the message names, or 0.
int memplanErrorDriverResult(const MemPlanError *error);
void memplanErrorDestroy(MemPlanError *error);

//===-- Devices -----------------------------------------------------------===//

/// Uses GPU `ordinal`'s primary context, as the CUDA runtime API does. With a
/// null `driver`, loads the library that $MEMPLAN_DRIVER names, or else
/// libcuda.so.1. The simulator's library is a driver too.
MemPlanError *memplanDeviceOpenCuda(int ordinal, const char *driver,
                                    MemPlanDevice **device);
MemPlanError *memplanDeviceOpenCpu(MemPlanDevice **device);
const char *memplanDeviceName(const MemPlanDevice *device);
/// The first driver call that failed while something was being destroyed,
/// since this was last asked.
MemPlanError *memplanDeviceTakeCleanupError(MemPlanDevice *device);
void memplanDeviceDestroy(MemPlanDevice *device);

//===-- Buffers -----------------------------------------------------------===//

typedef enum MemPlanMemory {
  MemPlanMemoryDevice,
  /// Pinned host memory, which kernels use with no copy.
  MemPlanMemoryMapped,
  /// Ordinary host memory, which a GPU reaches only through copies.
  MemPlanMemoryPageable
} MemPlanMemory;

/// An `alignment` of 0 means 256 on the device, and a page on the host.
MemPlanError *memplanBufferAllocate(MemPlanDevice *device, MemPlanMemory memory,
                                    size_t bytes, size_t alignment,
                                    MemPlanBuffer **buffer);
/// Uses the caller's memory. MemPlanMemoryMapped pins ordinary host memory;
/// what CUDA has pinned already is wrapped as MemPlanMemoryDevice.
///
/// With a `release`, the buffer takes the memory over, and calls
/// `release(owner)` once no work uses it, even if this call fails. Without
/// one, memplanBufferDestroy waits for that work, and the memory is then the
/// caller's again.
MemPlanError *memplanBufferWrap(MemPlanDevice *device, MemPlanMemory memory,
                                void *data, size_t bytes,
                                void (*release)(void *), void *owner,
                                MemPlanBuffer **buffer);
size_t memplanBufferBytes(const MemPlanBuffer *buffer);
/// Null for a GPU's own memory.
void *memplanBufferHostData(const MemPlanBuffer *buffer);
/// Null for memory that the device cannot reach.
void *memplanBufferDeviceAddress(const MemPlanBuffer *buffer);
void memplanBufferDestroy(MemPlanBuffer *buffer);

//===-- Events ------------------------------------------------------------===//

MemPlanError *memplanEventCreate(MemPlanDevice *device, MemPlanEvent **event);
/// Makes the event stand for the work so far of any CUstream.
MemPlanError *memplanEventRecord(MemPlanEvent *event, void *stream);
MemPlanError *memplanEventWait(MemPlanEvent *event);
MemPlanError *memplanEventQuery(MemPlanEvent *event, bool *reached);
/// The CUevent, for cuStreamWaitEvent.
void *memplanEventHandle(const MemPlanEvent *event);
void memplanEventDestroy(MemPlanEvent *event);

//===-- Models ------------------------------------------------------------===//

/// A compiled model, as its library defines it.
typedef struct MemPlanProgram {
  const void *artifact;
  size_t artifactBytes;
  void (*entry)(struct MemPlanHostFrame *);
} MemPlanProgram;

/// Loads the kernels and the weights. Weights that were kept in a file are read
/// from `weightsPath` or, if that is null, from beside the model's library.
MemPlanError *memplanModelLoad(MemPlanDevice *device,
                               const MemPlanProgram *program,
                               const char *weightsPath, MemPlanModel **model);
/// The name of each entry, and null past the last.
const char *memplanModelEntryName(const MemPlanModel *model, size_t index);

typedef enum MemPlanRole {
  MemPlanArgument,
  MemPlanResult,
  /// A mutable global. All entries have the same ones.
  MemPlanVariable
} MemPlanRole;

/// -1 stands for a dynamic size, and for no bound.
typedef struct MemPlanDimension {
  int64_t size, bound;
} MemPlanDimension;

/// What it points to lasts as long as its model.
typedef struct MemPlanValue {
  /// The type is an element's, as MLIR writes it.
  const char *name, *type;
  size_t elementBytes, rank;
  const MemPlanDimension *shape;
  /// A plain number; an argument that a run may write.
  bool isScalar, isWritten;
  /// For a result: the argument that it is left in, or -1.
  int64_t inArgument;
} MemPlanValue;

/// Describes one of the values of entry number `entry`, if there is such a one.
bool memplanModelDescribe(const MemPlanModel *model, size_t entry,
                          MemPlanRole role, size_t index, MemPlanValue *value);

/// The workspace that a run needs if the arguments' `count` dynamic dimensions,
/// in order, have these sizes. A null `entry` is the first.
MemPlanError *memplanModelWorkspaceBytes(const MemPlanModel *model,
                                         const char *entry,
                                         const int64_t *sizes, size_t count,
                                         size_t *bytes);
void memplanModelDestroy(MemPlanModel *model);

//===-- Contexts ----------------------------------------------------------===//

/// All zero gives the defaults.
typedef struct MemPlanContextOptions {
  /// Null for one of the context's own. Contexts may share a workspace if
  /// events or waits keep their runs apart.
  MemPlanBuffer *workspace;
  /// Copy, and count, buffers that are pageable or misaligned. Otherwise
  /// binding one is an error.
  bool allowStaging;
  /// Time each kernel and transfer. This replays no graph.
  bool profile;
  /// Launch each kernel by itself.
  bool disableGraph;
} MemPlanContextOptions;

typedef struct MemPlanCounters {
  uint64_t runs;
  /// How often the graph was built or updated.
  uint64_t recordings;
  /// By every transfer of the context, the model's own included.
  uint64_t copiedBytes;
  /// The part of those that `allowStaging` caused.
  uint64_t stagedBytes;
} MemPlanCounters;

typedef enum MemPlanProfileFormat {
  MemPlanProfileTable,
  MemPlanProfileChromeTrace
} MemPlanProfileFormat;

typedef void (*MemPlanTask)(void *data, size_t index);
/// Calls `task(data, index)` once for each index below `count`, in any order
/// and on any threads, and returns when all have. No task waits for another.
typedef void (*MemPlanParallelFor)(void *user, MemPlanTask task, void *data,
                                   size_t count);

/// A stream, a workspace and mutable globals for `model`. `options` may be
/// null.
MemPlanError *memplanContextCreate(MemPlanModel *model,
                                   const MemPlanContextOptions *options,
                                   MemPlanContext **context);
/// Chooses the entry that later calls are about; at first, it is the model's
/// first. Each keeps its own bindings and results, and all share the state.
MemPlanError *memplanContextSelectEntry(MemPlanContext *context,
                                        const char *name);

/// Binds a dense, row-major buffer for all later runs. A static shape needs no
/// `sizes`, and then `rank` is 0.
MemPlanError *memplanContextBindArgument(MemPlanContext *context, size_t index,
                                         MemPlanBuffer *buffer,
                                         const int64_t *sizes, size_t rank);
MemPlanError *memplanContextSetScalar(MemPlanContext *context, size_t index,
                                      const void *value, size_t bytes);
/// A result with no buffer, as all are at first, is kept by the context.
MemPlanError *memplanContextBindResult(MemPlanContext *context, size_t index,
                                       MemPlanBuffer *buffer);
/// Runs a CPU model on at most `count` threads, the calling one among them, and
/// on no more than it was compiled for. Zero, the default, is one for each
/// core.
MemPlanError *memplanContextSetThreads(MemPlanContext *context, size_t count);
/// Runs it on the caller's own threads instead. The context then starts none.
MemPlanError *memplanContextSetParallelFor(MemPlanContext *context,
                                           MemPlanParallelFor parallelFor,
                                           void *user);
/// Checks the bindings, and builds the graph or starts the threads, which the
/// next run would do.
MemPlanError *memplanContextPrepare(MemPlanContext *context);
/// Queues a run after the context's earlier work and the `count` events in
/// `after`. Makes `done`, unless it is null, stand for the run's end.
MemPlanError *memplanContextRun(MemPlanContext *context,
                                MemPlanEvent *const *after, size_t count,
                                MemPlanEvent *done);
/// Queues a copy of the first `bytes` of a buffer, in order with the runs.
MemPlanError *memplanContextCopy(MemPlanContext *context, MemPlanBuffer *to,
                                 MemPlanBuffer *from, size_t bytes);
/// Waits for the context's work. Only this and memplanContextReadResult report
/// an assertion that failed in a kernel.
MemPlanError *memplanContextWait(MemPlanContext *context);
/// Writes the `rank` sizes that a result has in the latest run.
MemPlanError *memplanContextResultSizes(MemPlanContext *context, size_t index,
                                        int64_t *sizes, size_t rank);
/// Waits, then copies a result into `bytes` bytes of room at `host`.
MemPlanError *memplanContextReadResult(MemPlanContext *context, size_t index,
                                       void *host, size_t bytes);
/// Waits, then hands over the buffer in which the context kept a result.
MemPlanError *memplanContextTakeResult(MemPlanContext *context, size_t index,
                                       MemPlanBuffer **buffer);

/// Each waits, then copies all `bytes` of one variable or, with a null `name`,
/// of the whole state.
MemPlanError *memplanContextReadState(MemPlanContext *context, const char *name,
                                      void *host, size_t bytes);
MemPlanError *memplanContextWriteState(MemPlanContext *context,
                                       const char *name, const void *host,
                                       size_t bytes);
/// Gives every variable its first value again.
MemPlanError *memplanContextResetState(MemPlanContext *context);

MemPlanCounters memplanContextCounters(const MemPlanContext *context);
/// Waits, then renders the profile. `text` lasts until this is next called.
MemPlanError *memplanContextProfile(MemPlanContext *context,
                                    MemPlanProfileFormat format,
                                    const char **text);
/// The CUstream, for work of the caller's own between runs.
void *memplanContextStream(MemPlanContext *context);
/// Waits for the context's work first.
void memplanContextDestroy(MemPlanContext *context);

#ifdef __cplusplus
}
#endif

#endif // MEMPLAN_RUNTIME_RUNTIME_H
