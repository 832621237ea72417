//===- DeviceCode.cpp - A model's loaded modules and kernels --------------===//

#include "Runtime/DeviceCode.h"

#include <charconv>

using namespace memplan::runtime;
using namespace memplan::runtime::core;

const Cubin *core::selectCubin(const DeviceModule &module, int major,
                               int minor) {
  const Cubin *best = nullptr;
  int bestMinor = -1;
  for (const Cubin &cubin : module.cubins) {
    std::string_view chip = cubin.chip;
    int number = 0;
    if (chip.starts_with("sm_"))
      std::from_chars(chip.data() + 3, chip.data() + chip.size(), number);
    // Code runs on later chips of its major version, unless it is specific to
    // one architecture.
    int own = number % 10;
    bool runs = number / 10 == major &&
                (chip.ends_with('a') ? own == minor : own <= minor);
    if (runs && own > bestMinor) {
      best = &cubin;
      bestMinor = own;
    }
  }
  return best;
}

static Result<cu::Module> loadImage(Device &device,
                                    const DeviceModule &module) {
  cu::Module handle = nullptr;
  if (const SimulatorHooks *simulator = device.getSimulator()) {
    std::string_view bitcode = module.bitcode.get();
    if (bitcode.empty())
      return fail(kinds::kUnsupported, "module '", module.name,
                  "' has no bitcode, so it cannot be simulated; compile with "
                  "--bitcode, and give your own kernels as bitcode, not PTX");
    MEMPLAN_TRY(device.check(
        "loadBitcode",
        simulator->loadBitcode(&handle, bitcode.data(), bitcode.size())));
    return handle;
  }

  const DeviceProperties &chip = device.getProperties();
  const Cubin *cubin = selectCubin(module, chip.major, chip.minor);
  // A driver that is older than the assembler refuses its cubins.
  if (cubin) {
    std::string aligned(cubin->image.get());
    Status status = device.call(calls::moduleLoadData, &handle, aligned.data());
    if (status.ok())
      return handle;
    if (module.ptx.get().empty())
      return status;
  }
  // The copy gives PTX the terminating zero that the driver looks for.
  std::string image(module.ptx.get());
  if (image.empty())
    return fail(kinds::kUnsupported, "module '", module.name,
                "' has neither PTX nor a cubin for sm_", chip.major,
                chip.minor);
  MEMPLAN_TRY(device.call(calls::moduleLoadData, &handle, image.c_str()));
  return handle;
}

Status DeviceCode::loadModule(const DeviceModule &module, Queue &queue) {
  cu::Module handle = nullptr;
  MEMPLAN_TRY(assign(handle, loadImage(device, module)));
  modules.emplace_back(device, handle);

  for (const ConstantData &constant : module.constants) {
    cu::Address address = 0;
    size_t bytes = 0;
    MEMPLAN_TRY(device.call(calls::moduleGetGlobal, &address, &bytes, handle,
                            constant.symbol.c_str()));
    std::string_view data = constant.data.get();
    if (data.size() > bytes)
      return fail(kinds::kOutOfBounds, "constant '", constant.symbol, "' has ",
                  data.size(), " bytes of data for ", bytes);
    MEMPLAN_TRY(queue.fenced([&] {
      return queue.upload(reinterpret_cast<void *>(address), data.data(),
                          data.size());
    }));
    // A later failure unloads the module.
    MEMPLAN_TRY(queue.drain());
  }
  return {};
}

Status DeviceCode::loadKernel(const Kernel &kernel) {
  const DeviceProperties &chip = device.getProperties();
  if (kernel.sharedBytes > chip.maxSharedBytes)
    return fail(kinds::kCapacity, "kernel ", kernel.name, " needs ",
                kernel.sharedBytes, " bytes of shared memory, and ", chip.name,
                " gives a block ", chip.maxSharedBytes, "; compile for sm_",
                chip.major, chip.minor);

  // This also defeats lazy loading, which would fall on the first run.
  cu::Function function = nullptr;
  MEMPLAN_TRY(device.call(calls::moduleGetFunction, &function,
                          modules[kernel.module].get(), kernel.name.c_str()));
  functions.push_back(function);
  // What a block gets without asking depends on its static shared memory.
  if (kernel.sharedBytes > 0)
    MEMPLAN_TRY(device.call(calls::funcSetAttribute, function,
                            cu::FunctionAttribute::MaxDynamicSharedSizeBytes,
                            kernel.sharedBytes));
  if (const SimulatorHooks *simulator = device.getSimulator())
    return device.check("describeKernel",
                        simulator->describeKernel(function,
                                                  kernel.sharedRanges.data(),
                                                  kernel.sharedRanges.size()));
  return {};
}

Result<std::shared_ptr<DeviceCode>> DeviceCode::load(const Artifact &artifact,
                                                     Queue &queue) {
  auto self = std::make_shared<DeviceCode>(queue.getDevice());
  self->modules.reserve(artifact.modules.size());
  for (const DeviceModule &module : artifact.modules)
    MEMPLAN_TRY(self->loadModule(module, queue));
  for (const Kernel &kernel : artifact.kernels)
    MEMPLAN_TRY(self->loadKernel(kernel));
  return self;
}

Result<void *> DeviceCode::getSymbol(size_t module, const char *name) const {
  if (module >= modules.size())
    return fail(kinds::kBadArtifact, "the model has no module ", module);
  cu::Address address = 0;
  size_t bytes = 0;
  MEMPLAN_TRY(device.call(calls::moduleGetGlobal, &address, &bytes,
                          modules[module].get(), name));
  return reinterpret_cast<void *>(address);
}
