//===- TMTensor.h - torch-mlir's scatters, sorts and scans ------*- C++ -*-===//

#ifndef MEMPLAN_COMPILER_TMTENSOR_H
#define MEMPLAN_COMPILER_TMTENSOR_H

#include "mlir/IR/BuiltinOps.h"

namespace memplan {

/// Rewrites `tm_tensor.scatter`, `sort` and `scan`, which upstream does not
/// have, and which must therefore be in the generic form.
mlir::LogicalResult convertTMTensorOps(mlir::ModuleOp module);

} // namespace memplan

#endif // MEMPLAN_COMPILER_TMTENSOR_H
