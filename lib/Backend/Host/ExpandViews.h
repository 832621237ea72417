//===- ExpandViews.h - Reshapes as sizes and strides ------------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_HOST_EXPANDVIEWS_H
#define MEMPLAN_BACKEND_HOST_EXPANDVIEWS_H

#include "mlir/IR/BuiltinOps.h"

namespace memplan {

/// Rewrites the reshapes that have dynamic sizes or strides as reinterpreting
/// casts. Upstream cannot expand a dimension into two dynamic ones, and may
/// give a collapsed dimension the stride of a part that has one element.
void expandReshapes(mlir::ModuleOp module);

} // namespace memplan

#endif // MEMPLAN_BACKEND_HOST_EXPANDVIEWS_H
