//===- Linker.h - Linking a model with the system's compiler ----*- C++ -*-===//

#ifndef MEMPLAN_COMPILER_PACKAGING_LINKER_H
#define MEMPLAN_COMPILER_PACKAGING_LINKER_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace memplan {

/// Links `inputs` and the runtime's archive into the shared library `output`,
/// which exports what `versionScript` says. The compiler's messages go to the
/// file `log`, and from there into the error.
llvm::Error linkWithRuntime(llvm::ArrayRef<std::string> inputs,
                            llvm::StringRef versionScript,
                            llvm::StringRef output, llvm::StringRef log);

} // namespace memplan

#endif // MEMPLAN_COMPILER_PACKAGING_LINKER_H
