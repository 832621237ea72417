//===- Driver.h - The one table of CUDA driver functions --------*- C++ -*-===//
//
// The runtime reaches a device only through this table, which is filled from
// libcuda or by the simulator. The declarations are our own, so that building
// needs no toolkit; a test compares each of them with cuda.h.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_RUNTIME_DRIVER_H
#define MEMPLAN_RUNTIME_DRIVER_H

#include "Runtime/DriverTypes.h"
#include "Runtime/HostABI.h"
#include "memplan/Runtime/Status.h"

/// X(member, versioned symbol in libcuda, parameters). All return cu::Result,
/// and all exist in CUDA 12.0 and later.
// clang-format off
#define MEMPLAN_DRIVER_FUNCTIONS(X)                                            \
  X(init, cuInit, (unsigned flags))                                            \
  X(getErrorName, cuGetErrorName, (cu::Result error, const char **name))       \
  X(deviceGet, cuDeviceGet, (cu::Device *device, int ordinal))                 \
  X(deviceGetName, cuDeviceGetName, (char *name, int size, cu::Device device)) \
  X(deviceGetAttribute, cuDeviceGetAttribute,                                  \
    (int *value, cu::DeviceAttribute attribute, cu::Device device))            \
  X(primaryCtxRetain, cuDevicePrimaryCtxRetain,                                \
    (cu::Context *context, cu::Device device))                                 \
  X(primaryCtxRelease, cuDevicePrimaryCtxRelease_v2, (cu::Device device))      \
  X(ctxPushCurrent, cuCtxPushCurrent_v2, (cu::Context context))                \
  X(ctxPopCurrent, cuCtxPopCurrent_v2, (cu::Context *context))                 \
  X(moduleLoadData, cuModuleLoadData, (cu::Module *module, const void *image)) \
  X(moduleUnload, cuModuleUnload, (cu::Module module))                         \
  X(moduleGetFunction, cuModuleGetFunction,                                    \
    (cu::Function *function, cu::Module module, const char *name))             \
  X(moduleGetGlobal, cuModuleGetGlobal_v2,                                     \
    (cu::Address *address, size_t *bytes, cu::Module module,                   \
     const char *name))                                                        \
  X(funcSetAttribute, cuFuncSetAttribute,                                      \
    (cu::Function function, cu::FunctionAttribute attribute, int value))       \
  X(memGetInfo, cuMemGetInfo_v2, (size_t *free, size_t *total))                \
  X(memAlloc, cuMemAlloc_v2, (cu::Address *address, size_t bytes))             \
  X(memFree, cuMemFree_v2, (cu::Address address))                              \
  X(memHostAlloc, cuMemHostAlloc, (void **host, size_t bytes, unsigned flags)) \
  X(memFreeHost, cuMemFreeHost, (void *host))                                  \
  X(memHostRegister, cuMemHostRegister_v2,                                     \
    (void *host, size_t bytes, unsigned flags))                                \
  X(memHostUnregister, cuMemHostUnregister, (void *host))                      \
  X(memHostGetDevicePointer, cuMemHostGetDevicePointer_v2,                     \
    (cu::Address *address, void *host, unsigned flags))                        \
  X(memcpyHtoDAsync, cuMemcpyHtoDAsync_v2,                                     \
    (cu::Address to, const void *from, size_t bytes, cu::Stream stream))       \
  X(memcpyDtoHAsync, cuMemcpyDtoHAsync_v2,                                     \
    (void *to, cu::Address from, size_t bytes, cu::Stream stream))             \
  X(memcpyAsync, cuMemcpyAsync,                                                \
    (cu::Address to, cu::Address from, size_t bytes, cu::Stream stream))       \
  X(memsetD8Async, cuMemsetD8Async,                                            \
    (cu::Address to, unsigned char value, size_t count, cu::Stream stream))    \
  X(memsetD16Async, cuMemsetD16Async,                                          \
    (cu::Address to, unsigned short value, size_t count, cu::Stream stream))   \
  X(memsetD32Async, cuMemsetD32Async,                                          \
    (cu::Address to, unsigned value, size_t count, cu::Stream stream))         \
  X(streamCreate, cuStreamCreate, (cu::Stream *stream, unsigned flags))        \
  X(streamDestroy, cuStreamDestroy_v2, (cu::Stream stream))                    \
  X(streamSynchronize, cuStreamSynchronize, (cu::Stream stream))               \
  X(streamWaitEvent, cuStreamWaitEvent,                                        \
    (cu::Stream stream, cu::Event event, unsigned flags))                      \
  X(streamBeginCapture, cuStreamBeginCapture_v2,                               \
    (cu::Stream stream, cu::CaptureMode mode))                                 \
  X(streamEndCapture, cuStreamEndCapture,                                      \
    (cu::Stream stream, cu::Graph *graph))                                     \
  X(eventCreate, cuEventCreate, (cu::Event *event, unsigned flags))            \
  X(eventDestroy, cuEventDestroy_v2, (cu::Event event))                        \
  X(eventRecord, cuEventRecord, (cu::Event event, cu::Stream stream))          \
  X(eventQuery, cuEventQuery, (cu::Event event))                               \
  X(eventSynchronize, cuEventSynchronize, (cu::Event event))                   \
  X(eventElapsedTime, cuEventElapsedTime,                                      \
    (float *milliseconds, cu::Event start, cu::Event end))                     \
  X(graphInstantiate, cuGraphInstantiateWithFlags,                             \
    (cu::GraphExec *exec, cu::Graph graph, unsigned long long flags))          \
  X(graphExecUpdate, cuGraphExecUpdate_v2,                                     \
    (cu::GraphExec exec, cu::Graph graph, cu::GraphUpdateInfo *info))          \
  X(graphLaunch, cuGraphLaunch, (cu::GraphExec exec, cu::Stream stream))       \
  X(graphDestroy, cuGraphDestroy, (cu::Graph graph))                           \
  X(graphExecDestroy, cuGraphExecDestroy, (cu::GraphExec exec))                \
  X(launchKernel, cuLaunchKernel,                                              \
    (cu::Function function, unsigned gridX, unsigned gridY, unsigned gridZ,    \
     unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,  \
     cu::Stream stream, void **parameters, void **extra))                      \
  X(tensorMapEncodeTiled, cuTensorMapEncodeTiled,                              \
    (cu::TensorMap *map, cu::TensorMapEnum dataType, uint32_t rank,            \
     void *address, const uint64_t *sizes, const uint64_t *strides,            \
     const uint32_t *box, const uint32_t *elementStrides,                      \
     cu::TensorMapEnum interleave, cu::TensorMapEnum swizzle,                  \
     cu::TensorMapEnum l2Promotion, cu::TensorMapEnum fill))                   \
  X(texObjectCreate, cuTexObjectCreate,                                        \
    (cu::Texture *texture, const cu::ResourceDesc *resource,                   \
     const cu::TextureDesc *sampling, const cu::ResourceViewDesc *view))       \
  X(texObjectDestroy, cuTexObjectDestroy, (cu::Texture texture))
