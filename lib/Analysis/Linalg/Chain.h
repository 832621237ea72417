//===- Chain.h - Neighbouring ops that one kernel can run -------*- C++ -*-===//
//
// A chain grows around its *anchor*, the op that chooses the kernel's family
// and axes. Another op joins if its loops can be grouped into the same axes,
// such that whatever it shares with the chain is the same bytes at each point.
// Values then pass between the stages in registers: a matmul takes in the fill
// before it and the bias and activation after it, through any reshapes.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_ANALYSIS_LINALG_CHAIN_H
#define MEMPLAN_ANALYSIS_LINALG_CHAIN_H

#include "Analysis/Linalg/Stage.h"

namespace memplan {

class Chain {
public:
  /// What may join the anchor.
  enum class Fusion : uint8_t {
    None,
    /// Ops over the parallel axes.
    Outer,
    /// Also ops and reductions over the serial axis.
    Rows,
  };

  /// Takes in what it can from the end of `before` and the start of `after`,
  /// without adding to the bytes that are live at once. Only ops that leave
  /// memory alone may lie between the ops.
  Chain(Stage anchor, Fusion fusion,
        llvm::ArrayRef<mlir::linalg::LinalgOp> before,
        llvm::ArrayRef<mlir::linalg::LinalgOp> after);

  llvm::ArrayRef<Stage> getStages() const { return stages; }
  const Stage &getAnchor() const { return stages[anchor]; }
  llvm::ArrayRef<Stage> getPrologue() const {
    return getStages().take_front(anchor);
  }
  llvm::ArrayRef<Stage> getEpilogue() const {
    return getStages().drop_front(anchor + 1);
  }

  /// Whether the serial axis must be gone over more than once, or after
  /// another stage.
  bool needsWholeRows() const;

  /// The accesses that reach memory, with their stages.
  llvm::SmallVector<std::pair<const Stage *, const Access *>>
  getTraffic() const;

  /// The most indices of `axis` that a thread can take at once, leaving out
  /// the anchor's inputs unless `withInputs`.
  int64_t getWidth(unsigned axis, bool withInputs) const;

private:
  bool tryToAdd(mlir::linalg::LinalgOp op, size_t position);
  bool align(Stage &stage) const;
  bool hasAnchorsExtents(const Stage &stage) const;
  void assignSlots();
  bool addsLiveBytes() const;

  llvm::SmallVector<Stage, 0> stages;
  size_t anchor = 0;
  Fusion fusion;
};

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_LINALG_CHAIN_H
