//===- Transfers.h - Building the copies to and from tiles ------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_SCHEDULE_TRANSFERS_H
#define MEMPLAN_TRANSFORMS_SCHEDULE_TRANSFERS_H

#include "Transforms/Schedule/OpTiling.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace memplan::schedule {

/// Starts transfers, and waits for them together.
class TransferBuilder {
public:
  explicit TransferBuilder(mlir::ImplicitLocOpBuilder &builder)
      : builder(builder) {}

  /// A dense buffer of `pool`, for a part of `like`.
  mlir::Value createTile(PoolOp pool, mlir::Value like,
                         llvm::ArrayRef<int64_t> shape);
  /// The views have at most `most` elements. A copy that no descriptor can
  /// hold is made in parts, each waited for at once. `total` is for the report.
  void start(mlir::Value source, mlir::Value target,
             llvm::ArrayRef<int64_t> most, double total = 0);
  void waitForAll();

private:
  mlir::ImplicitLocOpBuilder &builder;
  llvm::SmallVector<mlir::Value> tokens;
};

/// Replaces a nest's op by loops over its tiles, with their transfers. If
/// `first` is given, the output starts as that number, and is not loaded. Each
/// transfer happens `runs` times as often as the tiling says.
void buildTileLoops(const OpTiling &tiling, llvm::ArrayRef<PoolOp> banks,
                    mlir::Value first, double runs);

} // namespace memplan::schedule

#endif // MEMPLAN_TRANSFORMS_SCHEDULE_TRANSFERS_H
