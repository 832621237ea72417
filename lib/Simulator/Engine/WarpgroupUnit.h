//===- WarpgroupUnit.h - wgmma ----------------------------------*- C++ -*-===//

#ifndef MEMPLAN_SIMULATOR_ENGINE_WARPGROUPUNIT_H
#define MEMPLAN_SIMULATOR_ENGINE_WARPGROUPUNIT_H

#include "Simulator/Engine/AsyncUnit.h"
#include "Simulator/Engine/Services.h"

namespace memplan::sim {

/// Each warp computes its own 16 rows when it issues a product. The race
/// detector sees the tiles read then, and again at the wait. So a tile that is
/// overwritten too soon is found, but a use of the sums before the wait is not.
class WarpgroupUnit {
public:
  WarpgroupUnit(Memory &memory, AsyncUnit &async, unsigned threads)
      : memory(memory), async(async),
        warps((threads + kWarpSize - 1) / kWarpSize) {}

  void serve(const WarpCalls &calls);
  /// Tells the next epoch what is still being read.
  void beginEpoch();
  void endBlock();

private:
  struct Read {
    Span tile;
    uint64_t group;
  };
  struct Warp {
    std::vector<Read> reads;
    uint64_t groups = 0;
    bool isFenced = false;
  };
  /// By the factor's own axis, and then by depth.
  using Factor = std::vector<std::array<float, 16>>;

  bool readFactor(const Call &call, uint64_t descriptor, bool isTransposed,
                  unsigned first, Factor &factor);
  void multiply(const WarpCalls &calls);

  Memory &memory;
  AsyncUnit &async;
  std::vector<Warp> warps;
};

} // namespace memplan::sim

#endif // MEMPLAN_SIMULATOR_ENGINE_WARPGROUPUNIT_H
