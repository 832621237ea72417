//===- Spill.h - Moves storage from a local pool to global ------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_PLACE_SPILL_H
#define MEMPLAN_TRANSFORMS_PLACE_SPILL_H

#include "memplan/Dialect/MemPlan.h"

namespace memplan {

struct SpillObstacle {
  mlir::Location loc;
  llvm::StringRef reason;
};

/// What keeps a constant or appended `storage` out of global memory, if
/// anything does.
std::optional<SpillObstacle>
findSpillObstacle(mlir::Operation *storage, llvm::ArrayRef<AddressOfOp> uses);

/// Moves `storage` to `workspace`, and retypes its views. A kernel cannot name
/// the workspace, so it gets the storage as a last argument. Returns the uses
/// that the storage then has.
llvm::SmallVector<AddressOfOp> spill(mlir::Operation *storage,
                                     llvm::ArrayRef<AddressOfOp> uses,
                                     PoolOp workspace,
                                     mlir::SymbolTableCollection &tables);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_PLACE_SPILL_H
