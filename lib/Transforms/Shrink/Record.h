//===- Record.h - What shrinking did to a function --------------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_SHRINK_RECORD_H
#define MEMPLAN_TRANSFORMS_SHRINK_RECORD_H

#include "llvm/ADT/StringRef.h"

namespace memplan {

/// A dictionary on each function that was changed:
///
///   {before = <live bytes>, multiply_adds = <in the original>,
///    steps = [{technique = "split", saved_bytes = 0, extra_operations = 0,
///              extra_multiply_adds = 0}, ...]}
inline constexpr llvm::StringLiteral kShrinkAttr = "memplan.shrink";

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_SHRINK_RECORD_H
