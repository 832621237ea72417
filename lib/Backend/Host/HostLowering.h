//===- HostLowering.h - The steps of lowering host code ---------*- C++ -*-===//
//
// A conversion calls these in the order that they are declared, and may lower
// ops of its own between any two.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_BACKEND_HOST_HOSTLOWERING_H
#define MEMPLAN_BACKEND_HOST_HOSTLOWERING_H

#include "Backend/Host/HostBuilder.h"
#include "Backend/Host/HostProgram.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace memplan {

/// The ops of one type in host functions, so not those in kernels.
template <typename Op>
llvm::SmallVector<Op> collectHostOps(mlir::ModuleOp module) {
  llvm::SmallVector<Op> ops;
  for (auto function : module.getOps<mlir::func::FuncOp>())
    function.walk([&](Op op) { ops.push_back(op); });
  return ops;
}

/// Upstream lowers any other copy to a call into MLIR's runtime library.
bool lowersToMemcpy(mlir::memref::CopyOp op);

/// Whether anything inside the module may call `function`.
bool mayBeCalled(mlir::func::FuncOp function);

void serializeAsyncOps(mlir::ModuleOp module);

/// Does that, and spells out the allocations, frees and loads that other ops
/// hide.
mlir::LogicalResult simplifyBufferOps(mlir::ModuleOp module, PassRunner run);

/// Fills in the artifact's entries. Every buffer is aligned to at least
/// `alignment`.
mlir::LogicalResult describeEntries(llvm::ArrayRef<mlir::func::FuncOp> entries,
                                    int64_t alignment,
                                    runtime::Artifact &artifact);

/// A number, or a buffer of numbers, as the runtime describes it.
mlir::FailureOr<runtime::Value>
describeValue(mlir::Location loc, mlir::Type type, const std::string &name);

/// Gives every function that has a body the frame as a last argument.
mlir::LogicalResult passFrame(mlir::ModuleOp module);

/// Has each of our transfers happen at its wait, so that a missing wait shows.
/// Where there is a runtime, that `counts` the bytes.
void delayTransfers(HostBuilder &builder, mlir::ModuleOp module, bool counts);

/// Adds the function through which the runtime calls any of `entries`.
void createHostEntry(HostBuilder &builder,
                     llvm::ArrayRef<mlir::func::FuncOp> entries,
                     const runtime::Artifact &artifact);

/// Copies their values into the constants and tables of the runtime's storage.
/// A run does so each time, since models may share a workspace.
void initializeStorage(HostBuilder &builder, mlir::ModuleOp module,
                       const runtime::Artifact &artifact);

/// Finds offset 0 of one of a chip's own pools. Null if host code cannot.
using PoolLocator = llvm::function_ref<mlir::Value(PoolOp)>;

/// Turns planned buffers and globals into views of the runtime's storage.
mlir::LogicalResult lowerStorage(HostBuilder &builder, mlir::ModuleOp module,
                                 HostProgram &program, PoolLocator locate = {});

/// Lowers calls of MLIR's `printMemrefF32` and its like, if only declared.
mlir::LogicalResult lowerPrints(HostBuilder &builder, mlir::ModuleOp module,
                                runtime::Artifact &artifact);

/// Lowers unplanned allocations and assertions to calls.
mlir::LogicalResult lowerRuntimeOps(HostBuilder &builder,
                                    mlir::ModuleOp module);

/// Leaves only branches, scalar and 1-D vector ops, and plain memref accesses,
/// in kernels too.
mlir::LogicalResult lowerToPrimitives(mlir::ModuleOp module, PassRunner run);

/// Converts everything outside `gpu.module`s to the LLVM dialect.
mlir::LogicalResult convertHostToLLVM(mlir::ModuleOp module);

/// An assertion's message, and where it is.
std::string describeAssertion(mlir::cf::AssertOp op);

} // namespace memplan

#endif // MEMPLAN_BACKEND_HOST_HOSTLOWERING_H
