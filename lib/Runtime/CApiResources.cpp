//===- CApiResources.cpp - The C API, apart from contexts -----------------===//

#include "Runtime/Handles.h"
#include "Runtime/HostCode.h"
#include "memplan/Runtime/AlignedAllocator.h"

#include <cstdlib>
#include <dlfcn.h>

using namespace memplan::runtime;
using namespace memplan::runtime::core;

struct MemPlanError {
  Status status;
  std::string message;
};

/// Stands for any error when there is no memory to describe it.
static MemPlanError lastResort{{kinds::kOutOfHostMemory, ""},
                               "[no-host-memory] malloc failed"};

MemPlanError *core::toError(Status status) noexcept {
  if (status.ok())
    return nullptr;
  try {
    std::string message = status.getMessage();
    return new MemPlanError{std::move(status), std::move(message)};
  } catch (const std::bad_alloc &) {
    return &lastResort;
  }
}

const char *memplanErrorKind(const MemPlanError *error) {
  return error ? error->status.getKind().c_str() : "";
}

const char *memplanErrorMessage(const MemPlanError *error) {
  return error ? error->message.c_str() : "success";
}

int memplanErrorDriverResult(const MemPlanError *error) {
  return error ? error->status.getDriverResult() : 0;
}

void memplanErrorDestroy(MemPlanError *error) {
  if (error != &lastResort)
    delete error;
}

MemPlanError *memplanDeviceOpenCuda(int ordinal, const char *driver,
                                    MemPlanDevice **device) {
  auto open = [&] {
    *device = nullptr;
    const char *library = driver ? driver : secure_getenv("MEMPLAN_DRIVER");
    Result<Driver> table =
        library && *library ? loadDriver(library) : loadDriver();
    MEMPLAN_TRY(table.status());
    std::shared_ptr<Device> opened;
    MEMPLAN_TRY(assign(opened, Device::open(*table, ordinal)));
    *device = new MemPlanDevice{std::move(opened)};
    return Status();
  };
  return guard(__func__, open, device);
}

MemPlanError *memplanDeviceOpenCpu(MemPlanDevice **device) {
  auto open = [&] {
    *device = new MemPlanDevice{Device::openCpu()};
    return Status();
  };
  return guard(__func__, open, device);
}

const char *memplanDeviceName(const MemPlanDevice *device) {
  return device->object->getProperties().name.c_str();
}

MemPlanError *memplanDeviceTakeCleanupError(MemPlanDevice *device) {
  auto take = [&] { return device->object->takeCleanupFailure(); };
  return guard(__func__, take, device);
}

void memplanDeviceDestroy(MemPlanDevice *device) { delete device; }

static Result<Memory> checkRequest(MemPlanMemory memory, size_t bytes) {
  if (bytes > INT64_MAX)
    return fail(kinds::kOverflow, bytes, " is above 2^63 - 1");
  switch (memory) {
  case MemPlanMemoryDevice:
    return Memory::Device;
  case MemPlanMemoryMapped:
    return Memory::Mapped;
  case MemPlanMemoryPageable:
    return Memory::Pageable;
  }
  return fail(kinds::kBadUsage, "there is no such kind of memory");
}

MemPlanError *memplanBufferAllocate(MemPlanDevice *device, MemPlanMemory memory,
                                    size_t bytes, size_t alignment,
                                    MemPlanBuffer **buffer) {
  if (alignment == 0)
    alignment = memory == MemPlanMemoryDevice ? cu::kAllocationAlignment
                                              : getPageSize();
  auto make = [&]() -> Result<BufferRef> {
    Result<Memory> kind = checkRequest(memory, std::max(bytes, alignment));
    MEMPLAN_TRY(kind.status());
    Storage storage{static_cast<int64_t>(bytes),
                    static_cast<int64_t>(alignment)};
    return Buffer::allocate(device->object, *kind, storage, "a buffer");
  };
  auto create = [&] { return createHandle(*device->object, buffer, make); };
  return guard(__func__, create, device, buffer);
}

MemPlanError *memplanBufferWrap(MemPlanDevice *device, MemPlanMemory memory,
                                void *data, size_t bytes,
                                void (*release)(void *), void *owner,
                                MemPlanBuffer **buffer) {
  bool handedOver = false;
  auto make = [&]() -> Result<BufferRef> {
    Result<Memory> kind = checkRequest(memory, bytes);
    MEMPLAN_TRY(kind.status());
    std::function<void()> giveBack;
    if (release)
      giveBack = [release, owner] { release(owner); };
    Result<BufferRef> wrapped =
        Buffer::wrap(device->object, *kind, data, bytes, std::move(giveBack));
    handedOver = wrapped.ok();
    return wrapped;
  };
  auto create = [&] { return createHandle(*device->object, buffer, make); };
  MemPlanError *error = guard(__func__, create, device, buffer);
  if (release && !handedOver)
    release(owner);
  return error;
}

size_t memplanBufferBytes(const MemPlanBuffer *buffer) {
  return buffer->object->getBytes();
}

