//===- Headroom.h - Bytes that scratch can have for free --------*- C++ -*-===//

#ifndef MEMPLAN_ANALYSIS_MEMORY_HEADROOM_H
#define MEMPLAN_ANALYSIS_MEMORY_HEADROOM_H

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace memplan {

/// For each linalg op, the bytes that scratch can take there without raising
/// the function's peak of live bytes by more than `slack` of it, or passing
/// `capacity`.
llvm::DenseMap<mlir::Operation *, int64_t>
findHeadroom(mlir::FunctionOpInterface function, int64_t capacity,
             double slack = 0);

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_MEMORY_HEADROOM_H
