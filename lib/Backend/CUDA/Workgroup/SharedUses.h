//===- SharedUses.h - Who touches a kernel's shared buffers -----*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_WORKGROUP_SHAREDUSES_H
#define MEMPLAN_BACKEND_CUDA_WORKGROUP_SHAREDUSES_H

#include "Analysis/BufferFlow.h"
#include "memplan/Dialect/MemPlan.h"
#include "llvm/ADT/SetVector.h"

namespace memplan {

using LocalSet = llvm::SmallSetVector<LocalOp, 2>;

/// The kernels of each function that have local buffers of shared
/// memory, with those buffers.
using SharedBuffers =
    llvm::MapVector<mlir::FunctionOpInterface,
                    llvm::MapVector<mlir::Operation *, LocalSet>>;
SharedBuffers findSharedBuffers(mlir::Operation *module);

/// The ops that may access any of `buffers`, and which of them.
llvm::MapVector<mlir::Operation *, LocalSet>
findSharedUses(const LocalSet &buffers, const BufferFlow &flow);

} // namespace memplan

#endif // MEMPLAN_BACKEND_CUDA_WORKGROUP_SHAREDUSES_H
