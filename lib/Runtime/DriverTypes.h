//===- DriverTypes.h - The CUDA types and constants that we use -*- C++ -*-===//
//
// Each has the layout or the value of its namesake in cuda.h.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_RUNTIME_DRIVERTYPES_H
#define MEMPLAN_RUNTIME_DRIVERTYPES_H

#include <cstddef>
#include <cstdint>

namespace memplan::runtime::cu {

enum class Result : unsigned {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NotInitialized = 3,
  NoDevice = 100,
  InvalidDevice = 101,
  InvalidImage = 200,
  InvalidContext = 201,
  NoBinaryForGpu = 209,
  InvalidHandle = 400,
  IllegalState = 401,
  NotFound = 500,
  NotReady = 600,
  IllegalAddress = 700,
  LaunchOutOfResources = 701,
  Assert = 710,
  HostMemoryAlreadyRegistered = 712,
  HostMemoryNotRegistered = 713,
  IllegalInstruction = 715,
  MisalignedAddress = 716,
  LaunchFailed = 719,
  NotSupported = 801,
  StreamCaptureUnsupported = 900,
  StreamCaptureInvalidated = 901,
  StreamCaptureIsolation = 905,
  CapturedEvent = 907,
  StreamCaptureWrongThread = 908,
  GraphExecUpdateFailure = 910,
  Unknown = 999,
};

using Device = int;
using Address = unsigned long long;
using Texture = unsigned long long;
using Context = struct OpaqueContext *;
using Module = struct OpaqueModule *;
using Function = struct OpaqueFunction *;
using Stream = struct OpaqueStream *;
using Event = struct OpaqueEvent *;
using Graph = struct OpaqueGraph *;
using GraphExec = struct OpaqueGraphExec *;
struct ResourceViewDesc;

enum class DeviceAttribute : unsigned {
  TextureAlignment = 14,
  CanMapHostMemory = 19,
  UnifiedAddressing = 41,
  TexturePitchAlignment = 51,
  ComputeCapabilityMajor = 75,
  ComputeCapabilityMinor = 76,
  MaxSharedMemoryPerBlockOptin = 97,
};

enum class FunctionAttribute : unsigned { MaxDynamicSharedSizeBytes = 8 };
enum class CaptureMode : unsigned { Global, ThreadLocal, Relaxed };

inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr unsigned kEventDisableTiming = 2;
/// For both `memHostAlloc` and `memHostRegister`.
inline constexpr unsigned kHostPortable = 1, kHostDeviceMap = 2;
/// What `memAlloc` guarantees.
inline constexpr int64_t kAllocationAlignment = 256;

struct GraphUpdateInfo {
  unsigned result;
  void *errorNode;
  void *errorFromNode;
};

/// A value of one of the CUtensorMap enumerations.
using TensorMapEnum = unsigned;
struct alignas(128) TensorMap {
  uint64_t opaque[16];
};

enum class ResourceType : unsigned { Linear = 2, Pitch2D = 3 };
enum class ArrayFormat : unsigned { Half = 0x10, Float = 0x20 };
enum class AddressMode : unsigned { Wrap, Clamp, Mirror, Border };
enum class FilterMode : unsigned { Point, Linear };

/// CUDA_RESOURCE_DESC, seen through its `pitch2D` member.
struct ResourceDesc {
  ResourceType type;
  Address address;
  ArrayFormat format;
  unsigned channels;
  size_t width;
  size_t height;
  size_t pitchBytes;
  int reserved[22];
  unsigned flags;
};

struct TextureDesc {
  AddressMode addressMode[3];
  FilterMode filterMode;
  unsigned flags;
  unsigned maxAnisotropy;
  FilterMode mipmapFilterMode;
  float mipmapLevelBias;
  float minMipmapLevelClamp;
  float maxMipmapLevelClamp;
  float borderColor[4];
  int reserved[12];
};

} // namespace memplan::runtime::cu

#endif // MEMPLAN_RUNTIME_DRIVERTYPES_H
