//===- Traffic.cpp - What steps move to and from a scratchpad -------------===//

#include "Transforms/Schedule/Traffic.h"

#include "Analysis/Memory/Alignment.h"
#include "Transforms/Schedule/OpTiling.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::schedule;

/// The share of a scratchpad that a stream leaves for the tiles of its
/// operands.
static constexpr int64_t kTileFraction = 8;

std::optional<Scratchpad> schedule::findScratchpad(ModuleOp module,
                                                   unsigned poolShare,
                                                   unsigned residentShare) {
  // Room for any op, and no danger of overflow.
  constexpr int64_t kAmple = int64_t{1} << 48;
  std::optional<Scratchpad> all;
  for (auto pool : module.getOps<PoolOp>()) {
    if (!pool.getCompute())
      continue;
    Scratchpad &sum = all ? *all : all.emplace(0, 1);
    sum.bytes +=
        std::min(pool.getCapacity().value_or(kAmple), kAmple) * poolShare / 100;
    sum.granule = std::max(sum.granule, pool.getRules().granule);
    sum.residentBytes = sum.bytes * residentShare / 100;
    DmaAttr dma = getDma(pool);
    sum.startBytes =
        static_cast<double>(dma.getLatency()) * dma.getBytesPerCycle();
    if (TargetAttr target = kTargetAttr.get(module))
      sum.tileMultiple =
          std::lcm(std::clamp<int64_t>(target.getTileMultiple(), 1, INT32_MAX),
                   std::min<int64_t>(dma.getAlignment(), INT32_MAX));
  }
  return all;
}

Traffic::Traffic(BlockSteps &blockSteps, const Footprints &footprints,
                 const Costs &costs, Scratchpad scratchpad)
    : blockSteps(blockSteps), footprints(footprints), costs(costs),
      scratchpad(scratchpad), alone(blockSteps.size()) {
  TilingCache tilings;
  for (int position = 0; position < blockSteps.size(); ++position) {
    const Step &step = blockSteps[position];
    if (!step.nest)
      continue;
    Scratchpad room = scratchpad;
    for (const BufferEffect &effect : step.effects)
      room.bytes -= isResident(*effect.buffer) ? effect.buffer->bytes : 0;
    room.bytes = std::max(room.bytes, scratchpad.bytes / kTileFraction);
    OpTiling tiling(*step.nest, [&](unsigned, Value view) {
      return isResident(blockSteps.getBuffers().get(view)) ? std::nullopt
                                                           : std::optional(0U);
    });
    tilings.choose(tiling, room);
    alone[position] = tiling.getCost(room);
  }
}

std::optional<double> Traffic::ofStream(const Stream &stream,
                                        const Timing &timing,
                                        bool nests) const {
  int64_t room = scratchpad.bytes - scratchpad.bytes / kTileFraction -
                 costs.getWindowBytes(stream, timing, nests);
  llvm::SmallDenseSet<const Buffer *, 32> inside;
  for (const Band &band : stream.getBands())
    if (stream.isLocal(band) || isResident(*band.buffer)) {
      inside.insert(band.buffer);
      room -= stream.isLocal(band) ? 0 : band.buffer->bytes;
    }
  if (room < 0)
    return std::nullopt;

  double trips = timing.countTrips();
  double bytes = std::accumulate(&alone[stream.getBegin()],
                                 alone.data() + stream.getEnd(), 0.0);
  SmallVector<double, 32> reread;
  for (const Member &member : stream.getMembers()) {
    InnerLoop inner = nests ? costs.getInnerLoop(member.position) : InnerLoop();
    double starts = trips * inner.trips;
    // Even a trip that moves nothing takes time.
    bytes += starts - alone[member.position];
    const Nest &nest = *blockSteps[member.position].nest;
    for (const Footprint &footprint : *footprints[member.position]) {
      if (inside.contains(footprint.buffer))
        continue;
      const NestOperand &operand =
          footprint.isOutput
              ? nest.outputs[footprint.operand - nest.inputs.size()]
              : nest.inputs[footprint.operand];
      double size =
          nest.countElements(operand) * getElementSize(operand.getType());
      bool moves = operand.variesWith(member.loop);
      if (!moves && !footprint.isOutput)
        reread.push_back(size);
      else
        bytes += (size * (moves ? 1 : trips) *
                      (operand.variesWith(inner.loop) ? 1 : inner.trips) +
                  starts * scratchpad.startBytes) *
                 (1 + (footprint.isOutput && operand.isRead));
    }
  }
  // What every trip reads comes once, as far as there is room to keep it.
  llvm::sort(reread);
  for (double size : reread) {
    bool stays = size <= room;
    room -= stays ? static_cast<int64_t>(size) : 0;
    bytes += (size + scratchpad.startBytes) * (stays ? 1 : trips);
  }
  return bytes;
}
