//===- WarpgroupUnit.cpp - wgmma ------------------------------------------===//

#include "Simulator/Engine/WarpgroupUnit.h"

#include <algorithm>
#include <bit>
#include <cstring>

using namespace memplan::sim;

/// The layouts are the PTX manual's canonical ones. Eight lines of one swizzle
/// span lie together; with no swizzle, the span is 16 bytes.
bool WarpgroupUnit::readFactor(const Call &call, uint64_t descriptor,
                               bool isTransposed, unsigned first,
                               Factor &factor) {
  auto field = [&](int bit) { return (descriptor >> bit & 0x3fff) * 16; };
  Address start = field(0), leading = field(16), stride = field(32);
  Address span = descriptor >> 62 ? 256 >> (descriptor >> 62) : 16;
  Variant type = call.service->variant;
  unsigned size = type == Variant::TF32 ? 4 : 2;
  if (isTransposed && span == 16)
    std::swap(leading, stride);

  std::vector<Span> lines;
  for (unsigned own = first; own < first + factor.size(); ++own)
    for (unsigned depth = 0; depth < 32 / size; ++depth) {
      Address line = isTransposed ? depth : own;
      Address inner = Address{isTransposed ? own : depth} * size;
      Address at = start + line / 8 * stride + line % 8 * span +
                   inner / span * leading + inner % span;
      if (at < kSharedBegin || at + size > memory.bounds.getSharedEnd())
        return memory.fail(call, cu::Result::IllegalAddress,
                           "[out-of-bounds] a matrix descriptor leads out of "
                           "shared memory");
      if (line % 8 == 0 && (inner % span == 0 || inner == 0 || own == first))
        if (Span eight{at / span * span, 8 * span};
            lines.empty() || !lines.back().contains(eight))
          lines.push_back(eight);
      uint32_t bits = 0;
      std::memcpy(&bits, memory.getShared(at ^ (at >> 3 & (span - 16))), size);
      factor[own - first][depth] = getElement(type, bits, 0);
    }

  Warp &warp = warps[call.thread / kWarpSize];
  for (Span tile : lines) {
    if (std::ranges::any_of(warp.reads, [&](const Read &read) {
          return read.group == warp.groups && read.tile.contains(tile);
        }))
      continue;
    if (!async.readByProxy(call, tile))
      return false;
    memory.note(kBulkRead, call.thread, tile);
    warp.reads.push_back({tile, warp.groups});
  }
  return true;
}

/// Slots: the sums; the left factor, in registers or as a descriptor; the right
/// one; whether to keep the sums; each factor's sign; and, for 16-bit factors,
/// whether each one that is in memory is transposed.
void WarpgroupUnit::multiply(const WarpCalls &calls) {
  const Call &leader = *calls[0];
  const Service &service = *leader.service;
  if (!warps[leader.thread / kWarpSize].isFenced) {
    memory.fail(leader, cu::Result::LaunchFailed,
                "[missing-barrier] a wgmma has no wgmma.fence before it");
    return;
  }
  unsigned sums = service.count / 2;
  unsigned perRegister = service.variant == Variant::TF32 ? 1 : 2;
  const uint64_t *rest = leader.slots + sums + (service.holdsLeft ? 4 : 1);
  auto isSet = [&](unsigned slot) { return perRegister == 2 && rest[slot]; };
  Factor left(16), right(service.count);
  if (!readFactor(leader, rest[0], isSet(service.holdsLeft ? 4 : 5), 0,
                  right) ||
      (!service.holdsLeft &&
       !readFactor(leader, leader.slots[sums], isSet(4),
                   leader.thread / kWarpSize % 4 * 16, left)))
    return;
  for (unsigned lane = 0; service.holdsLeft && lane < kWarpSize; ++lane)
    for (unsigned word = 0; word < 4; ++word)
      for (unsigned index = 0; index < perRegister; ++index)
        left[lane / 4 + word % 2 * 8][(word / 2 * 4 + lane % 4) * perRegister +
                                      index] =
            getElement(service.variant, calls[lane]->slots[sums + word], index);

  bool keeps = rest[1] != 0;
  float sign = (rest[2] == 1) == (rest[3] == 1) ? 1 : -1;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    for (unsigned index = 0; index < sums; ++index) {
      const auto &row = left[lane / 4 + index / 2 % 2 * 8];
      const auto &column = right[index / 4 * 8 + lane % 4 * 2 + index % 2];
      float sum = 0;
      for (unsigned depth = 0; depth < 8 * perRegister; ++depth)
        sum += row[depth] * column[depth];
      uint64_t &slot = calls[lane]->slots[index];
      slot = std::bit_cast<uint32_t>(
          sign * sum +
          (keeps ? std::bit_cast<float>(static_cast<uint32_t>(slot)) : 0));
    }
}

void WarpgroupUnit::serve(const WarpCalls &calls) {
  const Call &leader = *calls[0];
  Warp &warp = warps[leader.thread / kWarpSize];
  switch (leader.service->opcode) {
  case Opcode::WarpgroupProduct:
    return multiply(calls);
  case Opcode::WarpgroupFence:
    warp.isFenced = true;
    return;
  case Opcode::WarpgroupCommit:
    ++warp.groups;
    return;
  default:
    std::erase_if(warp.reads, [&](const Read &read) {
      if (read.group + leader.slots[0] >= warp.groups)
        return false;
      memory.note(kBulkRead, leader.thread, read.tile);
      return true;
    });
  }
}

void WarpgroupUnit::beginEpoch() {
  for (size_t index = 0; index < warps.size(); ++index)
    for (const Read &read : warps[index].reads)
      memory.note(kBulkRead, index * kWarpSize, read.tile);
}

void WarpgroupUnit::endBlock() {
  for (size_t index = 0; index < warps.size(); ++index)
    if (!std::exchange(warps[index], {}).reads.empty())
      memory.report(Fault{cu::Result::LaunchFailed,
                          "[missing-wait] the block ends with a wgmma that was "
                          "not committed and waited for"},
                    index * kWarpSize);
}
