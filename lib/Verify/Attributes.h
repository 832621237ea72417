//===- Attributes.h - What a plan records about its target ------*- C++ -*-===//

#ifndef MEMPLAN_VERIFY_ATTRIBUTES_H
#define MEMPLAN_VERIFY_ATTRIBUTES_H

#include "memplan/Target.h"
#include "mlir/IR/Operation.h"

namespace memplan {

/// On a module: the name of the chip that its kernels are planned for.
inline constexpr llvm::StringLiteral kChipAttr = "memplan.chip";

/// On a kernel: the width of its index values, 32 or 64. The default is 64.
inline constexpr llvm::StringLiteral kIndexBitsAttr = "memplan.index_bits";

/// The chip that is recorded on `op` or around it. Null if there is none.
inline const Chip *getChip(mlir::Operation *op) {
  for (; op; op = op->getParentOp())
    if (auto name = op->getAttrOfType<mlir::StringAttr>(kChipAttr))
      return findChip(name);
  return nullptr;
}

} // namespace memplan

#endif // MEMPLAN_VERIFY_ATTRIBUTES_H
