//===- Dependence.h - Which explicit loops are parallel ---------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_TILE_LOOPS_DEPENDENCE_H
#define MEMPLAN_BACKEND_CUDA_TILE_LOOPS_DEPENDENCE_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace memplan::tile {

/// Whether no trip of `loop` touches an element that another one writes. The
/// buffers that the loop allocates count only if `sharesOwnBuffers`.
bool hasIndependentTrips(mlir::scf::ForOp loop, bool sharesOwnBuffers);

/// Whether `op` stores to every element of `buffer`, and reads none.
bool overwrites(mlir::Operation *op, mlir::Value buffer);

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_LOOPS_DEPENDENCE_H
