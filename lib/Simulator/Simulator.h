//===- Simulator.h - A stand-in for the CUDA driver -------------*- C++ -*-===//
//
// There is one simulated device in a process, as there is one driver. Every
// function here, and in the table, may be called from any thread.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_SIMULATOR_SIMULATOR_H
#define MEMPLAN_SIMULATOR_SIMULATOR_H

#include "Runtime/Driver.h"

#include <map>

namespace memplan::sim {

/// The table of a device that runs NVPTX bitcode.
const runtime::Driver &getDriver();

/// What the warps of a kernel did, summed over its launches.
struct Counters {
  int64_t launches = 0;
  /// Passes through shared memory beyond those that the accesses' width needs.
  int64_t bankConflicts = 0;
  /// The bytes that threads asked to load or store.
  int64_t globalBytesRequested = 0;
  /// The 32-byte sectors that each request of a warp touched, in bytes.
  int64_t globalBytesMoved = 0;
};

struct Statistics {
  /// Allocations and handles that were made and not given back.
  int64_t liveObjects = 0;
  int64_t objectsCreated = 0;
  /// Of device and of pinned memory.
  int64_t allocations = 0;
  /// These three count work that has run, not work that is queued.
  int64_t bytesCopied = 0;
  int64_t kernelLaunches = 0;
  int64_t graphLaunches = 0;
  std::map<std::string, Counters> kernels;
};

Statistics getStatistics();

/// What the device says it is.
struct DeviceModel {
  int major = 9;
  int minor = 0;
  int sharedBytesOptIn = 232448;
  uint64_t memoryBytes = uint64_t{80} << 30;
};

/// Destroys everything on the device, and clears its statistics.
void reset(const DeviceModel &model = {});

/// The driver cannot see the host's loads and stores. This says whether one of
/// these bytes would race with work that nobody has waited for.
runtime::Status checkHostAccess(const void *begin, size_t bytes, bool writes);

} // namespace memplan::sim

#endif // MEMPLAN_SIMULATOR_SIMULATOR_H
