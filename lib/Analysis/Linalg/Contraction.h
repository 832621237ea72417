//===- Contraction.h - Recognises a sum of products -------------*- C++ -*-===//
//
// out[b, m, n] += lhs[b, m, k] * rhs[b, n, k], where each letter is an axis of
// any number of loops. So a convolution is one too: its rows are pixels, and
// its depth is the window and the input channels. The columns are the axis
// along which the output is contiguous.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_ANALYSIS_LINALG_CONTRACTION_H
#define MEMPLAN_ANALYSIS_LINALG_CONTRACTION_H

#include "Analysis/Linalg/Stage.h"

namespace memplan {

enum ContractionAxis : unsigned { kBatch, kRows, kColumns, kDepth };

/// Gives `stage` those axes if it is a sum of products in which each factor is
/// reused along loops of its own.
bool matchContraction(Stage &stage);

/// The inputs that a value of the body comes from.
llvm::SmallVector<const Access *> getSourceInputs(const Stage &stage,
                                                  mlir::Value value);

/// Whether one of them varies over `loops`.
bool dependsOn(const Stage &stage, mlir::Value value,
               llvm::ArrayRef<unsigned> loops);

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_LINALG_CONTRACTION_H
