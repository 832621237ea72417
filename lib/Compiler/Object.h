//===- Object.h - A freestanding object and its header ----------*- C++ -*-===//

#ifndef MEMPLAN_COMPILER_OBJECT_H
#define MEMPLAN_COMPILER_OBJECT_H

#include "Backend/Host/HostProgram.h"
#include "memplan/Compiler.h"

namespace memplan {

/// Compiles a lowered module to `path`, and a header beside it. Gives `plan`
/// the figures of the stack and the code.
llvm::Error writeObject(mlir::ModuleOp module, const HostProgram &program,
                        const CompilerOptions &options, llvm::StringRef path,
                        Plan &plan);

} // namespace memplan

#endif // MEMPLAN_COMPILER_OBJECT_H
