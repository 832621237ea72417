//===- Occupants.h - What a function needs placed ---------------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_PLACE_OCCUPANTS_H
#define MEMPLAN_TRANSFORMS_PLACE_OCCUPANTS_H

#include "Transforms/Place/PlacementProblem.h"
#include "Transforms/Place/PoolLedger.h"

namespace memplan {

using OccupantsByPool = llvm::MapVector<PoolOp, llvm::SmallVector<Occupant, 0>>;

/// Puts a `memplan.frame` before each call for each pool that the callee uses,
/// in place of any that were there.
void insertFrames(mlir::FunctionOpInterface function, const Calls &calls,
                  PoolLedger &ledger);

/// The function's buffers and frames, in the order of its timeline. Only
/// `reuseLeft` more intervals may share bytes; it is counted down.
OccupantsByPool findOccupants(mlir::FunctionOpInterface function,
                              const Lifetimes &lifetimes, PoolLedger &ledger,
                              int64_t redZone, int64_t &reuseLeft);

/// The alignment that an occupant needs of its arena: for a frame, that of the
/// callee's buffers.
int64_t getArenaAlignment(const Occupant &occupant, PoolLedger &ledger);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_PLACE_OCCUPANTS_H
