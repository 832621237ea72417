//===- Deallocations.h - Stop freeing what is planned -----------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_IMPORT_DEALLOCATIONS_H
#define MEMPLAN_TRANSFORMS_IMPORT_DEALLOCATIONS_H

#include "Analysis/BufferFlow.h"
#include "memplan/Dialect/MemPlan.h"

namespace memplan {

/// Removes each deallocation that can only free one of the `planned` buffers,
/// which are mapped to their pools. One that may also free another buffer is
/// guarded by a test at run time. The flow's lists of uses go stale.
void removeDeallocations(const BufferFlow &flow,
                         const llvm::MapVector<mlir::Value, PoolOp> &planned);

/// Replaces the token of an asynchronous `gpu` op that is about to be erased
/// with one that stands for the op's dependencies.
void forwardToken(mlir::Operation *op);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_IMPORT_DEALLOCATIONS_H
