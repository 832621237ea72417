//===- Device.h - Where a model runs ----------------------------*- C++ -*-===//

#ifndef MEMPLAN_TOOLS_DEVICE_H
#define MEMPLAN_TOOLS_DEVICE_H

#include "Command.h"
#include "Runtime/RunOnce.h"
#include "Support/Arrays/Array.h"

namespace memplan::tool {

enum class DeviceKind : uint8_t { Auto, CUDA, Simulator, CPU };

/// What the model, or its options, allow.
enum class Needs : uint8_t { Nothing, CPU, GPU };

/// A model that is ready to be called.
struct Executable {
  const runtime::Artifact &artifact;
  MemPlanHostEntry entry;
  std::string weightsFolder = ".";
};

struct Execution {
  std::vector<Array> results;
  std::string profileTable, profileTrace;
};

class Device {
public:
  /// `Auto` takes a GPU where there is one. Otherwise it takes the CPU, or the
  /// simulator for a model that needs a GPU.
  Exit open(DeviceKind wanted, Needs needs);

  DeviceKind getKind() const { return kind; }
  /// What to compile for where no target is named.
  const std::string &getTarget() const { return target; }
  /// Such as `cuda (NVIDIA H100)`.
  std::string describe(const runtime::Artifact &artifact) const;

  /// Arguments that the model writes are updated.
  llvm::Expected<Execution> run(const Executable &model,
                                std::vector<Array> &arguments,
                                bool profile = false) const;

private:
  runtime::Status openGPU();

  DeviceKind kind = DeviceKind::CPU;
  std::string target = "cpu", name;
  runtime::Driver driver;
};

} // namespace memplan::tool

#endif // MEMPLAN_TOOLS_DEVICE_H
