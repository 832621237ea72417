//===- DriverMatchesCuda.cpp - Compares Driver.h with cuda.h --------------===//

#include "Runtime/Driver.h"

#include <cuda.h>
#include <string_view>
#include <type_traits>

using namespace memplan::runtime;

/// Our name for each of CUDA's types.
template <typename T>
struct Ours {
  using Type = T;
};
template <typename T>
struct Ours<T *> {
  using Type = typename Ours<T>::Type *;
};
template <typename T>
struct Ours<const T> {
  using Type = const typename Ours<T>::Type;
};
template <typename Return, typename... Parameters>
struct Ours<Return(Parameters...)> {
  using Type = typename Ours<Return>::Type(typename Ours<Parameters>::Type...);
};

#define SAME_TYPE(theirs, ours)                                                \
  template <>                                                                  \
  struct Ours<theirs> {                                                        \
    using Type = cu::ours;                                                     \
    static_assert(sizeof(Type) == sizeof(theirs) &&                            \
                  alignof(Type) >= alignof(theirs));                           \
  }
SAME_TYPE(CUresult, Result);
SAME_TYPE(CUcontext, Context);
SAME_TYPE(CUmodule, Module);
SAME_TYPE(CUfunction, Function);
SAME_TYPE(CUstream, Stream);
SAME_TYPE(CUevent, Event);
SAME_TYPE(CUgraph, Graph);
SAME_TYPE(CUgraphExec, GraphExec);
SAME_TYPE(CUdevice_attribute, DeviceAttribute);
SAME_TYPE(CUfunction_attribute, FunctionAttribute);
SAME_TYPE(CUstreamCaptureMode, CaptureMode);
SAME_TYPE(CUgraphExecUpdateResultInfo, GraphUpdateInfo);
SAME_TYPE(CUtensorMap, TensorMap);
SAME_TYPE(CUtensorMapDataType, TensorMapEnum);
SAME_TYPE(CUtensorMapInterleave, TensorMapEnum);
SAME_TYPE(CUtensorMapSwizzle, TensorMapEnum);
SAME_TYPE(CUtensorMapL2promotion, TensorMapEnum);
SAME_TYPE(CUtensorMapFloatOOBfill, TensorMapEnum);
SAME_TYPE(CUDA_RESOURCE_DESC, ResourceDesc);
SAME_TYPE(CUDA_TEXTURE_DESC, TextureDesc);
template <>
struct Ours<CUDA_RESOURCE_VIEW_DESC> {
  using Type = cu::ResourceViewDesc;
};

