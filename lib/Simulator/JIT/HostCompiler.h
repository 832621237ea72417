//===- HostCompiler.h - Compiles translated kernels with ORC ----*- C++ -*-===//

#ifndef MEMPLAN_SIMULATOR_JIT_HOSTCOMPILER_H
#define MEMPLAN_SIMULATOR_JIT_HOSTCOMPILER_H

#include "Simulator/Engine/Code.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace llvm {
class TargetMachine;
namespace orc {
class LLJIT;
} // namespace orc
} // namespace llvm

namespace memplan::sim {

/// Quick code compiles about ten times sooner, and runs a few times slower.
enum class Tier { Quick, Optimized };

class HostCompiler {
public:
  static llvm::Expected<std::unique_ptr<HostCompiler>> create();
  ~HostCompiler();

  /// The code lives as long as the compiler. `function` is left as it is.
  llvm::Expected<Entry> compile(const llvm::Function &function, Tier tier);

private:
  HostCompiler() = default;

  std::unique_ptr<llvm::orc::LLJIT> jit;
  std::map<Tier, std::unique_ptr<llvm::TargetMachine>> machines;
  unsigned functions = 0;
};

} // namespace memplan::sim

#endif // MEMPLAN_SIMULATOR_JIT_HOSTCOMPILER_H
