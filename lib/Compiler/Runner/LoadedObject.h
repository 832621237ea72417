//===- LoadedObject.h - An object file in this process --------*- C++ -*-===//

#ifndef MEMPLAN_COMPILER_RUNNER_LOADEDOBJECT_H
#define MEMPLAN_COMPILER_RUNNER_LOADEDOBJECT_H

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace memplan {

class LoadedObject {
public:
  /// Links `object`, and finds `entry` in it. Its undefined symbols come from
  /// `symbols`, this process, or MLIR's runner libraries.
  static llvm::Expected<LoadedObject>
  load(llvm::StringRef object, llvm::StringRef entry,
       const llvm::StringMap<const void *> &symbols = {});

  template <typename Function>
  Function getEntry() const {
    return reinterpret_cast<Function>(entry);
  }

private:
  std::shared_ptr<llvm::orc::LLJIT> jit;
  void *entry = nullptr;
};

/// Runs a program's own code, which may divide by zero or stray from its
/// buffers. The error says what stopped it.
llvm::Error runUntrusted(llvm::function_ref<void()> work);

} // namespace memplan

#endif // MEMPLAN_COMPILER_RUNNER_LOADEDOBJECT_H
