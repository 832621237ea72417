//===- Library.h - A compiled model as a shared library ---------*- C++ -*-===//

#ifndef MEMPLAN_COMPILER_PACKAGING_LIBRARY_H
#define MEMPLAN_COMPILER_PACKAGING_LIBRARY_H

#include "Runtime/Artifact.h"
#include "memplan/Compiler.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace memplan {

/// Links `hostObject`, a position-independent object that defines the host
/// entry, with the artifact and the runtime. For a `path` of `model.so` it also
/// writes `model.h` and, for weights in a file, `model.weights`. On failure it
/// writes nothing.
llvm::Error writeLibrary(runtime::Artifact artifact, llvm::StringRef hostObject,
                         llvm::StringRef path,
                         WeightsPlacement placement = WeightsPlacement::Auto);

struct LoadedLibrary {
  runtime::Artifact artifact;
  MemPlanHostEntry entry;
  /// The folder of the library, and so of its weights file.
  std::string folder;
};

/// Loads what `writeLibrary` wrote, for the rest of the process's life.
llvm::Expected<LoadedLibrary> loadLibrary(llvm::StringRef path);

} // namespace memplan

#endif // MEMPLAN_COMPILER_PACKAGING_LIBRARY_H
