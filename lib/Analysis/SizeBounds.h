//===- SizeBounds.h - How large a dynamic size can be -----------*- C++ -*-===//

#ifndef MEMPLAN_ANALYSIS_SIZEBOUNDS_H
#define MEMPLAN_ANALYSIS_SIZEBOUNDS_H

#include "mlir/IR/DialectRegistry.h"
#include "mlir/IR/Value.h"

namespace memplan {

/// The largest value that an index can have, where that can be proven. The
/// `memplan.bounds` of function arguments are taken as given.
std::optional<int64_t> findUpperBound(mlir::Value size);

/// Adds the interface models that `findUpperBound` needs.
void registerSizeBoundModels(mlir::DialectRegistry &registry);

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_SIZEBOUNDS_H
