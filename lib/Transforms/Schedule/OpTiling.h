//===- OpTiling.h - One op in tiles that fit a scratchpad -------*- C++ -*-===//
//
// Loops that sum are innermost, so a tile of the output stays until it is done.
// Every operand's tile is moved just inside the last loop that changes it.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_TRANSFORMS_SCHEDULE_OPTILING_H
#define MEMPLAN_TRANSFORMS_SCHEDULE_OPTILING_H

#include "Analysis/Linalg/Nest.h"
#include "Dialect/Dma.h"
#include "Transforms/Schedule/Schedule.h"

#include <map>

namespace memplan::schedule {

/// An operand that lies outside the scratchpad.
struct StagedOperand {
  const NestOperand *operand;
  /// The op's operands that it is.
  llvm::SmallVector<unsigned, 2> numbers;
  /// Where its tiles lie: 0, or one past the number of one of `otherRooms`.
  unsigned bank = 0;
  bool loads = false, stores = false;
};

/// The bytes that are left in a pool.
struct Room {
  int64_t bytes, granule;
};

struct OpTiling {
  /// At first it has one tile. `findBank` takes an operand's number and its
  /// view, and gives nothing if it needs no transfer.
  OpTiling(const Nest &nest,
           llvm::function_ref<std::optional<unsigned>(unsigned, mlir::Value)>
               findBank);

  /// Takes the tiles that cost least in `room`, or else the smallest.
  void choose(const Scratchpad &room);

  /// How many of the tiled loops are around an operand's transfer.
  unsigned getDepth(const StagedOperand &staged) const;
  llvm::SmallVector<int64_t> getShape(const NestOperand &operand) const;
  /// Whether it has a second tile, which moves while the first is in use.
  bool isDoubled(const StagedOperand &staged) const;
  /// What the tiles take in one bank.
  int64_t getBytesIn(unsigned bank, int64_t granule) const;
  /// What they take in the first. If another is too full, that much more than
  /// the first has.
  int64_t getBytes(const Scratchpad &room) const;
  /// How often an operand moves each way, and how many bytes in all.
  std::pair<double, double> getMoves(const StagedOperand &staged) const;
  double getCost(const Scratchpad &room) const;

  const Nest &nest;
  llvm::SmallVector<StagedOperand> operands;
  llvm::SmallVector<Room, 0> otherRooms;
  /// For each loop, its planned range, and the size of a full tile.
  llvm::SmallVector<int64_t> ranges, sizes;
  /// The loops that have several tiles, outermost first.
  llvm::SmallVector<unsigned> order;
  bool isPipelined = false;

private:
  double chooseOrder(const Scratchpad &room);
  bool resize(unsigned loop, bool grows, int64_t multiple);
  bool shrinkToFit(const Scratchpad &room, std::optional<unsigned> kept = {});
  void shrinkEvenly(const Scratchpad &room);
  double improve(const Scratchpad &room);
  double search(const Scratchpad &room);

  /// Whether each loop walks a dimension of every output.
  llvm::SmallVector<bool> isParallel;
};

/// Layers repeat, and need not be searched again.
class TilingCache {
public:
  void choose(OpTiling &tiling, const Scratchpad &room);

private:
  std::map<std::vector<int64_t>, std::tuple<llvm::SmallVector<int64_t>,
                                            llvm::SmallVector<unsigned>, bool>>
      known;
};

} // namespace memplan::schedule

#endif // MEMPLAN_TRANSFORMS_SCHEDULE_OPTILING_H
