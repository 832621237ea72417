//===- Descriptors.cpp - Tensor maps and texture objects ------------------===//

#include "Simulator/Driver/Device.h"

#include <cstring>

using namespace memplan::sim;

static MaybeFault checkRange(const char *what, uint64_t value, uint64_t low,
                             uint64_t high, uint64_t multiple = 1) {
  if (value < low || value > high)
    return invalidValue("[descriptor-limit] ", what, " is ", value,
                        ", and the range is ", low, " to ", high);
  if (value % multiple)
    return invalidValue("[misaligned] ", what, " is ", value,
                        ", which is not a multiple of ", multiple);
  return std::nullopt;
}

static MaybeFault getFirst(std::initializer_list<MaybeFault> faults) {
  for (const MaybeFault &fault : faults)
    if (fault)
      return fault;
  return std::nullopt;
}

MaybeFault Device::tensorMapEncodeTiled(
    cu::TensorMap *opaque, cu::TensorMapEnum dataType, uint32_t rank,
    void *address, const uint64_t *sizes, const uint64_t *strides,
    const uint32_t *box, const uint32_t *elementStrides,
    cu::TensorMapEnum interleave, cu::TensorMapEnum swizzle,
    cu::TensorMapEnum l2Promotion, cu::TensorMapEnum fill) {
  // By CUtensorMapDataType. The floating-point types come after the integers.
  constexpr uint8_t kElementBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4};
  constexpr unsigned kFirstFloat = 6;
  if (model.major < 9)
    return Fault{cu::Result::NotSupported, "tensor maps need sm_90"};
  if (MaybeFault fault = getFirst(
          {checkRange("the map's address", toAddress(opaque), 1, ~0ULL, 64),
           checkRange("the data type", dataType, 0,
                      std::size(kElementBytes) - 1),
           checkRange("the rank", rank, 1, 5),
           checkRange("the tensor's address", toAddress(address), 1, ~0ULL, 16),
           checkRange("the simulated interleave", interleave, 0, 0),
           checkRange("the swizzle", swizzle, 0, 3),
           checkRange("the L2 promotion", l2Promotion, 0, 3),
           checkRange("the fill", fill, 0, dataType >= kFirstFloat)}))
    return fault;

  TensorMap map{TensorMap::kMagic,
                static_cast<uint8_t>(rank),
                kElementBytes[dataType],
                static_cast<uint8_t>(swizzle ? 16 << swizzle : 0),
                fill != 0,
                toAddress(address)};
  for (unsigned axis = 0; axis < rank; ++axis) {
    map.sizes[axis] = sizes[axis];
    map.strides[axis] = axis ? strides[axis - 1] : 0;
    map.box[axis] = box[axis];
    if (MaybeFault fault = getFirst(
            {checkRange("a dimension", sizes[axis], 1, 1ULL << 32),
             checkRange("a stride", map.strides[axis], 0, (1ULL << 40) - 1, 16),
             checkRange("a box dimension", box[axis], 1, 256),
             checkRange("a simulated element stride", elementStrides[axis], 1,
                        1)}))
      return fault;
  }
  // The layout of a row that is shorter than its swizzle is not documented.
  if (MaybeFault fault =
          checkRange("a row of the box, in bytes,", box[0] * map.elementBytes,
                     map.swizzleBytes, swizzle ? map.swizzleBytes : ~0ULL, 16))
    return fault;
  static_assert(sizeof(map) <= sizeof(*opaque));
  *opaque = {};
  std::memcpy(opaque, &map, sizeof(map));
  return std::nullopt;
}

MaybeFault Device::texObjectCreate(cu::Texture *texture,
                                   const cu::ResourceDesc *resource,
                                   const cu::TextureDesc *sampling,
                                   const cu::ResourceViewDesc *view) {
  constexpr unsigned kReadAsInteger = 1;
  bool isHalf = resource->format == cu::ArrayFormat::Half;
  if (view || resource->type != cu::ResourceType::Pitch2D ||
      resource->channels != 1 || sampling->flags & ~kReadAsInteger ||
      (!isHalf && resource->format != cu::ArrayFormat::Float))
    return Fault{cu::Result::NotSupported,
                 "[not-simulated] a texture must be a pitched image with one "
                 "float channel and unnormalised coordinates"};
  uint64_t rowBytes = resource->width * (isHalf ? 2 : 4);
  Span span{resource->address,
            (resource->height - 1) * resource->pitchBytes + rowBytes};
  if (MaybeFault fault = getFirst(
          {checkRange("a texture's address", resource->address, 1, ~0ULL,
                      kTextureAlignment),
           checkRange("a texture's width", resource->width, 1, 131072),
           checkRange("a texture's height", resource->height, 1, 65000),
           checkRange("a texture's pitch", resource->pitchBytes, rowBytes,
                      2097120, kTexturePitchAlignment),
           checkReachable(span, "a texture")}))
    return fault;
  // Without normalised coordinates, wrapping and mirroring fall back to a
  // clamp.
  *texture =
      textures.add({span,
                    resource->width,
                    resource->height,
                    resource->pitchBytes,
                    isHalf,
                    sampling->filterMode == cu::FilterMode::Linear,
                    {sampling->addressMode[0] == cu::AddressMode::Border,
                     sampling->addressMode[1] == cu::AddressMode::Border}});
  ++statistics.objectsCreated;
  return std::nullopt;
}

MaybeFault Device::texObjectDestroy(cu::Texture texture) {
  return textures.erase(texture) ? MaybeFault() : invalidHandle("texture");
}

const Texture *Device::findTexture(uint64_t handle) const {
  auto found = textures.objects.find(handle);
  if (found == textures.objects.end())
    return nullptr;
  Span span = found->second.span;
  return findAllocation(span.begin).contains(span) ? &found->second : nullptr;
}
