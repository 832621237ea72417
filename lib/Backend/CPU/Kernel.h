//===- Kernel.h - A fusion, as loops and strides ----------------*- C++ -*-===//
//
// All that is decided here holds for every processor: which loop the lanes of a
// vector run along, which loops share loaded values, and how weights are laid
// out. Only the size of a block of registers is left to each.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_BACKEND_CPU_KERNEL_H
#define MEMPLAN_BACKEND_CPU_KERNEL_H

#include "Analysis/Linalg/Combiner.h"
#include "Analysis/Linalg/Fusion.h"

namespace memplan::cpu {

/// Weights are stored this many lanes wide: a line of the cache, in f32.
inline constexpr int64_t kPanelLanes = 16;
/// A panel that is packed at run time has room for this many.
inline constexpr int64_t kScratchLanes = 32;

/// Elements that one or more operands name.
struct Slot {
  const NestOperand *operand;
  mlir::Type element;
  /// In elements, for each loop. They may be dynamic.
  llvm::SmallVector<int64_t> strides;
  /// Set if it is constant.
  mlir::memref::GlobalOp global;
  /// Whether the anchor reads it, and whether its last value must reach memory.
  bool isInAnchor = false, isStored = false;
  /// Whether its group allocates it, so that it never reaches memory.
  bool isInternal = false;
  /// Whether it is read from a copy in panels, made at compile time.
  bool isPacked = false;

  bool varies(llvm::ArrayRef<unsigned> loops) const {
    return llvm::any_of(loops, [&](unsigned loop) { return strides[loop]; });
  }
};

class Kernel {
public:
  /// `op` is a linalg op or a fused group. Nothing, if it needs plain loops.
  static std::unique_ptr<Kernel> of(mlir::Operation *op,
                                    mlir::SymbolTableCollection &symbols);

  const Slot *findSlot(const NestOperand &operand) const;
  /// The product of their ranges, which may be dynamic.
  int64_t getExtent(llvm::ArrayRef<unsigned> loops) const;
  /// The same, with a guess for each dynamic one.
  double estimateExtent(llvm::ArrayRef<unsigned> loops) const;
  /// The inputs that a value of the anchor's body comes from.
  llvm::SmallVector<const Slot *> getSources(mlir::Value value) const;
  /// What one thread needs to pack a panel of a factor, or zero if that would
  /// not pay.
  int64_t getScratchBytes() const;
  /// Has such panels be packed, which may change the loops.
  void useScratch();

  /// Has a sum of products of bytes take four terms at a time, as two pairs, if
  /// both factors lie side by side along a loop of the sum.
  void usePairs();

  mlir::Operation *op;
  Fusion fusion;
  /// Neighbouring loops are merged into one, and leave the other a range of 1.
  llvm::SmallVector<int64_t> ranges;
  llvm::SmallVector<Slot, 0> slots;
  /// Empty if the reductions must keep their order.
  llvm::SmallVector<Combiner, 1> combiners;

  /// The loops that have more than one trip. `columns` has at most one. Lanes
  /// run along that, or else along the last of `depth`.
  Axis outer, rows, columns, depth;
  bool hasLanesInDepth = false, hasPairs = false;
  /// Whether all rows are done for a block of columns before the next.
  bool hasColumnsOutside = false;
  /// Whether loops cost so much that short sums are written out.
  bool isUnrolled = false;
  /// The factor of a product that is read from scratch, if any.
  mlir::Value packedFactor;

private:
  Kernel(mlir::Operation *op, Fusion fusion)
      : op(op), fusion(std::move(fusion)) {}

  void findSlots(mlir::SymbolTableCollection &symbols);
  void mergeLoops();
  double estimateCost(unsigned lanes) const;
  void chooseLoops(std::optional<unsigned> lanes);
  Axis findSharingLoops(llvm::ArrayRef<unsigned> candidates,
                        llvm::ArrayRef<unsigned> along) const;
  std::optional<std::pair<mlir::Value, unsigned>> findFactorToPack() const;
  bool canPack(const Slot &slot) const;

  llvm::DenseMap<const NestOperand *, size_t> slotNumbers;
};

} // namespace memplan::cpu

#endif // MEMPLAN_BACKEND_CPU_KERNEL_H
