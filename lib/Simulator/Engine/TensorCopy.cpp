//===- TensorCopy.cpp - One box that TMA moves ----------------------------===//

#include "Simulator/Engine/TensorCopy.h"

#include <algorithm>
#include <cstring>

using namespace memplan::sim;

/// Slots of a load: tile, mbarrier, map, corner. Of a store: tile, map, corner.
std::optional<TensorCopy> TensorCopy::decode(const Call &call, Memory &memory) {
  auto refuse = [&](cu::Result result, const std::string &why) {
    memory.fail(call, result, why);
    return std::nullopt;
  };
  TensorCopy copy;
  copy.thread = call.thread;
  copy.isStore = call.service->opcode == Opcode::TensorStore;
  const uint64_t *operands = call.slots + (copy.isStore ? 1 : 2);
  const Site &mapSite = memory.code.sites[call.service->sites[0]];
  if (mapSite.origin.kind != Origin::Stack &&
      !memory.report(memory.bounds.check(mapSite, operands[0]), call.thread))
    return std::nullopt;
  if (operands[0] >= kSharedLimit)
    std::memcpy(&copy.map, toPointer(operands[0]), sizeof(TensorMap));
  if (copy.map.magic != TensorMap::kMagic ||
      copy.map.rank != call.service->count)
    return refuse(cu::Result::IllegalInstruction,
                  concat("[contract-mismatch] ", call.service->name,
                         " needs a tensor map of rank ", call.service->count));

  copy.tile = {call.slots[0], copy.map.elementBytes};
  for (unsigned axis = 0; axis < copy.map.rank; ++axis) {
    copy.corner[axis] = static_cast<int32_t>(operands[1 + axis]);
    copy.tile.bytes *= copy.map.box[axis];
  }
  // A swizzle repeats every eight rows, and follows the address's own bits.
  unsigned alignment = std::max(128, 8 * copy.map.swizzleBytes);
  if (copy.tile.begin % alignment)
    return refuse(cu::Result::MisalignedAddress,
                  concat("[misaligned] the tile of a tensor copy starts ",
                         copy.tile.begin % alignment,
                         " bytes past a multiple of ", alignment));
  if (copy.corner[0] * copy.map.elementBytes % 16)
    return refuse(cu::Result::MisalignedAddress,
                  concat("[misaligned] a tensor copy starts at element ",
                         copy.corner[0],
                         " of a row, which is not at a multiple of 16 bytes"));
  if (!Span{kSharedBegin, memory.bounds.getSharedEnd() - kSharedBegin}.contains(
          copy.tile))
    return refuse(cu::Result::IllegalAddress,
                  concat("[out-of-bounds] the ", copy.tile.bytes,
                         "-byte tile of a tensor copy leaves shared memory"));
  return copy;
}

void TensorCopy::moveRow(Address rowInTile, std::optional<Address> rowInTensor,
                         Memory &memory) const {
  int64_t width = map.box[0], size = map.elementBytes;
  int64_t first = std::clamp<int64_t>(-corner[0], 0, width);
  int64_t end = std::clamp<int64_t>(map.sizes[0] - corner[0], first, width);
  if (!rowInTensor)
    end = first;
  Address source = rowInTensor.value_or(0) + corner[0] * size;
  if (first < end) {
    Span range{source + first * size,
               static_cast<uint64_t>((end - first) * size)};
    auto kind = isStore ? AccessKind::Write : AccessKind::Read;
    if (!memory.report(memory.bounds.checkMapped(range, kind), thread))
      return;
    memory.counters.globalBytesRequested += range.bytes;
    memory.counters.globalBytesMoved +=
        ((range.end() + 31) / 32 - range.begin / 32) * 32;
  }
  // The swizzle permutes 16-byte chunks by the number of their 128-byte line.
  Address chunkMask = map.swizzleBytes ? map.swizzleBytes - 16 : 0;
  for (int64_t index = 0; index < width; ++index) {
    Address at = rowInTile + index * size;
    char *shared = memory.getShared(at ^ (at >> 3 & chunkMask));
    char *global = toPointer(source + index * size);
    if (first <= index && index < end)
      std::memcpy(isStore ? global : shared, isStore ? shared : global, size);
    else if (!isStore)
      std::memset(shared, map.fillsNaN ? 0xff : 0, size);
  }
}

void TensorCopy::perform(Memory &memory) const {
  uint64_t rowBytes = map.box[0] * map.elementBytes;
  for (uint64_t row = 0; row < tile.bytes / rowBytes; ++row) {
    std::optional<Address> inTensor = map.address;
    uint64_t rest = row;
    for (unsigned axis = 1; axis < map.rank && inTensor; ++axis) {
      uint64_t index = corner[axis] + rest % map.box[axis];
      rest /= map.box[axis];
      *inTensor += index * map.strides[axis];
      if (index >= map.sizes[axis])
        inTensor.reset();
    }
    moveRow(tile.begin + row * rowBytes, inTensor, memory);
  }
}
