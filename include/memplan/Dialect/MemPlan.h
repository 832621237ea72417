//===- MemPlan.h - The memplan dialect --------------------------*- C++ -*-===//

#ifndef MEMPLAN_DIALECT_MEMPLAN_H
#define MEMPLAN_DIALECT_MEMPLAN_H

#include "memplan/Range/Range.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace memplan {

/// The attributes that guide the planner on other dialects' ops. The dialect's
/// description gives their meanings.
inline constexpr llvm::StringLiteral kAccessAttr = "memplan.access";
inline constexpr llvm::StringLiteral kBoundsAttr = "memplan.bounds";
inline constexpr llvm::StringLiteral kDonatedAttr = "memplan.donated";
inline constexpr llvm::StringLiteral kNameAttr = "memplan.name";
inline constexpr llvm::StringLiteral kNoReuseAttr = "memplan.no_reuse";
inline constexpr llvm::StringLiteral kPoolAttr = "memplan.pool";
inline constexpr llvm::StringLiteral kUnplannedAttr = "memplan.unplanned";

/// The hardware state that descriptors are written to. No buffer is part of it.
struct DescriptorResource
    : mlir::SideEffects::Resource::Base<DescriptorResource> {
  llvm::StringRef getName() final { return "memplan.descriptors"; }
};

} // namespace memplan

#include "memplan/Dialect/Dialect.h.inc"
#include "memplan/Dialect/Interfaces.h.inc"

#define GET_ATTRDEF_CLASSES
#include "memplan/Dialect/Attributes.h.inc"

#define GET_TYPEDEF_CLASSES
#include "memplan/Dialect/Types.h.inc"

#define GET_OP_CLASSES
#include "memplan/Dialect/Ops.h.inc"

#endif // MEMPLAN_DIALECT_MEMPLAN_H
