//===- Model.h - What every context of a model shares -----------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_MODEL_H
#define MEMPLAN_RUNTIME_MODEL_H

#include "Runtime/DeviceCode.h"

namespace memplan::runtime::core {

/// Loaded kernels and weights. It does not change once loaded, so any thread
/// may use it.
class Model {
public:
  /// `weightsPath` is read if the artifact keeps its weights in a file.
  static Result<std::shared_ptr<Model>> load(std::shared_ptr<Device> device,
                                             Artifact artifact,
                                             MemPlanHostEntry entry,
                                             const std::string &weightsPath);

  const std::shared_ptr<Device> &getDevice() const { return device; }
  const Artifact &getArtifact() const { return artifact; }
  MemPlanHostEntry getEntry() const { return entry; }
  /// Null if runs write to it, so that each context must load its own.
  const std::shared_ptr<DeviceCode> &getSharedCode() const { return code; }
  MemPlanInstructionSet getInstructionSet() const { return instructionSet; }
  void *getWeights() const { return weights->getAddress(); }

private:
  Status loadWeights(const std::string &path, Queue &queue);

  std::shared_ptr<Device> device;
  Artifact artifact;
  MemPlanHostEntry entry = nullptr;
  MemPlanInstructionSet instructionSet = kMemPlanSSE2;
  std::shared_ptr<DeviceCode> code;
  BufferRef weights;
};

} // namespace memplan::runtime::core

#endif // MEMPLAN_RUNTIME_MODEL_H
