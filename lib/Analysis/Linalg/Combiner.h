//===- Combiner.h - Reductions that may be reordered ------------*- C++ -*-===//

#ifndef MEMPLAN_ANALYSIS_LINALG_COMBINER_H
#define MEMPLAN_ANALYSIS_LINALG_COMBINER_H

#include "Analysis/Linalg/Stage.h"

namespace memplan {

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

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_LINALG_COMBINER_H
