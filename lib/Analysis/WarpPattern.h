//===- WarpPattern.h - The addresses that a warp's lanes access -*- C++ -*-===//
//
// Runs a kernel's index arithmetic for the first warp of the first block, on
// the first trip of each loop, by folding each op once for each lane. So any op
// with a folder is understood, swizzles and affine maps included.
//
// A value that all lanes share but that is not known, such as an argument or a
// dynamic stride, takes a stand-in. A finding that holds for two unrelated
// stand-ins does not depend on them.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_ANALYSIS_WARPPATTERN_H
#define MEMPLAN_ANALYSIS_WARPPATTERN_H

#include "Analysis/ElementAccess.h"

namespace memplan {

/// What one warp asks of memory in one access.
struct WarpRequest {
  /// By lane, in bytes from the start of the underlying buffer. Nothing for a
  /// lane that a condition leaves out.
  llvm::SmallVector<std::optional<int64_t>, 32> offsets;
  /// Of each lane.
  int64_t bytes = 0;

  /// The different addresses among the lanes.
  int64_t countAddresses() const;
  /// The most words that one pass through shared memory wants from one bank.
  int64_t countBankWays() const;
  /// The 32-byte sectors that it touches, and that its bytes would fill.
  int64_t countSectors() const;
  int64_t countLeastSectors() const;
};

class WarpPattern {
public:
  /// `kernel` is a `gpu.func` or a `gpu.launch`.
  WarpPattern(mlir::Operation *kernel, std::array<int64_t, 3> blockSize,
              int64_t standIn);

  /// Nothing, if an address depends on data that differs from lane to lane.
  std::optional<WarpRequest> getRequest(mlir::Operation *op,
                                        const ElementAccess &access) const;

private:
  /// By lane: an integer, or where a memref starts. Nothing if it is unknown.
  using Lanes = std::optional<std::vector<int64_t>>;

  Lanes get(mlir::OpFoldResult value) const;
  Lanes broadcast(int64_t value) const;
  Lanes getThreadIds(unsigned axis) const;
  Lanes evaluateHardwareId(mlir::Operation *op) const;
  Lanes locate(mlir::TypedValue<mlir::MemRefType> memref,
               llvm::ArrayRef<Lanes> subscripts) const;
  Lanes locateView(mlir::Operation *op) const;
  llvm::SmallVector<Lanes> applyMap(mlir::AffineMap map,
                                    mlir::ValueRange operands) const;
  bool foldByLane(mlir::Operation *op);
  void visit(mlir::Operation *op);
  void enterRegions(mlir::Operation *op);
  bool isActive(mlir::Operation *op, unsigned lane) const;

  mlir::Operation *kernel;
  std::array<int64_t, 3> blockSize;
  int64_t standIn;
  unsigned laneCount;
  llvm::DenseMap<mlir::Value, Lanes> values;
};

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_WARPPATTERN_H
