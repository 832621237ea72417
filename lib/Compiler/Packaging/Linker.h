//===- Linker.h - Linking a model with the runtime --------------*- C++ -*-===//

#ifndef MEMPLAN_COMPILER_PACKAGING_LINKER_H
#define MEMPLAN_COMPILER_PACKAGING_LINKER_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace memplan {

/// Assembles `text` to an object for this machine.
llvm::Expected<std::string> assemble(llvm::StringRef text);

/// Links `inputs` and the runtime's archive into the shared library `output`,
/// which exports what `versionScript` says. LLD does so in this process, and
/// resets the values of all `llvm::cl` options as it does.
llvm::Error linkWithRuntime(llvm::ArrayRef<std::string> inputs,
                            llvm::StringRef versionScript,
                            const std::string &output);

} // namespace memplan

#endif // MEMPLAN_COMPILER_PACKAGING_LINKER_H
