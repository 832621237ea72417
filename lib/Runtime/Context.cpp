//===- Context.cpp - One sequence of runs of a model ----------------------===//

#include "Runtime/Context.h"

#include <algorithm>
#include <cstring>

using namespace memplan::runtime;
using namespace memplan::runtime::core;

/// Whether only a run tells how much workspace it needs.
static bool scales(const Artifact &artifact) {
  return std::ranges::any_of(artifact.entries, &Signature::scaledDims);
}

static Status checkWorkspace(const Buffer &buffer, const Model &model) {
  const Storage &needed = model.getArtifact().workspace;
  MEMPLAN_TRY(checkUsable(buffer, *model.getDevice(), "the workspace"));
  if (!buffer.isDeviceVisible())
    return fail(kinds::kNotZeroCopy, "the workspace is in pageable memory, "
                                     "which a kernel cannot reach");
  if (buffer.getBytes() < needed.bytes && !scales(model.getArtifact()))
    return fail(kinds::kCapacity, "the workspace needs ", needed.bytes,
                " bytes, and the buffer given for it has ", buffer.getBytes());
  if (getMisalignment(buffer.getAddress(), needed) != 0)
    return fail(kinds::kMisaligned, "the workspace's address must be ",
                needed.base % needed.alignment, " modulo ", needed.alignment,
                ", and is ", toAddress(buffer.getAddress()) % needed.alignment);
  return {};
}

Result<std::unique_ptr<Context>>
Context::create(std::shared_ptr<Model> model, const ContextOptions &options) {
  if (options.workspace)
    MEMPLAN_TRY(checkWorkspace(*options.workspace, *model));
  std::unique_ptr<Queue> queue;
  MEMPLAN_TRY(
      assign(queue, Queue::create(model->getDevice(), options.profile)));
  auto self =
      std::make_unique<Context>(std::move(model), std::move(queue), options);
  self->code = self->model->getSharedCode();
  if (!self->code)
    MEMPLAN_TRY(
        assign(self->code, DeviceCode::load(self->artifact, *self->queue)));
  MEMPLAN_TRY(self->allocateStorage());
  return self;
}

Context::Context(std::shared_ptr<Model> model, std::unique_ptr<Queue> queue,
                 const ContextOptions &options)
    : model(std::move(model)), artifact(this->model->getArtifact()),
      queue(std::move(queue)), workspace(options.workspace),
      ownsWorkspace(!workspace), state(artifact, *this->queue),
      executor{.guard = options.guard} {
  useOwnThreads(0);
  for (const Signature &signature : artifact.entries) {
    entries.emplace_back(signature, *this->queue, options.allowStaging);
    // A profile times each launch, which a graph would hide.
    if (artifact.replayable && !artifact.isForCpu() && !options.profile &&
        !options.disableGraph)
      entries.back().graph.emplace(*this->queue);
  }
}

Context::~Context() {
  // Modules and textures, unlike buffers, do not wait for their users.
  queue->getDevice().cleanUp(calls::streamSynchronize, queue->getStream());
}

Status Context::selectEntry(std::string_view name) {
  return assign(selected, artifact.findEntry(name));
}

void Context::useOwnThreads(size_t count) {
  useCallersThreads(
      [](void *pool, MemPlanTask task, void *data, size_t tasks) {
        static_cast<ThreadPool *>(pool)->run(task, data, tasks);
      },
      &pool);
  threads = std::min<size_t>(count == 0 ? countCores() : count,
                             std::max<int64_t>(artifact.threads, 1));
}

void Context::useCallersThreads(MemPlanParallelFor parallelFor, void *user) {
  executor.parallelFor = parallelFor;
  executor.user = user;
  threads = 1;
}

Result<void *> Context::reserveWorkspace(int64_t bytes) {
  if (workspace && workspace->getBytes() >= bytes)
    return workspace->getAddress();
  if (!ownsWorkspace)
    return fail(kinds::kCapacity, "at these shapes the workspace needs ", bytes,
                " bytes, and the buffer given for it has ",
                workspace->getBytes());
  Storage storage = artifact.workspace;
  storage.bytes = bytes;
  for (Entry &entry : entries)
    entry.isStale = true;
  MEMPLAN_TRY(assign(
      workspace, queue->allocate(Memory::Device, storage, "the workspace")));
  return workspace->getAddress();
}

Status Context::allocateStorage() {
  if (workspace)
    workspace->addUser(queue->getFence());
  else
    MEMPLAN_TRY(
        reserveWorkspace(scales(artifact) ? 1 : artifact.workspace.bytes)
            .status());
  if (artifact.staging.bytes > 0)
    MEMPLAN_TRY(
        assign(staging, queue->allocate(Memory::Mapped, artifact.staging,
                                        "the host pool")));
  constexpr Storage kFlag{sizeof(uint32_t), alignof(uint32_t)};
  MEMPLAN_TRY(assign(assertionFlag,
                     queue->allocate(Memory::Mapped, kFlag, "a status word")));
  std::memset(assertionFlag->getHostData(), 0, kFlag.bytes);

  return state.reset();
}

Status Context::callHostCode() {
  MemPlanHostFrame frame{};
  frame.workspace = workspace->getAddress();
  frame.weights = model->getWeights();
  frame.state = state.getAddress();
  frame.entry = static_cast<int64_t>(selected);
  frame.staging = staging ? staging->getAddress() : nullptr;
  frame.assertionFlag = assertionFlag->getAddress();
  frame.instructionSet = model->getInstructionSet();
  return runHostCode(
      {*model, *code, *queue, getEntry().scratch, getBindings(), executor,
       [this](int64_t bytes) { return reserveWorkspace(bytes); }},
      frame);
}

