//===- State.h - Mutable globals, updated where they lie --------*- C++ -*-===//
//
// A loaded tensor must not change when its global is stored to. So a load
// starts as a copy, One-Shot updates that copy in place, and the copy is then
// replaced by the global itself wherever nobody could tell.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_TRANSFORMS_BUFFERIZE_STATE_H
#define MEMPLAN_TRANSFORMS_BUFFERIZE_STATE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringSet.h"

namespace memplan {

/// Leaves each function at most one load of a mutable global, and then at most
/// one store. Gives the globals for which it could, since no call and no region
/// reaches them.
llvm::StringSet<> gatherStateAccesses(mlir::ModuleOp module);

/// Has `result` written to `storage`, where that is otherwise only read, and is
/// done with by then. One-Shot allocates after all, should that not be safe.
bool offerStorage(mlir::Value storage, mlir::Value result);

/// After bufferization, removes the copies from and to those globals, and marks
/// them as exclusive.
void keepStateInPlace(mlir::ModuleOp module, const llvm::StringSet<> &globals);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_BUFFERIZE_STATE_H
