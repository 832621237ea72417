//===- NestBuilder.h - From a nest to an op ---------------------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_UTILS_NESTBUILDER_H
#define MEMPLAN_TRANSFORMS_UTILS_NESTBUILDER_H

#include "Analysis/Linalg/Nest.h"
#include "mlir/IR/Builders.h"

namespace memplan {

/// Whether an op can express `nest`.
bool canBuild(Nest nest);

/// Whether that op is of the original's kind, with its attributes.
bool keepsOp(Nest nest);

/// Builds that op, with the views that it needs. It is of the original's kind
/// where it can be.
mlir::Operation *buildNest(mlir::OpBuilder &builder, Nest nest);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_UTILS_NESTBUILDER_H
