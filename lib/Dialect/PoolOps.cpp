//===- PoolOps.cpp - Pools, and what lasts as long ------------------------===//

#include "Dialect/Diagnostics.h"
#include "Dialect/Layout.h"
#include "Dialect/OpChecks.h"
#include "Dialect/Pools.h"
#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace memplan;

//===----------------------------------------------------------------------===//
// PoolOp
//===----------------------------------------------------------------------===//

void PoolOp::build(OpBuilder &builder, OperationState &state, StringRef name,
                   Attribute space, const PoolRules &rules) {
  Properties &pool = state.getOrAddProperties<Properties>();
  pool.sym_name = builder.getStringAttr(name);
  pool.space = space;
  if (rules.format != AddressFormat())
    pool.format = AddressFormatAttr::get(builder.getContext(), rules.format);
  if (rules.granule != 1)
    pool.granule = builder.getI64IntegerAttr(rules.granule);
  if (rules.base != 0)
    pool.base = builder.getI64IntegerAttr(rules.base);
  if (rules.capacity)
    pool.capacity = builder.getI64IntegerAttr(*rules.capacity);
}

bool PoolOp::holds(Attribute space) {
  Attribute own = getSpaceAttr();
  // A memref type drops a memory space of zero.
  if (auto number = dyn_cast_if_present<IntegerAttr>(own);
      number && number.getValue().isZero())
    own = {};
  return own == space || (isSharedSpace(own) && isSharedSpace(space));
}

bool PoolOp::isWorkspace() { return !isLocal() && !getHost() && holds({}); }

PoolRules PoolOp::getRules(int64_t deploymentCapacity) {
  PoolRules rules{.granule = getGranule().value_or(1),
                  .base = getBase().value_or(0),
                  .capacity = getCapacity()};
  if (AddressFormatAttr format = getFormatAttr())
    rules.format = format.getFormat();
  if (deploymentCapacity != kMaxBytes && isWorkspace()) {
    rules.capacity = deploymentCapacity;
    rules.capacityKind = Kind::DeploymentCapacityExceeded;
  }
  return rules;
}

LogicalResult PoolOp::verify() {
  if (std::optional<Violation> violation = checkRules(getRules()))
    return emitViolation(getLoc(), "pool @" + getSymName(), *violation, {});
  if (getHost() && isLocal())
    return emitOpError("is a host pool, which is global and has no capacity");
  return success();
}

//===----------------------------------------------------------------------===//
// ConstantOp, AppendedOp and AddressOfOp
//===----------------------------------------------------------------------===//

static LogicalResult verifyStorage(Operation *op, MemRefType type,
                                   std::optional<int64_t> alignment,
                                   ElementsAttr value) {
  if (!type.getLayout().isIdentity())
    return op->emitOpError("expects the identity layout");
  if (value && (value.getShapedType().getShape() != type.getShape() ||
                value.getElementType() != type.getElementType()))
    return op->emitOpError() << "has type " << type << " and a value of type "
                             << value.getShapedType();
  return verifySizeIsKnown(op, type, alignment);
}

Request ConstantOp::getRequest() {
  return *memplan::getRequest(getType(), getAlignment());
}

LogicalResult ConstantOp::verify() {
  return verifyStorage(*this, getType(), getAlignment(), getValueAttr());
}

LogicalResult ConstantOp::verifySymbolUses(SymbolTableCollection &tables) {
  return success(verifyPoolUse(*this, getPoolAttr(), tables, getType()));
}

Request AppendedOp::getRequest() {
  return *memplan::getRequest(getType(), getAlignment());
}

LogicalResult AppendedOp::verify() {
  return verifyStorage(*this, getType(), getAlignment(), getValueAttr());
}

LogicalResult AppendedOp::verifySymbolUses(SymbolTableCollection &tables) {
  return success(verifyPoolUse(*this, getPoolAttr(), tables, getType()));
}

LogicalResult AddressOfOp::verifySymbolUses(SymbolTableCollection &tables) {
  Operation *storage = lookupOutward(*this, getStorageAttr(), &tables);
  if (!isa_and_present<ConstantOp, AppendedOp>(storage))
    return emitOpError() << "names " << getStorageAttr()
                         << ", which is neither a constant nor appended";
  auto constant = dyn_cast<ConstantOp>(storage);
  Type type =
      constant ? constant.getType() : cast<AppendedOp>(storage).getType();
  if (type != getType())
    return emitOpError() << "has type " << getType() << ", and "
                         << getStorageAttr() << " has type " << type;
  return success();
}

//===----------------------------------------------------------------------===//
// SummaryOp
//===----------------------------------------------------------------------===//

void SummaryOp::build(OpBuilder &builder, OperationState &state,
                      FlatSymbolRefAttr pool, FlatSymbolRefAttr function,
                      int64_t peak) {
  Properties &summary = state.getOrAddProperties<Properties>();
  summary.pool = pool;
  summary.function = function;
  summary.peak = builder.getI64IntegerAttr(peak);
}

static InFlightDiagnostic emitCorrupt(SummaryOp summary) {
  InFlightDiagnostic error = emitKind(summary.getLoc(), Kind::CorruptSummary);
  attachRemedy(error, Kind::CorruptSummary);
  return std::move(error) << "the summary of " << summary.getPoolAttr() << " ";
}

static LogicalResult verifySummaryEnd(SummaryOp summary, int64_t base) {
  int64_t appended = summary.getAppended().value_or(0);
  if (!(CheckedInt(base) + summary.getPeak() + appended).overflowed())
    return success();
  return emitCorrupt(summary)
         << "ends above 2^63 - 1: base " << base << ", peak "
         << summary.getPeak() << ", appended " << appended;
}

LogicalResult SummaryOp::verify() {
  std::pair<StringRef, std::optional<int64_t>> figures[] = {
      {"base", getBase()},
      {"peak", getPeak()},
      {"appended", getAppended()},
      {"live bound", getLiveBound()},
      {"reserve", getReserved()}};
  for (auto [name, value] : figures)
    if (value.value_or(0) < 0)
      return emitCorrupt(*this)
             << "has a negative " << name << " of " << *value;
  if (getAlignment().value_or(1) <= 0)
    return emitCorrupt(*this) << "has an alignment of " << *getAlignment();
  for (auto [name, value] : ArrayRef(figures).take_back(2))
    if (value.value_or(0) > getPeak())
      return emitCorrupt(*this) << "has a " << name << " of " << *value
                                << ", above its peak of " << getPeak();
  return verifySummaryEnd(*this, getBase().value_or(0));
}

LogicalResult SummaryOp::verifySymbolUses(SymbolTableCollection &tables) {
  PoolOp pool = verifyPoolUse(*this, getPoolAttr(), tables);
  if (!pool)
    return failure();
  if (FlatSymbolRefAttr function = getFunctionAttr();
      function &&
      !tables.lookupNearestSymbolFrom<FunctionOpInterface>(*this, function))
    return emitOpError() << "names " << function << ", which is not a function";
  return verifySummaryEnd(*this, pool.getBase().value_or(0));
}
