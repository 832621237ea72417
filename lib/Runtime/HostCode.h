//===- HostCode.h - Running a model's generated host code -------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_HOSTCODE_H
#define MEMPLAN_RUNTIME_HOSTCODE_H

#include "Runtime/Bindings.h"
#include "Runtime/Model.h"
#include "memplan/Runtime/Runtime.h"

#include <functional>

namespace memplan::runtime::core {

/// Runs `work`, and turns a signal that ends it into a failure.
using CrashGuard = Status (*)(const std::function<void()> &work);

/// How the tasks of a parallel loop run.
struct Executor {
  MemPlanParallelFor parallelFor;
  void *user;
  /// May be null.
  CrashGuard guard;
};

/// The parts of a context that the calls of the host ABI act on.
struct HostServices {
  const Model &model;
  const DeviceCode &code;
  Queue &queue;
  Scratch &scratch;
  Bindings &bindings;
  Executor executor;
  std::function<Result<void *>(int64_t)> getWorkspace;
};

/// Runs the model's entry on `frame`, whose `calls` and `arguments` it fills.
Status runHostCode(const HostServices &services, const MemPlanHostFrame &frame);

/// The workspace for one size of each of the arguments' dynamic dimensions.
Result<int64_t> queryWorkspace(const Model &model, size_t entry,
                               std::span<const int64_t> sizes);

/// Reports, and clears, an assertion that failed in a kernel. The stream must
/// have drained.
Status takeFailedAssertion(const Artifact &artifact, void *flag);

} // namespace memplan::runtime::core

#endif // MEMPLAN_RUNTIME_HOSTCODE_H
