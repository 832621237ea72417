//===- Processor.h - The processor that host code is for --------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_HOST_PROCESSOR_H
#define MEMPLAN_BACKEND_HOST_PROCESSOR_H

#include "llvm/Support/Error.h"
#include "llvm/TargetParser/Triple.h"

namespace llvm {
class MCSubtargetInfo;
} // namespace llvm

namespace memplan {

class Processor {
public:
  /// `name` is `generic`, `native`, or one that LLVM knows. An empty `triple`
  /// is this machine's.
  static llvm::Expected<Processor> lookUp(llvm::StringRef triple,
                                          llvm::StringRef name);

  /// Takes a feature as LLVM spells it, such as `avx`.
  bool has(llvm::StringRef feature) const;
  bool isBareMetal() const { return triple.getOS() == llvm::Triple::UnknownOS; }
  unsigned getPointerBits() const { return triple.getArchPointerBitWidth(); }

  llvm::Triple triple;
  std::string name, features;

private:
  std::shared_ptr<llvm::MCSubtargetInfo> subtarget;
};

/// Makes all of LLVM's targets available.
void initializeTargets();

} // namespace memplan

#endif // MEMPLAN_BACKEND_HOST_PROCESSOR_H
