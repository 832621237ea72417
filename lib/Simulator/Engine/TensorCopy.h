//===- TensorCopy.h - One box that TMA moves --------------------*- C++ -*-===//

#ifndef MEMPLAN_SIMULATOR_ENGINE_TENSORCOPY_H
#define MEMPLAN_SIMULATOR_ENGINE_TENSORCOPY_H

#include "Simulator/Engine/Memory.h"

namespace memplan::sim {

/// A box of a tensor in global memory, and its dense tile in shared memory.
class TensorCopy {
public:
  /// Checks a load's or a store's operands. Reports a fault to `memory`.
  static std::optional<TensorCopy> decode(const Call &call, Memory &memory);

  Span getTile() const { return tile; }
  /// Moves the bytes. Outside the tensor a load fills, and a store skips.
  void perform(Memory &memory) const;

private:
  void moveRow(Address rowInTile, std::optional<Address> rowInTensor,
               Memory &memory) const;

  TensorMap map{};
  std::array<int64_t, 5> corner{};
  Span tile;
  bool isStore;
  unsigned thread;
};

} // namespace memplan::sim

#endif // MEMPLAN_SIMULATOR_ENGINE_TENSORCOPY_H
