//===- Device.h - Where a model runs ----------------------------*- C++ -*-===//

#ifndef MEMPLAN_COMPILER_DEVICE_H
#define MEMPLAN_COMPILER_DEVICE_H

#include "Runtime/RunOnce.h"
#include "memplan/Compiler.h"

namespace memplan {

/// What the model, or its options, allow.
enum class Needs : uint8_t { Nothing, CPU, GPU };

/// A model that is ready to be called.
struct LoadedModel {
  runtime::Artifact artifact;
  MemPlanHostEntry entry = nullptr;
  std::string weightsFolder = ".";
  /// The number of the entry that runs.
  size_t selected = 0;

  const runtime::Signature &getSignature() const {
    return artifact.entries[selected];
  }
};

class Device {
public:
  llvm::Error open(DeviceKind wanted, Needs needs);

  DeviceKind getKind() const { return kind; }
  /// What to compile for where no target is named.
  const std::string &getTarget() const { return target; }
  /// Such as `cuda (NVIDIA H100)`.
  std::string describe(const runtime::Artifact &artifact) const;

  llvm::Expected<Execution> run(const LoadedModel &model,
                                std::vector<Array> arguments,
                                const CompilerOptions &options) const;

  /// Loads the model for the runtime's C API.
  llvm::Expected<RuntimeHandles> share(const LoadedModel &model) const;

private:
  runtime::Status openGPU();

  DeviceKind kind = DeviceKind::CPU;
  std::string target = "cpu", name;
  runtime::Driver driver;
};

} // namespace memplan

#endif // MEMPLAN_COMPILER_DEVICE_H