void *memplanBufferHostData(const MemPlanBuffer *buffer) {
  return buffer->object->getHostData();
}

void *memplanBufferDeviceAddress(const MemPlanBuffer *buffer) {
  const Buffer &object = *buffer->object;
  return object.isDeviceVisible() ? object.getAddress() : nullptr;
}

void memplanBufferDestroy(MemPlanBuffer *buffer) {
  if (buffer)
    buffer->object->endLoan();
  delete buffer;
}

MemPlanError *memplanEventCreate(MemPlanDevice *device, MemPlanEvent **event) {
  auto make = [&] { return Event::create(device->object); };
  auto create = [&] { return createHandle(*device->object, event, make); };
  return guard(__func__, create, device, event);
}

template <typename Body, typename... Pointees>
static MemPlanError *withEvent(const char *function, MemPlanEvent *event,
                               Body &&body, Pointees *...pointers) {
  auto enter = [&] {
    Event &object = *event->object;
    return object.getDevice().whileCurrent([&] { return body(object); });
  };
  return guard(function, enter, event, pointers...);
}

MemPlanError *memplanEventRecord(MemPlanEvent *event, void *stream) {
  return withEvent(__func__, event, [&](Event &object) {
    return object.record(static_cast<cu::Stream>(stream));
  });
}

MemPlanError *memplanEventWait(MemPlanEvent *event) {
  return withEvent(__func__, event,
                   [](Event &object) { return object.wait(); });
}

MemPlanError *memplanEventQuery(MemPlanEvent *event, bool *reached) {
  auto query = [&](Event &object) {
    return assign(*reached, object.isReached());
  };
  return withEvent(__func__, event, query, reached);
}

void *memplanEventHandle(const MemPlanEvent *event) {
  return event->object->get();
}

void memplanEventDestroy(MemPlanEvent *event) { delete event; }

/// The path of `name` in the folder of the library that holds `address`.
static std::string getPathBeside(const void *address, const std::string &name) {
  Dl_info library{};
  if (!dladdr(address, &library) || !library.dli_fname)
    return name;
  std::string_view path = library.dli_fname;
  return concat(path.substr(0, path.rfind('/') + 1), name);
}

MemPlanError *memplanModelLoad(MemPlanDevice *device,
                               const MemPlanProgram *program,
                               const char *weightsPath, MemPlanModel **model) {
  auto make = [&]() -> Result<std::shared_ptr<Model>> {
    if (!program->artifact || !program->entry)
      return fail(kinds::kBadUsage, "the program is empty");
    Result<Artifact> artifact = readArtifact(
        {static_cast<const char *>(program->artifact), program->artifactBytes});
    MEMPLAN_TRY(artifact.status());
    std::string path = weightsPath ? weightsPath : "";
    if (!weightsPath && artifact->weightsFile)
      path = getPathBeside(program->artifact, artifact->weightsFile->name);
    return Model::load(device->object, *std::move(artifact), program->entry,
                       path);
  };
  auto create = [&] { return createHandle(*device->object, model, make); };
  return guard(__func__, create, device, program, model);
}

const char *memplanModelEntryName(const MemPlanModel *model, size_t index) {
  const std::vector<Signature> &entries = model->object->getArtifact().entries;
  return index < entries.size() ? entries[index].name.c_str() : nullptr;
}

static const Value *findValue(const Artifact &artifact, size_t entry,
                              MemPlanRole role, size_t index) {
  if (entry >= artifact.entries.size())
    return nullptr;
  if (role == MemPlanVariable)
    return index < artifact.variables.size() ? &artifact.variables[index].value
                                             : nullptr;
  const Signature &signature = artifact.entries[entry];
  const std::vector<Value> &values =
      role == MemPlanArgument ? signature.arguments : signature.results;
  return index < values.size() ? &values[index] : nullptr;
}

bool memplanModelDescribe(const MemPlanModel *model, size_t entry,
                          MemPlanRole role, size_t index, MemPlanValue *value) {
  const Value *own =
      findValue(model->object->getArtifact(), entry, role, index);
  static_assert(sizeof(Dimension) == sizeof(MemPlanDimension));
  if (own)
    *value = {own->name.c_str(),
              own->elementType.c_str(),
              static_cast<size_t>(own->elementBytes),
              own->shape.size(),
              reinterpret_cast<const MemPlanDimension *>(own->shape.data()),
              own->scalar,
              own->written || own->donated,
              own->aliasedArgument};
  return own != nullptr;
}

MemPlanError *memplanModelWorkspaceBytes(const MemPlanModel *model,
                                         const char *entry,
                                         const int64_t *sizes, size_t count,
                                         size_t *bytes) {
  auto ask = [&] {
    size_t index = 0;
    MEMPLAN_TRY(assign(
        index, model->object->getArtifact().findEntry(entry ? entry : "")));
    return assign(*bytes, queryWorkspace(*model->object, index,
                                         {sizes, sizes ? count : 0}));
  };
  return guard(__func__, ask, model, bytes);
}

void memplanModelDestroy(MemPlanModel *model) { delete model; }