// cuda.h renames a function that has a later version, so a symbol that it
// leaves alone is the latest. Only one of ours is older, because the later one
// needs CUDA 12.8; it has the same type.
#define EXPANDED(symbol) std::string_view(#symbol)
#define CHECK_FUNCTION(member, symbol, parameters)                             \
  static_assert(std::is_same_v<decltype(Driver::member),                       \
                               Ours<decltype(symbol)>::Type *>);               \
  static_assert(EXPANDED(symbol) == #symbol ||                                 \
                std::string_view(#symbol) == "cuEventElapsedTime");
MEMPLAN_DRIVER_FUNCTIONS(CHECK_FUNCTION)

#define SAME_VALUE(ours, theirs)                                               \
  static_assert(static_cast<unsigned>(cu::ours) == (theirs))
SAME_VALUE(Result::Success, CUDA_SUCCESS);
SAME_VALUE(Result::InvalidValue, CUDA_ERROR_INVALID_VALUE);
SAME_VALUE(Result::OutOfMemory, CUDA_ERROR_OUT_OF_MEMORY);
SAME_VALUE(Result::NotInitialized, CUDA_ERROR_NOT_INITIALIZED);
SAME_VALUE(Result::NoDevice, CUDA_ERROR_NO_DEVICE);
SAME_VALUE(Result::InvalidDevice, CUDA_ERROR_INVALID_DEVICE);
SAME_VALUE(Result::InvalidImage, CUDA_ERROR_INVALID_IMAGE);
SAME_VALUE(Result::InvalidContext, CUDA_ERROR_INVALID_CONTEXT);
SAME_VALUE(Result::NoBinaryForGpu, CUDA_ERROR_NO_BINARY_FOR_GPU);
SAME_VALUE(Result::InvalidHandle, CUDA_ERROR_INVALID_HANDLE);
SAME_VALUE(Result::IllegalState, CUDA_ERROR_ILLEGAL_STATE);
SAME_VALUE(Result::NotFound, CUDA_ERROR_NOT_FOUND);
SAME_VALUE(Result::NotReady, CUDA_ERROR_NOT_READY);
SAME_VALUE(Result::IllegalAddress, CUDA_ERROR_ILLEGAL_ADDRESS);
SAME_VALUE(Result::LaunchOutOfResources, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
SAME_VALUE(Result::Assert, CUDA_ERROR_ASSERT);
SAME_VALUE(Result::HostMemoryAlreadyRegistered,
           CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
SAME_VALUE(Result::HostMemoryNotRegistered,
           CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
SAME_VALUE(Result::IllegalInstruction, CUDA_ERROR_ILLEGAL_INSTRUCTION);
SAME_VALUE(Result::MisalignedAddress, CUDA_ERROR_MISALIGNED_ADDRESS);
SAME_VALUE(Result::LaunchFailed, CUDA_ERROR_LAUNCH_FAILED);
SAME_VALUE(Result::NotSupported, CUDA_ERROR_NOT_SUPPORTED);
SAME_VALUE(Result::StreamCaptureUnsupported,
           CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
SAME_VALUE(Result::StreamCaptureInvalidated,
           CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
SAME_VALUE(Result::StreamCaptureIsolation, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
SAME_VALUE(Result::CapturedEvent, CUDA_ERROR_CAPTURED_EVENT);
SAME_VALUE(Result::StreamCaptureWrongThread,
           CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
SAME_VALUE(Result::GraphExecUpdateFailure,
           CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
SAME_VALUE(Result::Unknown, CUDA_ERROR_UNKNOWN);
SAME_VALUE(DeviceAttribute::TextureAlignment,
           CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT);
SAME_VALUE(DeviceAttribute::CanMapHostMemory,
           CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY);
SAME_VALUE(DeviceAttribute::UnifiedAddressing,
           CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING);
SAME_VALUE(DeviceAttribute::TexturePitchAlignment,
           CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT);
SAME_VALUE(DeviceAttribute::ComputeCapabilityMajor,
           CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
SAME_VALUE(DeviceAttribute::ComputeCapabilityMinor,
           CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
SAME_VALUE(DeviceAttribute::MaxSharedMemoryPerBlockOptin,
           CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
SAME_VALUE(FunctionAttribute::MaxDynamicSharedSizeBytes,
           CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
SAME_VALUE(CaptureMode::Global, CU_STREAM_CAPTURE_MODE_GLOBAL);
SAME_VALUE(CaptureMode::ThreadLocal, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
SAME_VALUE(CaptureMode::Relaxed, CU_STREAM_CAPTURE_MODE_RELAXED);
SAME_VALUE(ResourceType::Linear, CU_RESOURCE_TYPE_LINEAR);
SAME_VALUE(ResourceType::Pitch2D, CU_RESOURCE_TYPE_PITCH2D);
SAME_VALUE(ArrayFormat::Half, CU_AD_FORMAT_HALF);
SAME_VALUE(ArrayFormat::Float, CU_AD_FORMAT_FLOAT);
SAME_VALUE(AddressMode::Wrap, CU_TR_ADDRESS_MODE_WRAP);
SAME_VALUE(AddressMode::Clamp, CU_TR_ADDRESS_MODE_CLAMP);
SAME_VALUE(AddressMode::Mirror, CU_TR_ADDRESS_MODE_MIRROR);
SAME_VALUE(AddressMode::Border, CU_TR_ADDRESS_MODE_BORDER);
SAME_VALUE(FilterMode::Point, CU_TR_FILTER_MODE_POINT);
SAME_VALUE(FilterMode::Linear, CU_TR_FILTER_MODE_LINEAR);
SAME_VALUE(kStreamNonBlocking, CU_STREAM_NON_BLOCKING);
SAME_VALUE(kEventDisableTiming, CU_EVENT_DISABLE_TIMING);
SAME_VALUE(kHostPortable, CU_MEMHOSTALLOC_PORTABLE);
SAME_VALUE(kHostPortable, CU_MEMHOSTREGISTER_PORTABLE);
SAME_VALUE(kHostDeviceMap, CU_MEMHOSTALLOC_DEVICEMAP);
SAME_VALUE(kHostDeviceMap, CU_MEMHOSTREGISTER_DEVICEMAP);

#define SAME_FIELD(ours, ourField, theirs, theirField)                         \
  static_assert(offsetof(cu::ours, ourField) == offsetof(theirs, theirField))
SAME_FIELD(ResourceDesc, type, CUDA_RESOURCE_DESC, resType);
SAME_FIELD(ResourceDesc, address, CUDA_RESOURCE_DESC, res.pitch2D.devPtr);
SAME_FIELD(ResourceDesc, format, CUDA_RESOURCE_DESC, res.pitch2D.format);
SAME_FIELD(ResourceDesc, channels, CUDA_RESOURCE_DESC, res.pitch2D.numChannels);
SAME_FIELD(ResourceDesc, width, CUDA_RESOURCE_DESC, res.pitch2D.width);
SAME_FIELD(ResourceDesc, height, CUDA_RESOURCE_DESC, res.pitch2D.height);
SAME_FIELD(ResourceDesc, pitchBytes, CUDA_RESOURCE_DESC,
           res.pitch2D.pitchInBytes);
SAME_FIELD(ResourceDesc, flags, CUDA_RESOURCE_DESC, flags);
SAME_FIELD(TextureDesc, addressMode, CUDA_TEXTURE_DESC, addressMode);
SAME_FIELD(TextureDesc, filterMode, CUDA_TEXTURE_DESC, filterMode);
SAME_FIELD(TextureDesc, flags, CUDA_TEXTURE_DESC, flags);
