//===- Device.cpp - Where a model runs ------------------------------------===//

#include "Compiler/Device.h"

#include "Compiler/Runner/LoadedObject.h"
#include "Compiler/Values.h"
#include "Runtime/Device.h"
#include "Runtime/Errors.h"
#include "Runtime/Handles.h"
#include "Simulator/Simulator.h"
#include "memplan/Pipelines.h"
#include "memplan/Target.h"

using namespace llvm;
using namespace memplan;

runtime::Status Device::openGPU() {
  runtime::Result<runtime::Driver> loaded = runtime::loadDriver();
  if (!loaded.ok())
    return loaded.status();
  auto opened = runtime::core::Device::open(*loaded, /*ordinal=*/0);
  if (!opened.ok())
    return opened.status();

  const runtime::core::DeviceProperties &found = (*opened)->getProperties();
  // The driver assembles an older chip's PTX for one that we do not know.
  int capability = 10 * found.major + found.minor;
  for (const Chip &chip : reverse(getChips()))
    if (chip.computeCapability == capability ||
        (chip.computeCapability < capability && chip.isPortable())) {
      kind = DeviceKind::CUDA;
      target = chip.name;
      name = found.name;
      driver = *loaded;
      return {};
    }
  return {"unsupported",
          found.name + " is older than " + getChips().front().name.str()};
}

Error Device::open(DeviceKind wanted, Needs needs) {
  if (wanted == DeviceKind::CPU && needs == Needs::GPU)
    return make_error<OptionError>(
        "--device=cpu cannot run a model for a GPU; without one, "
        "use --device=sim");
  if (wanted == DeviceKind::CPU ||
      (wanted == DeviceKind::Auto && needs == Needs::CPU))
    return Error::success();
  if (needs == Needs::CPU)
    return make_error<OptionError>(
        "a model for the CPU runs only on --device=cpu");

  if (wanted != DeviceKind::Simulator) {
    runtime::Status status = openGPU();
    if (!status.ok() && wanted == DeviceKind::CUDA)
      return createStringError("no GPU can be used, so try --device=sim: " +
                               status.getMessage());
    if (status.ok() || needs == Needs::Nothing)
      return Error::success();
  }
  kind = DeviceKind::Simulator;
  target = kDefaultChip;
  driver = sim::getDriver();
  return Error::success();
}

std::string Device::describe(const runtime::Artifact &artifact) const {
  if (kind == DeviceKind::CUDA)
    return "cuda (" + name + ")";
  return kind == DeviceKind::CPU
             ? "cpu"
             : "sim (" + artifact.target + ", simulated on the CPU)";
}

static ElementType getElementType(const runtime::Value &value) {
  return *ElementType::fromName(value.elementType);
}

static runtime::Status guardThread(const std::function<void()> &work) {
  if (Error crash = runUntrusted(work))
    return {runtime::kinds::kAssertionFailed, toString(std::move(crash))};
  return {};
}

Expected<Execution> Device::run(const LoadedModel &model,
                                std::vector<Array> arguments,
                                const CompilerOptions &options) const {
  options.onActivity("running");
  if (const Chip *chip = findChip(model.artifact.target);
      chip && kind == DeviceKind::Simulator)
    sim::reset({chip->computeCapability / 10, chip->computeCapability % 10,
                static_cast<int>(chip->sharedPerBlock)});

  std::vector<runtime::HostArray> lent;
  lent.reserve(arguments.size());
  for (Array &argument : arguments)
    lent.push_back({argument.shape, std::move(argument.bytes)});
  std::optional<runtime::Result<runtime::RunOutcome>> outcome;
  if (Error crash = runUntrusted([&] {
        outcome.emplace(runtime::runOnce(
            model.artifact, model.entry, lent,
            {kind == DeviceKind::CPU ? nullptr : &driver, model.weightsFolder,
             options.profile, options.threads, options.repeat, guardThread,
             model.getSignature().name}));
      }))
    return crash;
  if (!outcome->ok())
    return createStringError(outcome->status().getMessage());
  for (auto [argument, array] : zip(arguments, lent))
    argument.bytes = std::move(array.bytes);

  runtime::RunOutcome &done = **outcome;
  std::vector<Array> results;
  for (auto [value, array] : zip(model.getSignature().results, done.results))
    results.push_back(
        {getElementType(value), array.shape, std::move(array.bytes)});
  return Execution{collectOutputs(model.getSignature(), std::move(results),
                                  std::move(arguments)),
                   done.profileTable, done.profileTrace, done.seconds,
                   done.transferredBytes};
}

Expected<RuntimeHandles> Device::share(const LoadedModel &model) const {
  namespace core = runtime::core;
  const auto &file = model.artifact.weightsFile;
  std::shared_ptr<core::Device> device = core::Device::openCpu();
  MemPlanModel *handle = nullptr;
  runtime::Status status;
  if (kind != DeviceKind::CPU)
    status = assign(device, core::Device::open(driver, /*ordinal=*/0));
  if (status.ok())
    status = core::createHandle(*device, &handle, [&] {
      return core::Model::load(device, model.artifact, model.entry,
                               model.weightsFolder + "/" +
                                   (file ? file->name : ""));
    });
  if (!status.ok())
    return createStringError(status.getMessage());
  return RuntimeHandles{new MemPlanDevice{std::move(device)}, handle};
}
