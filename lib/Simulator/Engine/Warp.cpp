//===- Warp.cpp - Shuffles, votes and reductions --------------------------===//

#include "Simulator/Engine/Services.h"

#include <algorithm>
#include <bit>

using namespace memplan;
using namespace memplan::sim;

uint32_t sim::getMemberMask(const Call &call) {
  if (isForWarpgroup(call.service->opcode))
    return ~0U;
  switch (call.service->opcode) {
  case Opcode::LoadMatrix:
  case Opcode::StoreMatrix:
  case Opcode::MultiplyMatrices:
    return ~0U;
  case Opcode::Reduce:
    return call.slots[1];
  default:
    return call.slots[0];
  }
}

namespace {
/// What the lanes bring to an instruction, before results overwrite it.
struct Lanes {
  uint32_t present = 0;
  std::array<uint64_t, kWarpSize> values{};

  Lanes(const WarpCalls &calls, unsigned slot) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      if (!calls[lane])
        continue;
      present |= 1U << lane;
      values[lane] = calls[lane]->slots[slot];
    }
  }

  uint32_t holding(uint64_t value) const {
    uint32_t lanes = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      lanes |= uint32_t{values[lane] == value} << lane;
    return lanes & present;
  }
};
} // namespace

/// Slots: mask, value, lane or distance, packed clamp and segment mask.
static void shuffle(const Call &call, int lane, const Lanes &lanes) {
  int operand = call.slots[2] & 31, clamp = call.slots[3] & 31;
  int segment = call.slots[3] >> 8 & 31;
  int bound = (lane & segment) | (clamp & ~segment);
  Variant mode = call.service->variant;
  int source = (lane & segment) | (operand & ~segment);
  if (mode == Variant::Up)
    source = lane - operand;
  else if (mode == Variant::Down)
    source = lane + operand;
  else if (mode == Variant::Butterfly)
    source = lane ^ operand;
  bool isInRange = mode == Variant::Up ? source >= bound : source <= bound;
  if (!isInRange)
    source = lane;
  // An absent lane's value is undefined. A NaN makes a use of it show.
  call.slots[0] = lanes.present >> source & 1 ? lanes.values[source] : ~0U;
  call.slots[1] = isInRange;
}

static uint32_t vote(Variant mode, const Lanes &lanes) {
  uint32_t ballot = lanes.holding(1);
  switch (mode) {
  case Variant::And:
    return ballot == lanes.present;
  case Variant::Or:
    return ballot != 0;
  case Variant::Uniform:
    return ballot == 0 || ballot == lanes.present;
  default:
    return ballot;
  }
}

static uint32_t combine(Variant mode, uint32_t a, uint32_t b) {
  switch (mode) {
  case Variant::And:
    return a & b;
  case Variant::Or:
    return a | b;
  case Variant::Xor:
    return a ^ b;
  case Variant::Min:
    return std::min<int32_t>(a, b);
  case Variant::Max:
    return std::max<int32_t>(a, b);
  case Variant::UMin:
    return std::min(a, b);
  case Variant::UMax:
    return std::max(a, b);
  default:
    return a + b;
  }
}

static uint32_t reduce(Variant mode, const Lanes &lanes) {
  uint32_t total = lanes.values[std::countr_zero(lanes.present)];
  for (uint32_t left = lanes.present; (left &= left - 1);)
    total = combine(mode, total, lanes.values[std::countr_zero(left)]);
  return total;
}

static void finishLane(const Call &call, unsigned lane, const Lanes &lanes) {
  Variant mode = call.service->variant;
  switch (call.service->opcode) {
  case Opcode::Shuffle:
    return shuffle(call, lane, lanes);
  case Opcode::Vote:
    call.slots[0] = vote(mode, lanes);
    return;
  case Opcode::Reduce:
    call.slots[0] = reduce(mode, lanes);
    return;
  case Opcode::Match: {
    uint32_t peers = lanes.holding(lanes.values[lane]);
    call.slots[1] = peers == lanes.present;
    call.slots[0] = mode == Variant::Or || call.slots[1] ? peers : 0;
    return;
  }
  default:
    call.slots[0] = std::countr_zero(lanes.present);
    call.slots[1] = call.slots[0] == lane;
  }
}

static void synchronizeLanes(const WarpCalls &calls, const Call &leader,
                             Memory &memory) {
  uint64_t object = uint64_t{getMemberMask(leader)} << 32 | leader.thread;
  for (Event event : {kRelease, kAcquire})
    for (const Call *call : calls)
      if (call)
        memory.note(event, call->thread, object);
}

void sim::runWarpInstruction(const WarpCalls &calls, Memory &memory) {
  const Call &leader = **std::ranges::find_if(calls, std::identity());
  Opcode opcode = leader.service->opcode;
  if (opcode == Opcode::WarpSync)
    return synchronizeLanes(calls, leader, memory);
  if (opcode == Opcode::LoadMatrix)
    return loadMatrices(calls, memory);
  if (opcode == Opcode::StoreMatrix)
    return storeMatrices(calls, memory);
  if (opcode == Opcode::MultiplyMatrices)
    return multiplyMatrices(calls);
  bool valueIsFirst = opcode == Opcode::Reduce || opcode == Opcode::Elect;
  Lanes lanes(calls, valueIsFirst ? 0 : 1);
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    if (calls[lane])
      finishLane(*calls[lane], lane, lanes);
}
