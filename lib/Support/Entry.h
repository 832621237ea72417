//===- Entry.h - Which function a module is about ---------------*- C++ -*-===//

#ifndef MEMPLAN_SUPPORT_ENTRY_H
#define MEMPLAN_SUPPORT_ENTRY_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace memplan {

/// Finds the function called `name`. With no name it finds the only public
/// function, or else `main`. The error lists the candidates.
llvm::Expected<mlir::func::FuncOp> findEntry(mlir::ModuleOp module,
                                             llvm::StringRef name);

} // namespace memplan

#endif // MEMPLAN_SUPPORT_ENTRY_H
