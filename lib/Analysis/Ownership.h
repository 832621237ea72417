//===- Ownership.h - Code that only decides what to free --------*- C++ -*-===//

#ifndef MEMPLAN_ANALYSIS_OWNERSHIP_H
#define MEMPLAN_ANALYSIS_OWNERSHIP_H

#include "mlir/IR/Value.h"

namespace memplan {

/// The function that the deallocation pipeline hands long lists of addresses
/// to.
inline constexpr llvm::StringLiteral kDeallocHelper = "dealloc_helper";

/// Whether a buffer's `address` is used only as the deallocation pipeline uses
/// it: compared with others, to decide which buffers to free. Heap buffers stay
/// distinct under any plan, so the program cannot tell that it was planned.
bool onlyDecidesOwnership(mlir::Value address);

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_OWNERSHIP_H
