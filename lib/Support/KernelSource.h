//===- KernelSource.h - Kernels that were compiled elsewhere ----*- C++ -*-===//

#ifndef MEMPLAN_SUPPORT_KERNELSOURCE_H
#define MEMPLAN_SUPPORT_KERNELSOURCE_H

#include "mlir/IR/Operation.h"
#include "llvm/IR/Module.h"

namespace memplan {

/// The file that a kernel's `memplan.source` names. A relative path starts at
/// the folder of the kernel's location.
std::optional<std::string> getSourcePath(mlir::Operation *kernel);

/// Any other file is LLVM bitcode or text.
inline bool isPTXPath(llvm::StringRef path) { return path.ends_with(".ptx"); }

/// These two report a file that cannot be used at `loc`.
mlir::FailureOr<std::string> readKernelSource(llvm::StringRef path,
                                              mlir::Location loc);
std::unique_ptr<llvm::Module> parseKernelModule(llvm::StringRef path,
                                                mlir::Location loc,
                                                llvm::LLVMContext &context);

} // namespace memplan

#endif // MEMPLAN_SUPPORT_KERNELSOURCE_H
