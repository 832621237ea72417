//===- Weights.h - Constants in the order that kernels read -----*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CPU_WEIGHTS_H
#define MEMPLAN_BACKEND_CPU_WEIGHTS_H

#include "Backend/CPU/Kernel.h"

#include <map>

namespace memplan::cpu {

/// The parts of a constant that a slot names, one in each trip of a loop that
/// takes the constant in tiles. Without such a loop, there is one.
struct WeightTiles {
  /// Nothing, if the slot moves in another way.
  static std::optional<WeightTiles> of(const Kernel &kernel, const Slot &slot);

  mlir::Value trip;
  int64_t firstTrip = 0, count = 1;
  /// The element that the first starts at, and the distance to the next.
  int64_t first = 0, step = 0;
};

/// A constant as `[tile][other loops][panel][depth][lane]`, so that a sum reads
/// one run of memory. The last panel is padded with zeros.
struct PackedWeights {
  mlir::memref::GlobalOp global;
  WeightTiles tiles;
  int64_t panelLanes = 0, tileElements = 0;
  /// For each loop. That of the columns is from one panel to the next.
  llvm::SmallVector<int64_t> strides;
};

class WeightPacker {
public:
  explicit WeightPacker(mlir::SymbolTable &table) : table(table) {}

  /// Makes the global, unless an earlier kernel has asked for the same.
  mlir::FailureOr<PackedWeights> pack(const Kernel &kernel, const Slot &slot);

private:
  mlir::SymbolTable &table;
  std::map<std::pair<mlir::Operation *, std::vector<int64_t>>,
           mlir::memref::GlobalOp>
      packed;
};

} // namespace memplan::cpu

#endif // MEMPLAN_BACKEND_CPU_WEIGHTS_H
