//===- Emit.h - Linalg ops as vector code for the CPU -----------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CPU_EMIT_H
#define MEMPLAN_BACKEND_CPU_EMIT_H

#include "Backend/Host/HostBuilder.h"
#include "Backend/Host/HostProgram.h"
#include "Backend/Host/Processor.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace memplan::cpu {

struct EmitOptions {
  Processor processor;
  int64_t threads = 1;
  /// Whether the code must do without the runtime.
  bool isFreestanding = false;
};

/// Replaces fused groups and linalg ops by calls of kernels. An op that cannot
/// have one is left for plain loops. For a generic x86-64, each kernel has a
/// version for each instruction set, and the frame says which one runs.
mlir::LogicalResult emitKernels(HostBuilder &builder, mlir::ModuleOp module,
                                const EmitOptions &options);

/// Gives a module whose arguments and results lie in its arenas an entry that
/// takes those, and returns a status. All that is left is to convert it.
mlir::LogicalResult lowerFreestanding(mlir::ModuleOp module,
                                      mlir::func::FuncOp entry,
                                      const EmitOptions &options,
                                      HostProgram &program, PassRunner run);

/// Lowers a placed module to the LLVM dialect, with such kernels.
mlir::FailureOr<HostProgram> convertToLLVM(mlir::ModuleOp module,
                                           llvm::StringRef entry,
                                           const EmitOptions &options,
                                           PassRunner run);

} // namespace memplan::cpu

#endif // MEMPLAN_BACKEND_CPU_EMIT_H
