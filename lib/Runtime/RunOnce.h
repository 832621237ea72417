//===- RunOnce.h - Load a model, and run it on host arrays ------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_RUNONCE_H
#define MEMPLAN_RUNTIME_RUNONCE_H

#include "Runtime/Artifact.h"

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
};

struct RunOutcome {
  std::string deviceName;
  std::vector<HostArray> results;
  /// With `profile`: a table for people, and a Chrome trace.
  std::string profileTable;
  std::string profileTrace;
};

/// Arguments that the model writes are updated in place.
Result<RunOutcome> runOnce(const Artifact &artifact, MemPlanHostEntry entry,
                           std::vector<HostArray> &arguments,
                           const RunRequest &request);

} // namespace memplan::runtime

#endif // MEMPLAN_RUNTIME_RUNONCE_H
