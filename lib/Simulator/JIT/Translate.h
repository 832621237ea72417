//===- Translate.h - From an NVPTX kernel to a host function ----*- C++ -*-===//
//
// The steps, in order:
//   extractKernel          copies it to a module of its own, inlining calls
//   lowerInlinePTX         turns assembly into intrinsics and arithmetic
//   lowerSpecialRegisters  reads the thread's coordinates from its frame
//   lowerMath              turns pure intrinsics into portable IR
//   findSites              groups the loads and stores, and finds their buffers
//   instrument             adds the checks and traces, and calls the services
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_SIMULATOR_JIT_TRANSLATE_H
#define MEMPLAN_SIMULATOR_JIT_TRANSLATE_H

#include "Simulator/Engine/Code.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace memplan::sim {

/// As NVVM numbers them.
inline constexpr unsigned kSharedSpace = 3, kConstantSpace = 4;

/// A kernel on its way to the host.
struct Translation {
  std::unique_ptr<llvm::Module> module;
  /// An `Entry`. Its first block unpacks the frame, and is not instrumented.
  llvm::Function *function = nullptr;
  /// The values that stand for the kernel's parameters and variables.
  llvm::DenseMap<const llvm::Value *, Origin> origins;
  /// The parameters that the back end may read with ld.global.nc.
  llvm::SmallPtrSet<const llvm::Value *, 8> nonCoherent;
  /// The special registers that differ between the threads of a block.
  llvm::SmallPtrSet<const llvm::Value *, 8> threadRegisters;
  Signature signature;
  Code code;
};

/// The operands that hold a site's pointers, in the order of its accesses.
struct SiteUses {
  uint16_t site;
  llvm::SmallVector<llvm::Use *> pointers;
  /// For a site in a stack array.
  llvm::Value *array = nullptr;
};

llvm::Expected<Translation>
extractKernel(llvm::Function &kernel,
              const std::map<std::string, Span> &variables);
llvm::Error lowerInlinePTX(llvm::Function &function);
llvm::Error lowerSpecialRegisters(Translation &kernel);
void lowerMath(llvm::Function &function);
std::vector<SiteUses> findSites(Translation &kernel);
llvm::Error instrument(Translation &kernel, llvm::ArrayRef<SiteUses> sites);

/// Adds a site with one access, for a pointer that a service takes.
uint16_t addServiceSite(Translation &kernel, llvm::Use &pointer, Access access);

/// Marks a call of a function of the host, which the translation has added.
inline constexpr llvm::StringLiteral kHostFunction = "memplan.host";

/// Whether the host can compile `call` as it is.
bool isPortable(const llvm::CallInst &call);
/// Whether `call` means nothing to a machine that runs one thread at a time.
bool isIgnored(const llvm::CallInst &call);

/// The service that carries out `call`, or none if the engine has none.
std::optional<Service> findService(Translation &kernel, llvm::CallInst &call);

/// The callee's name, without "llvm.nvvm." or "ptx.". Inline assembly is given
/// the second prefix, and otherwise the name and the operands of an intrinsic.
llvm::StringRef getOperationName(const llvm::CallInst &call);

template <typename Op>
llvm::SmallVector<Op *> collectAll(llvm::Function &function) {
  llvm::SmallVector<Op *> found;
  for (llvm::BasicBlock &block : function)
    for (llvm::Instruction &instruction : block)
      if (auto *op = llvm::dyn_cast<Op>(&instruction))
        found.push_back(op);
  return found;
}

/// The address of the field at `offset` in the function's frame.
llvm::Value *getFrameField(llvm::IRBuilderBase &builder, size_t offset);

} // namespace memplan::sim

#endif // MEMPLAN_SIMULATOR_JIT_TRANSLATE_H