Status Context::adoptBindings() {
  Entry &entry = getEntry();
  Bindings &bindings = entry.bindings;
  entry.hasResults = entry.isRecorded = false;
  // It grows before anything is queued, since a graph holds its address.
  int64_t bytes = artifact.workspace.bytes;
  if (scales(artifact)) {
    MEMPLAN_TRY(assign(
        bytes, queryWorkspace(*model, selected, bindings.getDynamicSizes())));
    MEMPLAN_TRY(reserveWorkspace(bytes).status());
  }
  MEMPLAN_TRY(bindings.checkDisjoint(*workspace, bytes));
  entry.isOneOff = entry.hasRun && bindings.hasNewNumbers;
  bindings.changed = bindings.hasNewNumbers = entry.isStale = false;
  return {};
}

Status Context::prepare() {
  Entry &entry = getEntry();
  MEMPLAN_TRY(entry.bindings.checkComplete());
  MEMPLAN_TRY(checkUsable(*workspace, queue->getDevice(), "the workspace"));
  pool.resize(threads - 1);
  if (entry.bindings.changed || entry.isStale)
    MEMPLAN_TRY(adoptBindings());
  if (!entry.graph || entry.isRecorded || entry.isOneOff)
    return {};
  MEMPLAN_TRY(entry.scratch.reset());
  MEMPLAN_TRY(entry.graph->record([&] { return callHostCode(); }));
  MEMPLAN_TRY(entry.scratch.trim());
  ++recordings;
  entry.isRecorded = true;
  return {};
}

Status Context::enqueueRun() {
  Scratch &scratch = getEntry().scratch;
  Bindings &bindings = getBindings();
  if (getEntry().isRecorded) {
    MEMPLAN_TRY(bindings.stageIn());
    MEMPLAN_TRY(getEntry().graph->replay());
    return bindings.stageOut();
  }
  // Host code writes the host pool at once, so an earlier run must be over.
  if (staging && !artifact.replayable)
    MEMPLAN_TRY(queue->drain());
  MEMPLAN_TRY(scratch.reset());
  MEMPLAN_TRY(bindings.stageIn());
  auto call = [&] { return callHostCode(); };
  MEMPLAN_TRY(artifact.isForCpu() ? queue->measure(Activity::HostCode,
                                                   getSignature().name, 0, call)
                                  : call());
  MEMPLAN_TRY(bindings.stageOut());
  return scratch.trim();
}

Status Context::run() {
  getEntry().hasResults = false;
  MEMPLAN_TRY(prepare());
  MEMPLAN_TRY(queue->fenced([&] { return enqueueRun(); }));
  getEntry().hasResults = getEntry().hasRun = true;
  getEntry().isOneOff = false;
  ++runs;
  return {};
}

Status Context::copy(Buffer &to, Buffer &from, int64_t bytes) {
  for (Buffer *buffer : {&to, &from}) {
    const char *label = buffer == &to ? "the destination" : "the source";
    MEMPLAN_TRY(checkUsable(*buffer, queue->getDevice(), label));
    if (bytes > buffer->getBytes())
      return fail(kinds::kOutOfBounds, "cannot copy ", bytes, " bytes: ", label,
                  " has ", buffer->getBytes());
    buffer->addUser(queue->getFence());
  }
  return queue->fenced([&] { return queue->copy(to, from, bytes); });
}

Status Context::wait() {
  MEMPLAN_TRY(queue->drain());
  Status status = takeFailedAssertion(artifact, assertionFlag->getHostData());
  for (Entry &entry : entries)
    entry.hasResults &= status.ok();
  return status;
}

Status Context::waitForResult(size_t index) {
  MEMPLAN_TRY(wait());
  if (getEntry().hasResults)
    return {};
  return fail(kinds::kBadUsage, "result ", index,
              " is not there: the latest run failed, or none was made");
}

Result<BufferRef> Context::takeResult(size_t index) {
  MEMPLAN_TRY(waitForResult(index));
  getEntry().isStale = true;
  return getBindings().takeResult(index);
}

Status Context::readResult(size_t index, void *host, int64_t room) {
  const Binding *result = nullptr;
  MEMPLAN_TRY(assign(result, getBindings().getResult(index)));
  if (result->bytes > room)
    return fail(kinds::kOutOfBounds, "result ", index, " has ", result->bytes,
                " bytes, and there is room for ", room);
  const Buffer &storage = *result->getStorage();
  MEMPLAN_TRY(checkUsable(storage, queue->getDevice(), result->label));
  MEMPLAN_TRY(waitForResult(index));

  // The host must not use the device's address for registered memory.
  if (storage.getMemory() != Memory::Device) {
    std::copy_n(storage.getHostData(), result->bytes,
                static_cast<char *>(host));
    queue->copiedBytes += result->bytes;
    return {};
  }
  MEMPLAN_TRY(queue->fenced([&] {
    return queue->download(host, storage.getAddress(), result->bytes);
  }));
  return wait();
}

MemPlanCounters Context::getCounters() const {
  uint64_t staged = 0;
  for (const Entry &entry : entries)
    staged += entry.bindings.getStagedBytes();
  return {runs, recordings, static_cast<uint64_t>(queue->copiedBytes), staged};
}
