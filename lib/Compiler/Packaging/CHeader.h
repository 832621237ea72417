//===- CHeader.h - The C99 header of a compiled model -----------*- C++ -*-===//

#ifndef MEMPLAN_COMPILER_PACKAGING_CHEADER_H
#define MEMPLAN_COMPILER_PACKAGING_CHEADER_H

#include "Runtime/Artifact.h"

#include "llvm/ADT/StringRef.h"

namespace memplan {

/// How every header that we write starts.
inline constexpr llvm::StringLiteral kHeaderMark =
    "// Written by `memplan compile`";

/// The prefix of a library's C names: `model` for `out/model.so`.
std::string getCPrefix(llvm::StringRef libraryPath);

/// A header that stands alone: the runtime's API, then the model's signature,
/// its sizes and the declaration of `<prefix>_program`.
std::string renderCHeader(const runtime::Artifact &artifact,
                          llvm::StringRef prefix);

} // namespace memplan

#endif // MEMPLAN_COMPILER_PACKAGING_CHEADER_H
