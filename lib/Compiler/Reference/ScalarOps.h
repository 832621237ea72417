//===- ScalarOps.h - What arith and math ops compute ------------*- C++ -*-===//

#ifndef MEMPLAN_COMPILER_REFERENCE_SCALAROPS_H
#define MEMPLAN_COMPILER_REFERENCE_SCALAROPS_H

#include "Compiler/Reference/Shaped.h"

namespace memplan::reference {

/// An op that is applied to many lanes at once, to spread the cost of
/// interpreting it. Its results are not yet narrowed to their type.
using LaneFunction = std::function<void(llvm::MutableArrayRef<Cell> results,
                                        const Cell *const *operands)>;

/// What `op` does to each element. Null unless it maps numbers to one number.
LaneFunction getLaneFunction(mlir::Operation *op);

/// The value of an integer's or a float's attribute.
Cell toCell(mlir::Attribute number);

} // namespace memplan::reference

#endif // MEMPLAN_COMPILER_REFERENCE_SCALAROPS_H
