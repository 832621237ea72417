//===- HostABI.h - What generated host code may call ------------*- C++ -*-===//
//
// A model's host code is one C function, `void memplan_host_entry(frame)`. It
// reaches the device only through `frame->calls`. Every field and parameter
// here is a pointer or a 64-bit integer, so that generating calls is simple.
//
// A call that fails does not return: it unwinds to the runtime, which reports
// the error and reclaims what `allocate` gave out. Host code checks nothing.
//
// On a GPU, work is queued in order on one stream, and host code never loads
// or stores through a device address. The runtime records the calls once and
// replays them until an argument's address, shape or scalar value changes.
// On the CPU the same calls act at once, on host memory, and host code may use
// that memory directly.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_RUNTIME_HOSTABI_H
#define MEMPLAN_RUNTIME_HOSTABI_H

#include <cstdint>

extern "C" {

struct MemPlanHostCalls;

struct MemPlanHostArgument {
  /// A buffer's first element on the device, dense and row-major; or the host
  /// address of a scalar.
  void *data;
  /// One for each dimension. The runtime has checked them against the
  /// signature and its bounds.
  const int64_t *sizes;
};

/// The versions of a CPU model's code: levels 1, 3 and 4 of the x86-64 ABI.
enum MemPlanInstructionSet : int64_t {
  kMemPlanSSE2,
  kMemPlanAVX2,
  kMemPlanAVX512
};

struct MemPlanHostFrame {
  const MemPlanHostCalls *calls;
  const MemPlanHostArgument *arguments;
  /// Offset 0 of the global pool. Appended storage follows the intervals.
  void *workspace;
  /// Read-only, and shared by every context.
  void *weights;
  /// Mutable globals: each context has its own, kept from run to run.
  void *state;
  /// Offset 0 of the host pool: pinned, and mapped at this address for both
  /// kernels and host code.
  void *staging;
  /// A 32-bit device word. A kernel stores `i + 1` there to fail the run with
  /// `Artifact::assertions[i]`.
  void *assertionFlag;
  /// The best version that may run, for code that has several.
  MemPlanInstructionSet instructionSet;
  /// The number of the entry to run.
  int64_t entry;
};

enum : int64_t { kMemPlanRead = 1, kMemPlanWrite = 2 };

/// The global bytes that a launch may touch through one of its parameters.
struct MemPlanExtent {
  int64_t parameter;
  const void *begin;
  int64_t bytes;
  /// kMemPlanRead, kMemPlanWrite, or both.
  int64_t access;
  const char *name;
};

/// The operands of cuTensorMapEncodeTiled. Dimensions run innermost first.
struct MemPlanTensorMapSpec {
  void *address;
  /// Values of CUtensorMapDataType, -Interleave, -Swizzle, -L2promotion and
  /// -FloatOOBfill.
  int64_t dataType, interleave, swizzle, l2Promotion, fill;
  int64_t rank;
  int64_t sizes[5];
  /// In bytes, of dimensions 1 and up.
  int64_t strides[4];
  int64_t box[5];
};

/// A one-channel image with clamped borders and unnormalised coordinates.
struct MemPlanTextureSpec {
  void *address;
  /// 4 for f32, 2 for f16.
  int64_t elementBytes;
  int64_t width, height, pitchBytes;
  /// Nonzero for linear filtering, zero for the nearest element.
  int64_t linear;
};

struct MemPlanPrintSpec {
  const void *address;
  /// Of f32, f64, i32 or i64.
  int64_t isFloat, elementBytes;
  int64_t rank;
  /// In elements.
  const int64_t *sizes, *strides;
};

/// One iteration of a parallel loop. Of the calls, it may make only `fail`.
using MemPlanHostTask = void (*)(void *captures, int64_t index,
                                 MemPlanHostFrame *);

struct MemPlanHostCalls {
  /// Launches `Artifact::kernels[kernel]`. `parameters` points at each value.
  /// An empty grid does nothing.
  void (*launch)(MemPlanHostFrame *, int64_t kernel, int64_t gridX,
                 int64_t gridY, int64_t gridZ, int64_t blockX, int64_t blockY,
                 int64_t blockZ, int64_t sharedBytes, void **parameters,
                 const MemPlanExtent *extents, int64_t extentCount);
  /// Copies between device ranges, or the host pool, that do not overlap.
  void (*copy)(MemPlanHostFrame *, void *to, const void *from, int64_t bytes);
  /// Stores the low `elementBytes` (1, 2 or 4) of `pattern`, `count` times.
  void (*fill)(MemPlanHostFrame *, void *to, int64_t pattern,
               int64_t elementBytes, int64_t count);
  /// Copies host bytes to the device. They may change once this returns.
  void (*write)(MemPlanHostFrame *, void *to, const void *host, int64_t bytes);
  /// Waits for the work so far, then copies device bytes to the host. With 0
  /// bytes it only waits. It needs `Artifact::replayable` to be false.
  void (*read)(MemPlanHostFrame *, void *host, const void *from, int64_t bytes);
  /// Device memory outside the plan. The context keeps it for later runs.
  void *(*allocate)(MemPlanHostFrame *, int64_t bytes, int64_t alignment);
  void (*release)(MemPlanHostFrame *, void *address);
  /// States result `index`'s sizes, one for each dimension, and returns its
  /// device storage; a scalar's too is device storage. Called once a run for
  /// each result, except one that lies in a donated argument.
  void *(*result)(MemPlanHostFrame *, int64_t index, const int64_t *sizes);
  /// Writes a tensor map to 128 aligned device bytes at `to`.
  void (*tensorMap)(MemPlanHostFrame *, void *to, const MemPlanTensorMapSpec *);
  /// A texture object, which the context owns.
  int64_t (*texture)(MemPlanHostFrame *, const MemPlanTextureSpec *);
  /// Ends the run. The message may start with a kind in brackets; each `{}` in
  /// it is replaced by the next of `values`.
  void (*fail)(MemPlanHostFrame *, const char *message, const int64_t *values,
               int64_t valueCount);
  /// The device address of a global of `Artifact::modules[module]`.
  void *(*symbol)(MemPlanHostFrame *, int64_t module, const char *name);
  /// Runs `task` for each index below `count`, on the context's threads, and
  /// waits. If several fail, the run ends with the failure of the first.
  void (*parallel)(MemPlanHostFrame *, MemPlanHostTask task, void *captures,
                   int64_t count);

  /// Where the workspace scales with the shapes: states its size, before any
  /// other call, and returns what to use in place of the frame's.
  void *(*workspace)(MemPlanHostFrame *, int64_t bytes);

  /// Where the CPU stands in for an accelerator: a DMA has moved these bytes.
  void (*countTransfer)(MemPlanHostFrame *, int64_t bytes);

  /// Writes a tensor map to 128 host bytes, which a launch then passes.
  void (*encodeTensorMap)(MemPlanHostFrame *, void *host,
                          const MemPlanTensorMapSpec *);
  /// Waits, as `read` does, then prints a buffer to the standard output.
  void (*print)(MemPlanHostFrame *, const MemPlanPrintSpec *);
};

using MemPlanHostEntry = void (*)(MemPlanHostFrame *);

} // extern "C"

namespace memplan::runtime {
inline constexpr char kHostEntryName[] = "memplan_host_entry";
} // namespace memplan::runtime

#endif // MEMPLAN_RUNTIME_HOSTABI_H
