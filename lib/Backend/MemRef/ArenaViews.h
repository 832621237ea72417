//===- ArenaViews.h - Placed buffers as views of arenas ---------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_MEMREF_ARENAVIEWS_H
#define MEMPLAN_BACKEND_MEMREF_ARENAVIEWS_H

#include "Backend/MemRef/ScaledOffsets.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/IR/Builders.h"

namespace memplan {

/// An op whose pool has one arena for all of its body: a function, or for the
/// shared pool a `gpu.launch`.
mlir::Operation *getArenaOwner(mlir::Operation *op, PoolOp pool);

/// Gives the `memref<...xi8>` whose first byte is offset 0 of `pool` in
/// `owner`. It is asked once for each pair, with the builder at the start of
/// the owner's body. Where `memplan.contains` is used, the arena's size must
/// be that of the pool.
using ArenaProvider = llvm::function_ref<mlir::Value(
    mlir::OpBuilder &, mlir::Operation *owner, PoolOp pool)>;

/// Rewrites the `interval`, `local`, `scope`, `frame`, `contains`, `descriptor`
/// and `address_of` ops under `root` into upstream ops. Pools, storage and
/// summaries stay. Nothing is changed if a buffer is unplaced, or a descriptor
/// holds one that is in no pool.
mlir::LogicalResult lowerToArenas(mlir::Operation *root, ArenaProvider getArena,
                                  const ScaledOffsets &scaled = {});

/// Rewrites each `memplan.transfer` as plain copies.
void expandTransfers(mlir::Operation *root);

} // namespace memplan

#endif // MEMPLAN_BACKEND_MEMREF_ARENAVIEWS_H
