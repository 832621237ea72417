//===- DeviceCode.h - A model's loaded modules and kernels ------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_DEVICECODE_H
#define MEMPLAN_RUNTIME_DEVICECODE_H

#include "Runtime/Queue.h"

namespace memplan::runtime::core {

/// The device must outlive it, and it must outlive its launches.
class DeviceCode {
public:
  static Result<std::shared_ptr<DeviceCode>> load(const Artifact &artifact,
                                                  Queue &queue);
  explicit DeviceCode(Device &device) : device(device) {}

  cu::Function getFunction(size_t kernel) const { return functions[kernel]; }
  /// The device address of one of a module's globals.
  Result<void *> getSymbol(size_t module, const char *name) const;

private:
  Status loadModule(const DeviceModule &module, Queue &queue);
  Status loadKernel(const Kernel &kernel);

  Device &device;
  std::vector<Owned<cu::Module, calls::moduleUnload>> modules;
  std::vector<cu::Function> functions;
};

/// The cubin that suits a chip best, or null if none runs on it.
const Cubin *selectCubin(const DeviceModule &module, int major, int minor);

} // namespace memplan::runtime::core

#endif // MEMPLAN_RUNTIME_DEVICECODE_H
