//===- Device.cpp - A device, and checked calls to its driver -------------===//

#include "Runtime/Device.h"

#include "Runtime/CpuDriver.h"

using namespace memplan::runtime;
using namespace memplan::runtime::core;

Result<std::shared_ptr<Device>> Device::open(const Driver &driver,
                                             int ordinal) {
  auto self = std::make_shared<Device>(driver);
  MEMPLAN_TRY(self->call(calls::init, 0U));
  MEMPLAN_TRY(self->call(calls::deviceGet, &self->device, ordinal));
  MEMPLAN_TRY(self->describe());
  cu::Context context = nullptr;
  MEMPLAN_TRY(self->call(calls::primaryCtxRetain, &context, self->device));
  self->context = context;
  return self;
}

std::shared_ptr<Device> Device::openCpu() {
  auto self = std::make_shared<Device>(getCpuDriver());
  self->properties.name = "CPU";
  return self;
}

Device::~Device() {
  // No handle is left through which a failure could be asked for.
  if (context)
    driver.primaryCtxRelease(device);
}

Status Device::describe() {
  char name[256] = {};
  MEMPLAN_TRY(call(calls::deviceGetName, name, int{sizeof name} - 1, device));
  properties.name = name;

  using enum cu::DeviceAttribute;
  int unified = 0, canMap = 0;
  const std::pair<cu::DeviceAttribute, int *> attributes[] = {
      {ComputeCapabilityMajor, &properties.major},
      {ComputeCapabilityMinor, &properties.minor},
      {MaxSharedMemoryPerBlockOptin, &properties.maxSharedBytes},
      {TextureAlignment, &properties.textureAlignment},
      {TexturePitchAlignment, &properties.texturePitchAlignment},
      {UnifiedAddressing, &unified},
      {CanMapHostMemory, &canMap}};
  for (auto [attribute, value] : attributes)
    MEMPLAN_TRY(call(calls::deviceGetAttribute, value, attribute, device));
  if (!unified || !canMap)
    return fail(kinds::kUnsupported, properties.name,
                " lacks unified addressing or mapped host memory");
  return {};
}

Status Device::explain(const char *symbol, cu::Result result) const {
  // Asked first, since any other call may overwrite it.
  const char *reason =
      driver.simulator ? driver.simulator->explainFailure() : nullptr;
  std::string suffix = reason && *reason ? concat(": ", reason) : "";

  const char *name = nullptr;
  if (driver.getErrorName(result, &name) != cu::Result::Success)
    name = "error";
  auto code = static_cast<int>(result);
  return {kinds::kDriverFailed,
          concat(symbol, " returned ", name, " (", code, ")", suffix), code};
}

bool Device::note(Status status) {
  if (status.ok())
    return true;
  std::lock_guard lock(mutex);
  if (cleanupFailure.ok())
    cleanupFailure = std::move(status);
  return false;
}

Status Device::takeCleanupFailure() {
  std::lock_guard lock(mutex);
  return std::exchange(cleanupFailure, {});
}
