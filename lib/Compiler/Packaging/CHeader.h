//===- CHeader.h - The C99 header of a compiled model -----------*- C++ -*-===//

#ifndef MEMPLAN_COMPILER_PACKAGING_CHEADER_H
#define MEMPLAN_COMPILER_PACKAGING_CHEADER_H

#include "Runtime/Artifact.h"

#include "Backend/Host/HostProgram.h"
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

/// The header of a freestanding object: its arenas, where each argument and
/// result lies in them, and `<prefix>_run`.
std::string renderObjectHeader(const HostProgram &program,
                               llvm::StringRef prefix, int64_t stackBytes);

/// Whether we wrote the file at `path`.
bool isOurHeader(llvm::StringRef path);

/// Refuses to write over a file beside the one that was asked for, unless
/// `isOurs`, or there is none.
llvm::Error checkIsOurs(llvm::StringRef path, bool isOurs);

/// `path`, with another extension.
std::string withExtension(llvm::StringRef path, llvm::StringRef extension);

} // namespace memplan

#endif // MEMPLAN_COMPILER_PACKAGING_CHEADER_H
