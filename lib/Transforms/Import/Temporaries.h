//===- Temporaries.h - Freeing what cannot be planned -----------*- C++ -*-===//
//
// Bufferization allocates and never frees. Most of its buffers become
// intervals. Each of the others gets one owner at a time: the value that
// allocates it, or the result or argument that control flow hands it to. An
// owner that does not hand its buffer on frees it after its last use.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_TRANSFORMS_IMPORT_TEMPORARIES_H
#define MEMPLAN_TRANSFORMS_IMPORT_TEMPORARIES_H

#include "Analysis/BufferFlow.h"
#include "Analysis/Calls.h"

namespace memplan {

/// Copies each result of an entry that may be one of several temporaries, of
/// which the caller could free only one. They can then be planned.
void separateResults(mlir::FunctionOpInterface entry, const Calls &calls);

/// Frees the allocations that are still marked `memplan.temporary`, but for
/// those that an entry returns, and removes the marks.
void freeTemporaries(mlir::ModuleOp module);

/// Whether anything outside the module may call `function`.
bool isEntry(mlir::FunctionOpInterface function, const Calls &calls);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_IMPORT_TEMPORARIES_H
