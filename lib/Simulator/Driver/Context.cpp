//===- Context.cpp - The device and its primary context -------------------===//

#include "Simulator/Driver/Device.h"

#include <algorithm>
#include <cstdio>

using namespace memplan::sim;

/// There is one context, so a thread's stack of them is only a depth.
static thread_local unsigned contextDepth = 0;

static MaybeFault checkOrdinal(cu::Device device) {
  if (device == 0)
    return std::nullopt;
  return Fault{cu::Result::InvalidDevice, "the simulator has only device 0"};
}

MaybeFault Device::init(unsigned flags) {
  if (flags)
    return invalidValue("the flags must be 0");
  isInitialized = true;
  return std::nullopt;
}

MaybeFault Device::getErrorName(cu::Result error, const char **name) {
  using enum cu::Result;
  static const std::map<cu::Result, const char *> names{
      {Success, "CUDA_SUCCESS"},
      {InvalidValue, "CUDA_ERROR_INVALID_VALUE"},
      {OutOfMemory, "CUDA_ERROR_OUT_OF_MEMORY"},
      {NotInitialized, "CUDA_ERROR_NOT_INITIALIZED"},
      {NoDevice, "CUDA_ERROR_NO_DEVICE"},
      {InvalidDevice, "CUDA_ERROR_INVALID_DEVICE"},
      {InvalidImage, "CUDA_ERROR_INVALID_IMAGE"},
      {InvalidContext, "CUDA_ERROR_INVALID_CONTEXT"},
      {NoBinaryForGpu, "CUDA_ERROR_NO_BINARY_FOR_GPU"},
      {InvalidHandle, "CUDA_ERROR_INVALID_HANDLE"},
      {IllegalState, "CUDA_ERROR_ILLEGAL_STATE"},
      {NotFound, "CUDA_ERROR_NOT_FOUND"},
      {NotReady, "CUDA_ERROR_NOT_READY"},
      {IllegalAddress, "CUDA_ERROR_ILLEGAL_ADDRESS"},
      {LaunchOutOfResources, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES"},
      {Assert, "CUDA_ERROR_ASSERT"},
      {HostMemoryAlreadyRegistered,
       "CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED"},
      {HostMemoryNotRegistered, "CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED"},
      {IllegalInstruction, "CUDA_ERROR_ILLEGAL_INSTRUCTION"},
      {MisalignedAddress, "CUDA_ERROR_MISALIGNED_ADDRESS"},
      {LaunchFailed, "CUDA_ERROR_LAUNCH_FAILED"},
      {NotSupported, "CUDA_ERROR_NOT_SUPPORTED"},
      {StreamCaptureUnsupported, "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED"},
      {StreamCaptureInvalidated, "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED"},
      {StreamCaptureIsolation, "CUDA_ERROR_STREAM_CAPTURE_ISOLATION"},
      {CapturedEvent, "CUDA_ERROR_CAPTURED_EVENT"},
      {StreamCaptureWrongThread, "CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD"},
      {GraphExecUpdateFailure, "CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE"},
      {Unknown, "CUDA_ERROR_UNKNOWN"}};
  auto found = names.find(error);
  *name = found == names.end() ? nullptr : found->second;
  if (!*name)
    return invalidValue("the error code is unknown");
  return std::nullopt;
}

MaybeFault Device::deviceGet(cu::Device *device, int ordinal) {
  *device = 0;
  return checkOrdinal(ordinal);
}

MaybeFault Device::deviceGetName(char *name, int size, cu::Device device) {
  if (size <= 0)
    return invalidValue("the name needs room");
  std::snprintf(name, size, "simulator");
  return checkOrdinal(device);
}

MaybeFault Device::deviceGetAttribute(int *value, cu::DeviceAttribute attribute,
                                      cu::Device device) {
  using enum cu::DeviceAttribute;
  const std::map<cu::DeviceAttribute, int> values{
      {TextureAlignment, kTextureAlignment},
      {TexturePitchAlignment, kTexturePitchAlignment},
      {CanMapHostMemory, 1},
      {UnifiedAddressing, 1},
      {ComputeCapabilityMajor, model.major},
      {ComputeCapabilityMinor, model.minor},
      {MaxSharedMemoryPerBlockOptin, model.sharedBytesOptIn}};
  auto found = values.find(attribute);
  if (found == values.end())
    return invalidValue("attribute ", static_cast<int>(attribute),
                        " is not simulated");
  *value = found->second;
  return checkOrdinal(device);
}

MaybeFault Device::primaryCtxRetain(cu::Context *context, cu::Device device) {
  if (MaybeFault fault = checkOrdinal(device))
    return fault;
  ++contextReferences;
  *context = reinterpret_cast<cu::Context>(this);
  return std::nullopt;
}

MaybeFault Device::primaryCtxRelease(cu::Device device) {
  if (MaybeFault fault = checkOrdinal(device))
    return fault;
  if (!contextReferences)
    return Fault{cu::Result::InvalidContext, "the context is not retained"};
  if (--contextReferences == 0)
    destroyContext();
  return std::nullopt;
}

MaybeFault Device::ctxPushCurrent(cu::Context context) {
  if (context != reinterpret_cast<cu::Context>(this) || !contextReferences)
    return Fault{cu::Result::InvalidContext, "the context does not exist"};
  ++contextDepth;
  return std::nullopt;
}

MaybeFault Device::ctxPopCurrent(cu::Context *context) {
  if (!contextDepth)
    return Fault{cu::Result::InvalidContext, "this thread has no context"};
  --contextDepth;
  if (context)
    *context = reinterpret_cast<cu::Context>(this);
  return std::nullopt;
}

MaybeFault Device::checkInitialized() const {
  if (isInitialized)
    return std::nullopt;
  return Fault{cu::Result::NotInitialized, "cuInit has not been called"};
}

MaybeFault Device::checkCurrentContext() const {
  if (isInitialized && (!contextDepth || !contextReferences))
    return Fault{cu::Result::InvalidContext,
                 "no context is current on this thread"};
  return checkInitialized();
}

int64_t Device::countLiveObjects() const {
  int64_t count = std::ranges::count_if(allocations, [](const auto &entry) {
    return entry.second.kind != Allocation::Variable;
  });
  return count + modules.objects.size() + streams.objects.size() +
         events.objects.size() + graphs.objects.size() +
         graphExecs.objects.size() + textures.objects.size();
}

void Device::destroyContext() {
  leaked += countLiveObjects();
  timeline = {};
  defaultStream = {};
  graphExecs.objects.clear();
  graphs.objects.clear();
  events.objects.clear();
  streams.objects.clear();
  textures.objects.clear();
  functions.objects.clear();
  modules.objects.clear();
  allocations.clear();
  deviceBytesInUse = 0;
  stickyFault.reset();
}

void Device::reset(const DeviceModel &newModel) {
  destroyContext();
  model = newModel;
  isInitialized = false;
  contextReferences = contextDepth = leaked = 0;
  statistics = {};
}

Statistics Device::getStatistics() const {
  Statistics result = statistics;
  result.liveObjects = leaked + countLiveObjects() + contextReferences;
  return result;
}
