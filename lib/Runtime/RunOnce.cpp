//===- RunOnce.cpp - Load a model, and run it on host arrays --------------===//

#include "Runtime/RunOnce.h"

#include "Runtime/Context.h"

#include <chrono>

using namespace memplan::runtime;
using namespace memplan::runtime::core;

/// Binds a device copy of `array`, and returns it. A scalar has none.
static Result<BufferRef> bindCopy(Context &context, const Value &value,
                                  size_t index, const HostArray &array) {
  Bindings &bindings = context.getBindings();
  if (value.scalar) {
    MEMPLAN_TRY(
        bindings.setScalar(index, array.bytes.data(), array.bytes.size()));
    return BufferRef();
  }
  Queue &queue = context.getQueue();
  int64_t bytes = std::ssize(array.bytes);
  BufferRef buffer;
  MEMPLAN_TRY(
      assign(buffer, queue.allocate(Memory::Device, {bytes, value.alignment},
                                    concat("argument ", index))));
  MEMPLAN_TRY(bindings.bindArgument(index, buffer, array.shape));
  MEMPLAN_TRY(queue.fenced([&] {
    return queue.upload(buffer->getAddress(), array.bytes.data(), bytes);
  }));
  return buffer;
}

static Result<HostArray> fetchResult(Context &context, size_t index) {
  const Binding *result = nullptr;
  MEMPLAN_TRY(assign(result, context.getBindings().getResult(index)));
  HostArray array{result->sizes, std::string(result->bytes, '\0')};
  MEMPLAN_TRY(context.readResult(index, array.bytes.data(), result->bytes));
  return array;
}

/// Each run gets the arguments that the first did.
static Status timeRun(Context &context, const std::vector<HostArray> &arguments,
                      const std::vector<BufferRef> &copies, double &seconds) {
  Queue &queue = context.getQueue();
  for (size_t index = 0; index < arguments.size(); ++index)
    if (const Value &value = context.getSignature().arguments[index];
        copies[index] && (value.written || value.donated))
      MEMPLAN_TRY(queue.fenced([&] {
        return queue.upload(copies[index]->getAddress(),
                            arguments[index].bytes.data(),
                            copies[index]->getBytes());
      }));
  MEMPLAN_TRY(context.wait());
  auto start = std::chrono::steady_clock::now();
  MEMPLAN_TRY(context.run());
  MEMPLAN_TRY(context.wait());
  seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
          .count();
  return {};
}

static Status runInContext(Context &context, std::vector<HostArray> &arguments,
                           unsigned repeat, RunOutcome &outcome) {
  const std::vector<HostArray> given =
      repeat ? arguments : std::vector<HostArray>();
  std::vector<BufferRef> copies(arguments.size());
  for (size_t index = 0; index < arguments.size(); ++index)
    MEMPLAN_TRY(
        assign(copies[index],
               bindCopy(context, context.getSignature().arguments[index], index,
                        arguments[index])));
  MEMPLAN_TRY(context.run());
  MEMPLAN_TRY(context.wait());

  for (size_t index = 0; index < context.getSignature().results.size(); ++index)
    MEMPLAN_TRY(
        assign(outcome.results.emplace_back(), fetchResult(context, index)));
  Queue &queue = context.getQueue();
  for (size_t index = 0; index < arguments.size(); ++index)
    if (context.getSignature().arguments[index].written && copies[index])
      MEMPLAN_TRY(queue.fenced([&] {
        return queue.download(arguments[index].bytes.data(),
                              copies[index]->getAddress(),
                              copies[index]->getBytes());
      }));
  MEMPLAN_TRY(context.wait());
  outcome.transferredBytes = queue.transferredBytes;
  while (outcome.seconds.size() < repeat)
    MEMPLAN_TRY(
        timeRun(context, given, copies, outcome.seconds.emplace_back()));

  if (const Profile *profile = queue.getProfile()) {
    outcome.profileTable =
        profile->renderTable() + context.getScratch().describeUse();
    outcome.profileTrace = profile->renderTrace();
  }
  return {};
}

Result<RunOutcome> memplan::runtime::runOnce(const Artifact &artifact,
                                             MemPlanHostEntry entry,
                                             std::vector<HostArray> &arguments,
                                             const RunRequest &request) {
  MEMPLAN_TRY(validate(artifact));
  std::shared_ptr<Device> device = Device::openCpu();
  if (request.driver)
    MEMPLAN_TRY(assign(device, Device::open(*request.driver, 0)));
  std::string weightsPath = request.weightsFolder + "/";
  if (artifact.weightsFile)
    weightsPath += artifact.weightsFile->name;

  RunOutcome outcome{device->getProperties().name};
  MEMPLAN_TRY(device->whileCurrent([&] {
    std::shared_ptr<Model> model;
    std::unique_ptr<Context> context;
    MEMPLAN_TRY(
        assign(model, Model::load(device, artifact, entry, weightsPath)));
    MEMPLAN_TRY(
        assign(context, Context::create(model, {.profile = request.profile,
                                                .guard = request.guard})));
    MEMPLAN_TRY(context->selectEntry(request.entry));
    if (size_t count = context->getSignature().arguments.size();
        arguments.size() != count)
      return fail(kinds::kBadUsage, "the model takes ", count,
                  " arguments, and was given ", arguments.size());
    context->useOwnThreads(request.threads);
    outcome.threads = context->getThreads();
    return runInContext(*context, arguments, request.repeat, outcome);
  }));
  MEMPLAN_TRY(device->takeCleanupFailure());
  return outcome;
}
