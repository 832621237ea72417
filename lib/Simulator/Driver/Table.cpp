//===- Table.cpp - The simulated driver's entry points --------------------===//

#include "Simulator/Driver/Device.h"

#include <algorithm>
#include <mutex>

using namespace memplan;
using namespace memplan::sim;

namespace {
struct LockedDevice {
  std::mutex mutex;
  Device device;
};

/// What a driver function needs before it can run.
enum class Needs {
  Nothing,
  Initialization,
  /// It gives something back, and does so even after a kernel's fault.
  Context,
  HealthyContext,
};
} // namespace

/// Never destroyed, since other globals' destructors may call the driver.
static LockedDevice &getLockedDevice() {
  static auto *locked = new LockedDevice;
  return *locked;
}

static thread_local std::string lastFailure;

static constexpr Needs getNeeds(std::string_view name) {
  if (name == "init" || name == "getErrorName")
    return Needs::Nothing;
  if (name.starts_with("device") || name.starts_with("primaryCtx") ||
      name.starts_with("ctx"))
    return Needs::Initialization;
  if (name.ends_with("Destroy") || name.starts_with("memFree") ||
      name == "memHostUnregister" || name == "moduleUnload")
    return Needs::Context;
  return Needs::HealthyContext;
}

static MaybeFault checkNeeds(const Device &device, Needs needs) {
  if (needs == Needs::Nothing)
    return std::nullopt;
  if (needs == Needs::Initialization)
    return device.checkInitialized();
  if (MaybeFault fault = device.checkCurrentContext())
    return fault;
  return needs == Needs::Context ? std::nullopt : device.getStickyFault();
}

/// The C function for a method. Its parameters are deduced from the table's.
template <auto Method, Needs Required, typename... Arguments>
static cu::Result enter(Arguments... arguments) {
  auto &[mutex, device] = getLockedDevice();
  std::lock_guard lock(mutex);
  MaybeFault fault = checkNeeds(device, Required);
  if (!fault)
    fault = (device.*Method)(arguments...);
  if (!fault && Required == Needs::Context)
    fault = device.getStickyFault();
  if (!fault)
    return cu::Result::Success;
  lastFailure = fault->message;
  return fault->result;
}

static runtime::Driver makeTable() {
  static const runtime::SimulatorHooks hooks{
      enter<&Device::loadBitcode, Needs::HealthyContext>,
      enter<&Device::describeKernel, Needs::HealthyContext>,
      enter<&Device::describeLaunch, Needs::HealthyContext>,
      [] { return lastFailure.c_str(); }};
  runtime::Driver table;
#define MEMPLAN_FILL(member, symbol, parameters)                               \
  table.member = enter<&Device::member, getNeeds(#member)>;
  MEMPLAN_DRIVER_FUNCTIONS(MEMPLAN_FILL)
#undef MEMPLAN_FILL
  table.simulator = &hooks;
  return table;
}

const runtime::Driver &sim::getDriver(ProgramLoader loader) {
  static const runtime::Driver table = makeTable();
  auto &[mutex, device] = getLockedDevice();
  std::lock_guard lock(mutex);
  device.loader = std::move(loader);
  return table;
}

Statistics sim::getStatistics() {
  auto &[mutex, device] = getLockedDevice();
  std::lock_guard lock(mutex);
  return device.getStatistics();
}

void sim::reset(const DeviceModel &model) {
  auto &[mutex, device] = getLockedDevice();
  std::lock_guard lock(mutex);
  device.reset(model);
}

runtime::Status sim::checkHostAccess(const void *begin, size_t bytes,
                                     bool writes) {
  auto &[mutex, device] = getLockedDevice();
  std::lock_guard lock(mutex);
  MaybeFault fault = device.checkHostAccess({toAddress(begin), bytes}, writes);
  return fault ? runtime::Status("missing-wait", fault->message)
               : runtime::Status();
}
