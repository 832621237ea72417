//===- Combiner.h - Reductions that may be reordered ------------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_TILE_ANALYSIS_COMBINER_H
#define MEMPLAN_BACKEND_CUDA_TILE_ANALYSIS_COMBINER_H

#include "Backend/CUDA/Tile/Analysis/Stage.h"

namespace memplan::tile {

/// How an output takes in each trip: `out = op(out, term)`, where `op` is
/// associative and commutative, rounding aside.
struct Combiner {
  mlir::Operation *op;
  /// The term, or both of its factors if this is a sum of products.
  llvm::SmallVector<mlir::Value, 2> factors;
  /// Partial results have this type: f32 for a narrower float.
  mlir::Type type;

  mlir::TypedAttr getIdentity() const;
};

/// One for each output, or none if the serial loops must keep their order.
llvm::SmallVector<Combiner, 1> matchCombiners(const Stage &stage);

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_ANALYSIS_COMBINER_H
