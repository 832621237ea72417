//===- PlacementErrors.h - The range rule on a placement --------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_PLACE_PLACEMENTERRORS_H
#define MEMPLAN_TRANSFORMS_PLACE_PLACEMENTERRORS_H

#include "Transforms/Place/PlacementProblem.h"

namespace memplan {

/// Reports each occupant that no pool could hold, whatever its limits.
mlir::LogicalResult checkRequests(llvm::ArrayRef<Occupant> occupants,
                                  PoolOp pool, int64_t floor);

/// Applies the range rule to every placed occupant, under the pool's format and
/// its descriptors'. Reports the first kind of fault, at its highest range,
/// with what holds the bytes that it lacks.
mlir::LogicalResult checkPlacement(llvm::ArrayRef<Occupant> occupants,
                                   PoolOp pool, const PoolRules &rules,
                                   const PlacementProblem &problem,
                                   const solver::Solution &solution);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_PLACE_PLACEMENTERRORS_H
