//===- Reference.h - A program's results, without MemPlan -------*- C++ -*-===//

#ifndef MEMPLAN_COMPILER_REFERENCE_REFERENCE_H
#define MEMPLAN_COMPILER_REFERENCE_REFERENCE_H

#include "memplan/Array.h"
#include "mlir/IR/BuiltinOps.h"

namespace memplan {

/// Interprets the function `entry` of `source`, which no rewrite touches but
/// the conversion of TOSA and affine ops. `arguments` are updated where the
/// program writes them. On failure, either `obstacle` says what the interpreter
/// does not know, or an error has said what the program did wrong.
mlir::FailureOr<std::vector<Array>> interpret(mlir::ModuleOp source,
                                              llvm::StringRef entry,
                                              std::vector<Array> &arguments,
                                              std::string &obstacle);

} // namespace memplan

#endif // MEMPLAN_COMPILER_REFERENCE_REFERENCE_H
