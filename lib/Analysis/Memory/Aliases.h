//===- Aliases.h - Which memrefs may share bytes ----------------*- C++ -*-===//
//
// These questions are asked while the function is being rewritten, so they
// follow use-def chains and keep no state. An entry function's arguments are
// taken not to overlap.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_ANALYSIS_MEMORY_ALIASES_H
#define MEMPLAN_ANALYSIS_MEMORY_ALIASES_H

#include "Analysis/Memory/Views.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

namespace memplan {

/// The values whose bytes `buffer` may be. None, for an origin.
llvm::SmallVector<mlir::Value, 2> getSources(mlir::Value buffer);

/// `buffer`, and every value that it may have its bytes from.
llvm::SetVector<mlir::Value> getAncestry(mlir::Value buffer);

/// Whether `value` is an argument of a public function.
bool isEntryArgument(mlir::Value value);

bool mayAlias(mlir::Value lhs, mlir::Value rhs);

/// Whether `op`, or an op in it, may access the bytes of `buffer`.
bool mayAccess(mlir::Operation *op, mlir::Value buffer);
bool mayWrite(mlir::Operation *op, mlir::Value buffer);

/// Whether `op` itself is known to read or write through its operand `buffer`.
bool accessesDirectly(mlir::Operation *op, mlir::Value buffer);

/// Whether `op` has no effect but to allocate.
bool leavesMemoryAlone(mlir::Operation *op);

/// The ops that use `root` or a view of it, other than to make a view or to
/// lie over it. Nothing, if one of them may pass the address on.
std::optional<llvm::SmallVector<mlir::Operation *>>
getAccessors(mlir::Value root);

/// Whether nothing can read what `buffer` holds once `op` has run.
bool isDeadAfter(mlir::Value buffer, mlir::Operation *op);

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_MEMORY_ALIASES_H
