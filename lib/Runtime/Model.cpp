//===- Model.cpp - What every context of a model shares -------------------===//

#include "Runtime/Model.h"

#include "Runtime/InstructionSet.h"
#include "Runtime/WeightsFile.h"

#include <algorithm>

using namespace memplan::runtime;
using namespace memplan::runtime::core;

Status Model::loadWeights(const std::string &path, Queue &queue) {
  BufferRef source;
  std::string_view inlined = artifact.weights.get();
  if (artifact.weightsFile)
    MEMPLAN_TRY(
        assign(source, mapWeightsFile(device, path, *artifact.weightsFile)));
  else
    MEMPLAN_TRY(assign(source, Buffer::wrap(device, Memory::Pageable,
                                            const_cast<char *>(inlined.data()),
                                            inlined.size())));

  Storage storage{source->getBytes(), artifact.dataAlignment};
  bool usableInPlace =
      device->isCpu() && getMisalignment(source->getAddress(), storage) == 0;
  if (usableInPlace || storage.bytes == 0) {
    weights = std::move(source);
    return {};
  }
  MEMPLAN_TRY(
      assign(weights, queue.allocate(Memory::Device, storage, "the weights")));
  source->addUser(queue.getFence());
  return queue.fenced(
      [&] { return queue.copy(*weights, *source, storage.bytes); });
}

Result<std::shared_ptr<Model>> Model::load(std::shared_ptr<Device> device,
                                           Artifact artifact,
                                           MemPlanHostEntry entry,
                                           const std::string &weightsPath) {
  if (artifact.isForCpu() != device->isCpu())
    return fail(kinds::kUnsupported, "the model was compiled for ",
                artifact.target, ", and the device is ",
                device->getProperties().name);
  auto self = std::make_shared<Model>();
  self->device = device;
  self->artifact = std::move(artifact);
  self->entry = entry;
  MEMPLAN_TRY(assign(self->instructionSet, chooseInstructionSet()));

  std::unique_ptr<Queue> queue;
  MEMPLAN_TRY(assign(queue, Queue::create(std::move(device), false)));
  if (std::ranges::none_of(self->artifact.modules, &DeviceModule::isWritten))
    MEMPLAN_TRY(assign(self->code, DeviceCode::load(self->artifact, *queue)));
  MEMPLAN_TRY(self->loadWeights(weightsPath, *queue));
  MEMPLAN_TRY(queue->drain());
  return self;
}
