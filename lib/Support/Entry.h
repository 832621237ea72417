//===- Entry.h - Which function a module is about ---------------*- C++ -*-===//

#ifndef MEMPLAN_SUPPORT_ENTRY_H
#define MEMPLAN_SUPPORT_ENTRY_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace memplan {

/// Finds the functions in `names`, which commas part. With no name it finds the
/// only public function, or else `main`. The error lists the candidates.
llvm::Expected<llvm::SmallVector<mlir::func::FuncOp>>
findEntries(mlir::ModuleOp module, llvm::StringRef names);

/// The first of those.
llvm::Expected<mlir::func::FuncOp> findEntry(mlir::ModuleOp module,
                                             llvm::StringRef names);

} // namespace memplan

#endif // MEMPLAN_SUPPORT_ENTRY_H
