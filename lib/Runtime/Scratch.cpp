//===- Scratch.cpp - What host code borrows while it runs -----------------===//

#include "Runtime/Scratch.h"

#include "memplan/Range/CheckedInt.h"

#include <algorithm>
#include <bit>
#include <cstring>

using namespace memplan::runtime;
using namespace memplan::runtime::core;

static constexpr int64_t kChunkBytes = 64 * 1024;

Status Scratch::reset() {
  // An earlier run may not yet have read its pinned values.
  if (std::ranges::any_of(chunks, &PinnedChunk::filled))
    MEMPLAN_TRY(queue.drain());
  forgetPinned();
  for (Block &block : blocks)
    block.live = block.used = false;
  for (Texture &texture : textures)
    texture.used = false;
  return {};
}

Status Scratch::trim() {
  retired.clear();
  if (!std::exchange(grew, false))
    return {};
  if (std::ranges::all_of(blocks, &Block::used) &&
      std::ranges::all_of(textures, &Texture::used))
    return {};
  MEMPLAN_TRY(queue.drain());
  std::erase_if(blocks, [](const Block &block) { return !block.used; });
  std::erase_if(textures, [](const Texture &texture) { return !texture.used; });
  return {};
}

/// Rounds up by at most an eighth, so that a loop whose sizes creep upwards
/// does not leave a block behind on every trip.
static int64_t roundToSizeClass(int64_t bytes) {
  auto step = static_cast<int64_t>(std::bit_floor<uint64_t>(bytes / 8 | 1));
  return memplan::CheckedInt(bytes).roundedUpTo(step).valueOr(bytes);
}

std::string Scratch::describeUse() const {
  return allocations == 0 ? ""
                          : concat("unplanned buffers: ", allocations,
                                   " allocated, ", releases, " freed\n");
}

Result<void *> Scratch::allocate(int64_t bytes, int64_t alignment) {
  ++allocations;
  if (bytes < 0)
    return fail(kinds::kInvalidSize, "cannot allocate ", bytes, " bytes");
  Storage storage{roundToSizeClass(bytes), std::max<int64_t>(alignment, 1)};

  // Work on one stream is ordered, so a released block is free at once.
  Block *best = nullptr;
  for (Block &block : blocks) {
    const Buffer &buffer = *block.buffer;
    bool fits = !block.live && buffer.getBytes() >= bytes &&
                getMisalignment(buffer.getAddress(), storage) == 0;
    if (fits && (!best || buffer.getBytes() < best->buffer->getBytes()))
      best = &block;
  }
  if (!best) {
    BufferRef buffer;
    MEMPLAN_TRY(assign(buffer, queue.allocate(Memory::Device, storage,
                                              "an unplanned buffer")));
    best = &blocks.emplace_back(Block{std::move(buffer)});
    grew = true;
  }
  best->live = best->used = true;
  return static_cast<void *>(best->buffer->getAddress());
}

void Scratch::release(void *address) {
  for (Block &block : blocks)
    if (block.buffer->getAddress() == address)
      releases += std::exchange(block.live, false);
}

Result<void *> Scratch::pin(const void *host, int64_t bytes) {
  auto chunk = std::ranges::find_if(chunks, [&](const PinnedChunk &candidate) {
    return bytes <= candidate.buffer->getBytes() - candidate.filled;
  });
  if (chunk == chunks.end()) {
    BufferRef buffer;
    MEMPLAN_TRY(assign(buffer, queue.allocate(Memory::Mapped,
                                              {std::max(bytes, kChunkBytes)},
                                              "a copy of host values")));
    chunk = chunks.insert(chunk, {std::move(buffer)});
  }
  void *copy = chunk->buffer->getHostData() + chunk->filled;
  chunk->filled += bytes;
  return std::memcpy(copy, host, bytes);
}

void Scratch::forgetPinned() {
  for (PinnedChunk &chunk : chunks)
    chunk.filled = 0;
}

static Status checkTexture(const MemPlanTextureSpec &spec,
                           const DeviceProperties &chip) {
  if (int64_t above = getMisalignment(spec.address, {0, chip.textureAlignment}))
    return fail(kinds::kMisaligned, "a texture starts ", above,
                " bytes past a multiple of ", chip.textureAlignment);
  if (spec.pitchBytes % chip.texturePitchAlignment != 0)
    return fail(kinds::kMisaligned, "a texture's rows are ", spec.pitchBytes,
                " bytes apart, not a multiple of ", chip.texturePitchAlignment);
  return {};
}

Result<cu::Texture> Scratch::getTexture(const MemPlanTextureSpec &spec) {
  for (Texture &texture : textures) {
    if (std::memcmp(&texture.spec, &spec, sizeof spec) == 0) {
      texture.used = true;
      return texture.object.get();
    }
  }
  MEMPLAN_TRY(checkTexture(spec, queue.getDevice().getProperties()));

  cu::ResourceDesc resource{.type = cu::ResourceType::Pitch2D,
                            .address = toAddress(spec.address),
                            .format = spec.elementBytes == 2
                                          ? cu::ArrayFormat::Half
                                          : cu::ArrayFormat::Float,
                            .channels = 1,
                            .width = static_cast<size_t>(spec.width),
                            .height = static_cast<size_t>(spec.height),
                            .pitchBytes = static_cast<size_t>(spec.pitchBytes)};
  cu::TextureDesc sampling{};
  std::ranges::fill(sampling.addressMode, cu::AddressMode::Clamp);
  sampling.filterMode =
      spec.linear ? cu::FilterMode::Linear : cu::FilterMode::Point;

  Texture texture{spec};
  MEMPLAN_TRY(texture.object.create(queue.getDevice(), calls::texObjectCreate,
                                    &resource, &sampling, nullptr));
  grew = true;
  return textures.emplace_back(std::move(texture)).object.get();
}

void Scratch::retire(BufferRef buffer) { retired.push_back(std::move(buffer)); }
