//===- ExpandMath.h - Math ops that LLVM cannot take ------------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_HOST_EXPANDMATH_H
#define MEMPLAN_BACKEND_HOST_EXPANDMATH_H

#include "mlir/IR/PatternMatch.h"

namespace memplan {

/// Rewrites powers and tests of a float's class. Unlike upstream's
/// simplifications, these keep the results at zeros and infinities.
void populateMathExpansions(mlir::RewritePatternSet &patterns);

} // namespace memplan

#endif // MEMPLAN_BACKEND_HOST_EXPANDMATH_H
