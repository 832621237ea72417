//===- MemPlan.h - The memplan dialect --------------------------*- C++ -*-===//

#ifndef MEMPLAN_DIALECT_MEMPLAN_H
#define MEMPLAN_DIALECT_MEMPLAN_H

#include "memplan/Dialect/AttrKey.h"
#include "memplan/Range/Range.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace memplan {

/// The hardware state that descriptors are written to. No buffer is part of it.
struct DescriptorResource
    : mlir::SideEffects::Resource::Base<DescriptorResource> {
  llvm::StringRef getName() final { return "memplan.descriptors"; }
};

} // namespace memplan

#include "memplan/Dialect/Enums.h.inc"
#include "memplan/Dialect/Interfaces.h.inc"

#define GET_ATTRDEF_CLASSES
#include "memplan/Dialect/Attributes.h.inc"

#include "memplan/Dialect/Dialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "memplan/Dialect/Types.h.inc"

#define GET_OP_CLASSES
#include "memplan/Dialect/Ops.h.inc"

namespace memplan {

/// Our attributes on other dialects' ops. The dialect's description gives their
/// meanings.
inline constexpr AttrKey<MemPlanDialect::AccessAttrHelper> kAccessAttr;
inline constexpr AttrKey<MemPlanDialect::AllocatorAttrHelper> kAllocatorAttr;
inline constexpr AttrKey<MemPlanDialect::BoundsAttrHelper> kBoundsAttr;
inline constexpr FlagKey<MemPlanDialect::CanShrinkAttrHelper> kCanShrinkAttr;
inline constexpr AttrKey<MemPlanDialect::ChipAttrHelper> kChipAttr;
inline constexpr AttrKey<MemPlanDialect::CurveAttrHelper> kCurveAttr;
inline constexpr FlagKey<MemPlanDialect::DonatedAttrHelper> kDonatedAttr;
inline constexpr AttrKey<MemPlanDialect::OperandsAttrHelper> kOperandsAttr;
inline constexpr FlagKey<MemPlanDialect::ExclusiveAttrHelper> kExclusiveAttr;
inline constexpr AttrKey<MemPlanDialect::IndexBitsAttrHelper> kIndexBitsAttr;
inline constexpr AttrKey<MemPlanDialect::KernelAttrHelper> kKernelAttr;
inline constexpr AttrKey<MemPlanDialect::MemoryAttrHelper> kMemoryAttr;
inline constexpr AttrKey<MemPlanDialect::MultiplyAddsAttrHelper>
    kMultiplyAddsAttr;
inline constexpr AttrKey<MemPlanDialect::NameAttrHelper> kNameAttr;
inline constexpr FlagKey<MemPlanDialect::NoReuseAttrHelper> kNoReuseAttr;
inline constexpr AttrKey<MemPlanDialect::PlacementsAttrHelper> kPlacementsAttr;
inline constexpr AttrKey<MemPlanDialect::PoolAttrHelper> kPoolAttr;
inline constexpr AttrKey<MemPlanDialect::ScalingAttrHelper> kScalingAttr;
inline constexpr AttrKey<MemPlanDialect::ShrinkAttrHelper> kShrinkAttr;
inline constexpr AttrKey<MemPlanDialect::SourceAttrHelper> kSourceAttr;
inline constexpr AttrKey<MemPlanDialect::SpilledAttrHelper> kSpilledAttr;
inline constexpr AttrKey<MemPlanDialect::StateOffsetAttrHelper>
    kStateOffsetAttr;
inline constexpr AttrKey<MemPlanDialect::StreamAttrHelper> kStreamAttr;
inline constexpr AttrKey<MemPlanDialect::TargetAttrHelper> kTargetAttr;
inline constexpr FlagKey<MemPlanDialect::TemporaryAttrHelper> kTemporaryAttr;
inline constexpr AttrKey<MemPlanDialect::TrafficAttrHelper> kTrafficAttr;
inline constexpr AttrKey<MemPlanDialect::UnplannedAttrHelper> kUnplannedAttr;
inline constexpr AttrKey<MemPlanDialect::TransfersAttrHelper> kTransfersAttr;
inline constexpr FlagKey<MemPlanDialect::UnsignedAttrHelper> kUnsignedAttr;
inline constexpr AttrKey<MemPlanDialect::UsageAttrHelper> kUsageAttr;
inline constexpr AttrKey<MemPlanDialect::WeightsOffsetAttrHelper>
    kWeightsOffsetAttr;

} // namespace memplan

#endif // MEMPLAN_DIALECT_MEMPLAN_H
