//===- Backend.h - LLVM's optimiser and code generators ---------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_HOST_BACKEND_H
#define MEMPLAN_BACKEND_HOST_BACKEND_H

#include "mlir/IR/Operation.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace memplan {

/// One module on its way to one machine. Whatever LLVM refuses becomes an error
/// at the location of the op that the module came from.
class Backend {
public:
  /// Translates `op`, which is a module in the LLVM dialect. Says why if it
  /// returns null.
  static std::unique_ptr<Backend> create(mlir::Operation *op,
                                         llvm::StringRef triple,
                                         llvm::StringRef processor,
                                         llvm::StringRef features);

  /// The bytes of stack that each function with a `warn-stack-size` of zero
  /// takes for itself, once it is emitted.
  llvm::StringMap<int64_t> frames;

  llvm::Module &getModule() { return *module; }
  mlir::Location getLoc() const { return loc; }

  /// Adds `other`'s definitions. A `library` adds only those that are used,
  /// and they become internal.
  mlir::LogicalResult link(std::unique_ptr<llvm::Module> other, bool library);

  /// Runs a pipeline as `opt` spells it.
  mlir::LogicalResult optimize(llvm::StringRef pipeline);

  mlir::FailureOr<std::string> emit(llvm::CodeGenFileType type,
                                    llvm::CodeGenOptLevel level);

private:
  explicit Backend(mlir::Location loc);
  mlir::LogicalResult guard(llvm::function_ref<void()> step);

  mlir::Location loc;
  std::string errors;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::TargetMachine> machine;
  std::unique_ptr<llvm::Module> module;
};

/// Runs `work`, and returns the signal that cut it short, or zero.
int catchCrash(llvm::function_ref<void()> work);

} // namespace memplan

#endif // MEMPLAN_BACKEND_HOST_BACKEND_H
