//===- RunOnce.h - Load a model, and run it on host arrays ------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_RUNONCE_H
#define MEMPLAN_RUNTIME_RUNONCE_H

#include "Runtime/Artifact.h"

#include <functional>

namespace memplan::runtime {

/// Dense and row-major. A scalar has an empty shape.
struct HostArray {
  std::vector<int64_t> shape;
  std::string bytes;
};

struct RunRequest {
  /// Null for a CPU model.
  const Driver *driver = nullptr;
  /// Where the artifact's weights file, if it has one, is looked for.
  std::string weightsFolder = ".";
  bool profile = false;
  /// The most CPU threads. Zero is one for each core.
  size_t threads = 0;
  /// How many more runs to time. The outputs are those of the first.
  unsigned repeat = 0;
  /// Runs a thread's work, and turns a signal that ends it into a failure.
  Status (*guard)(const std::function<void()> &work) = nullptr;
  /// Empty for the first.
  std::string entry;
};

struct RunOutcome {
  std::string deviceName;
  std::vector<HostArray> results;
  /// With `profile`: a table for people, and a Chrome trace.
  std::string profileTable;
  std::string profileTrace;
  /// With `repeat`: the time of each run, in order.
  std::vector<double> seconds;
  size_t threads = 1;
  /// What an accelerator's DMA would have moved in the first run.
  int64_t transferredBytes = 0;
};

/// Arguments that the model writes are updated in place.
Result<RunOutcome> runOnce(const Artifact &artifact, MemPlanHostEntry entry,
                           std::vector<HostArray> &arguments,
                           const RunRequest &request);

} // namespace memplan::runtime

#endif // MEMPLAN_RUNTIME_RUNONCE_H
