//===- HostCode.h - Running a model's generated host code -------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_HOSTCODE_H
#define MEMPLAN_RUNTIME_HOSTCODE_H

#include "Runtime/Bindings.h"
#include "Runtime/Model.h"

namespace memplan::runtime::core {

/// The parts of a context that the calls of the host ABI act on.
struct HostServices {
  const Model &model;
  const DeviceCode &code;
  Queue &queue;
  Scratch &scratch;
  Bindings &bindings;
};

/// Runs the model's entry on `frame`, whose `calls` and `arguments` it fills.
Status runHostCode(const HostServices &services, const MemPlanHostFrame &frame);

/// Reports, and clears, an assertion that failed in a kernel. The stream must
/// have drained.
Status takeFailedAssertion(const Artifact &artifact, void *flag);

} // namespace memplan::runtime::core

#endif // MEMPLAN_RUNTIME_HOSTCODE_H