// clang-format on

namespace memplan::runtime {

/// One buffer within a kernel's dynamic shared memory.
struct SharedRange {
  std::string name;
  int64_t offset = 0;
  int64_t bytes = 0;
};

/// What the simulator is told, or asked, beyond what CUDA has words for.
struct SimulatorHooks {
  /// Stands in for `moduleLoadData`. The bitcode is copied.
  cu::Result (*loadBitcode)(cu::Module *module, const void *bitcode,
                            size_t bytes);
  /// Gives a kernel's shared buffers, once, after `moduleGetFunction`.
  cu::Result (*describeKernel)(cu::Function function, const SharedRange *ranges,
                               size_t count);
  /// Gives the global bytes that the next `launchKernel` on `stream` may
  /// touch. They are copied, names too. A launch without them is checked
  /// against whole allocations.
  cu::Result (*describeLaunch)(cu::Stream stream, const MemPlanExtent *extents,
                               size_t count);
  /// Why this thread's last call failed, in words: the broken rule, the race
  /// or the access out of bounds.
  const char *(*explainFailure)();
};

struct Driver {
// NOLINTBEGIN(bugprone-macro-parentheses)
#define MEMPLAN_DECLARE(member, symbol, parameters)                            \
  cu::Result(*member) parameters = nullptr;
  MEMPLAN_DRIVER_FUNCTIONS(MEMPLAN_DECLARE)
#undef MEMPLAN_DECLARE
  // NOLINTEND(bugprone-macro-parentheses)

  /// Null for a real driver.
  const SimulatorHooks *simulator = nullptr;
};

/// The table of a shared library: libcuda's, or the simulator's where the
/// library exports `const Driver *memplanSimulatorDriver()`. The library stays
/// loaded, as CUDA requires.
Result<Driver> loadDriver(const std::string &library = "libcuda.so.1");

} // namespace memplan::runtime

#endif // MEMPLAN_RUNTIME_DRIVER_H
