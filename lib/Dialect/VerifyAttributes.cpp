//===- VerifyAttributes.cpp - Our attributes on other dialects' ops -------===//
//
// An attribute that nothing reads would be ignored in silence. So each has a
// rule here for where it may stand and what it may hold, and a name with no
// rule is an error.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Diagnostics.h"
#include "Dialect/Pools.h"
#include "Dialect/Records.h"
#include "llvm/ADT/bit.h"

using namespace mlir;
using namespace memplan;

namespace {
/// Where an attribute stands. A bit's number indexes `kSiteNames`.
enum Site : uint8_t {
  OnAllocation = 1 << 0,
  OnArgument = 1 << 1,
  OnResult = 1 << 2,
  OnGlobal = 1 << 3,
  OnFunction = 1 << 4,
  OnPool = 1 << 5,
  OnModule = 1 << 6,
  OnLoop = 1 << 7,
};

struct AttrRule {
  StringRef name;
  unsigned sites;
  /// What `accepts` accepts, in words.
  StringRef expected;
  bool (*accepts)(Attribute);
};
} // namespace

static constexpr StringLiteral kSiteNames[] = {"the allocation of a memref",
                                               "a function's argument",
                                               "a function's result",
                                               "a global",
                                               "a function",
                                               "a pool",
                                               "a module",
                                               "a loop"};

template <typename Helper>
static constexpr AttrRule makeRule(AttrKey<Helper> key, unsigned sites,
                                   StringRef expected) {
  return {key, sites, expected, [](Attribute value) {
            return isa<typename AttrKey<Helper>::Attr>(value);
          }};
}

template <typename Helper>
static constexpr AttrRule makeRule(FlagKey<Helper> key, unsigned sites) {
  return {key, sites, "true, false or bare",
          [](Attribute value) { return isa<UnitAttr, BoolAttr>(value); }};
}

static bool isOneOf(Attribute value, ArrayRef<StringRef> words) {
  auto text = dyn_cast<StringAttr>(value);
  return text && llvm::is_contained(words, text.getValue());
}

template <typename Element>
static bool isDictionaryOf(Attribute value) {
  auto entries = dyn_cast<DictionaryAttr>(value);
  return entries && llvm::all_of(entries, [](NamedAttribute entry) {
           return isa<Element>(entry.getValue());
         });
}

static constexpr AttrRule kAttrRules[] = {
    {kAccessAttr, OnArgument, R"("read", "write" or "readwrite")",
     [](Attribute value) {
       return isOneOf(value, {"read", "write", "readwrite"});
     }},
    {kAllocatorAttr, OnPool, R"("gpu.alloc" or "gpu.alloc host_shared")",
     [](Attribute value) {
       return isOneOf(value, {kDeviceAllocator, kHostSharedAllocator});
     }},
    makeRule(kBoundsAttr, OnAllocation | OnArgument, "an array<i64>"),
    makeRule(kCanShrinkAttr, OnFunction),
    {kChipAttr, OnModule, R"(a known chip, such as "sm_90")",
     [](Attribute value) {
       return isa<StringAttr>(value) && findChip(cast<StringAttr>(value));
     }},
    makeRule(kCurveAttr, OnFunction, "an array<i64>"),
    makeRule(kDonatedAttr, OnArgument),
    {kOperandsAttr, OnPool, "a dictionary of array<i64>",
     isDictionaryOf<DenseI64ArrayAttr>},
    makeRule(kExclusiveAttr, OnGlobal),
    makeRule(kTransfersAttr, OnFunction, "a #memplan.transfers"),
    makeRule(kUnsignedAttr, OnArgument | OnResult),
    {kIndexBitsAttr, OnFunction, "32 or 64",
     [](Attribute value) {
       auto bits = dyn_cast<IntegerAttr>(value);
       return bits && (bits.getValue() == 32 || bits.getValue() == 64);
     }},
    {kKernelAttr, OnFunction, "a dictionary of strings",
     isDictionaryOf<StringAttr>},
    {kMemoryAttr, OnArgument | OnGlobal, R"("constant", "texture" or "global")",
     [](Attribute value) {
       return isOneOf(value, {"constant", "texture", "global"});
     }},
    makeRule(kMultiplyAddsAttr, OnFunction, "an integer"),
    makeRule(kNameAttr, OnAllocation | OnArgument | OnResult | OnGlobal,
             "a string"),
    makeRule(kNoReuseAttr, OnAllocation),
    {kPlacementsAttr, OnFunction, "an array of #memplan.placement",
     [](Attribute value) {
       auto list = dyn_cast<ArrayAttr>(value);
       return list && llvm::all_of(list, readPlacementRecord);
     }},
    makeRule(kPoolAttr, OnAllocation, "the symbol of a pool"),
    makeRule(kScalingAttr, OnFunction, "a #memplan.scaling"),
    {kShrinkAttr, OnFunction, "a #memplan.shrink",
     [](Attribute value) { return readShrinkRecord(value) != nullptr; }},
    makeRule(kSourceAttr, OnFunction, "a file's name"),
    {kSpilledAttr, OnModule, "a dictionary of integers",
     isDictionaryOf<IntegerAttr>},
    makeRule(kStateOffsetAttr, OnGlobal, "an integer"),
    makeRule(kStreamAttr, OnLoop, "a #memplan.stream"),
    makeRule(kTargetAttr, OnModule, "a #memplan.target"),
    makeRule(kTemporaryAttr, OnAllocation),
    makeRule(kTrafficAttr, OnFunction, "a #memplan.traffic"),
    makeRule(kUnplannedAttr, OnAllocation, "a string"),
    makeRule(kUsageAttr, OnFunction, "a #memplan.usage"),
    makeRule(kWeightsOffsetAttr, OnGlobal, "an integer"),
};

static LogicalResult refuseUnknownName(Location loc, StringRef name) {
  auto distanceTo = [&](const AttrRule &rule) {
    return rule.name.edit_distance_insensitive(name);
  };
  const AttrRule &nearest =
      *llvm::min_element(kAttrRules, [&](auto &lhs, auto &rhs) {
        return distanceTo(lhs) < distanceTo(rhs);
      });
  InFlightDiagnostic error = emitError(loc);
  error << "unknown attribute '" << name << "'";
  if (distanceTo(nearest) <= 3)
    error << "; did you mean '" << nearest.name << "'?";
  return error;
}

static LogicalResult refuseSite(Location loc, const AttrRule &rule) {
  InFlightDiagnostic error = emitError(loc);
  error << "'" << rule.name << "' means nothing here; it belongs on ";
  for (unsigned sites = rule.sites; sites; sites &= sites - 1) {
    if (sites != rule.sites)
      error << (llvm::has_single_bit(sites) ? " or " : ", ");
    error << kSiteNames[llvm::countr_zero(sites)];
  }
  return error;
}

static LogicalResult verifyDeclaredBounds(Location loc,
                                          DenseI64ArrayAttr bounds, Type type) {
  auto shaped = dyn_cast_if_present<ShapedType>(type);
  if (!shaped || !shaped.hasRank() || bounds.size() != shaped.getRank())
    return emitError(loc) << "expected '" << kBoundsAttr
                          << "' to be an array<i64> with one entry for each "
                             "dimension of a ranked tensor or memref";
  for (auto [bound, extent] : llvm::zip(bounds.asArrayRef(), shaped.getShape()))
    if (bound < std::max<int64_t>(extent, 0))
      return emitKind(loc, Kind::InvalidSize)
             << "a dimension of " << type << " has a bound of " << bound;
  return success();
}

/// `type` is that of the value which the attribute describes, if there is one.
static LogicalResult verifyAttribute(Location loc, NamedAttribute attribute,
                                     unsigned sites, Type type) {
  StringRef name = attribute.getName();
  Attribute value = attribute.getValue();
  const AttrRule *rule = llvm::find_if(
      kAttrRules, [&](const AttrRule &rule) { return rule.name == name; });
  if (rule == std::end(kAttrRules))
    return refuseUnknownName(loc, name);
  if (!(rule->sites & sites))
    return refuseSite(loc, *rule);
  if (!rule->accepts(value))
    return emitError(loc) << "expected '" << name << "' to be "
                          << rule->expected << ", and not " << value;
  if (name == kBoundsAttr)
    return verifyDeclaredBounds(loc, cast<DenseI64ArrayAttr>(value), type);
  return success();
}

static unsigned getSites(Operation *op) {
  if (!op->isRegistered())
    return ~0U;
  if (isa<FunctionOpInterface>(op))
    return OnFunction;
  if (isa<PoolOp>(op))
    return OnPool;
  if (op->hasTrait<OpTrait::SymbolTable>())
    return OnModule;
  if (isa<SymbolOpInterface>(op))
    return OnGlobal;
  // Our own buffers say these things in their own syntax.
  bool allocates = op->getNumResults() > 0 &&
                   isa<BaseMemRefType>(op->getResult(0).getType()) &&
                   !isa<PlaceableOpInterface>(op) &&
                   hasEffect<MemoryEffects::Allocate>(op);
  return allocates ? OnAllocation : isa<LoopLikeOpInterface>(op) ? OnLoop : 0;
}

LogicalResult
MemPlanDialect::verifyOperationAttribute(Operation *op,
                                         NamedAttribute attribute) {
  Type type = op->getNumResults() ? op->getResult(0).getType() : Type();
  return verifyAttribute(op->getLoc(), attribute, getSites(op), type);
}

LogicalResult MemPlanDialect::verifyRegionArgAttribute(
    Operation *op, unsigned, unsigned index, NamedAttribute attribute) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  Type type = function ? function.getArgumentTypes()[index] : Type();
  return verifyAttribute(op->getLoc(), attribute, OnArgument, type);
}

LogicalResult
MemPlanDialect::verifyRegionResultAttribute(Operation *op, unsigned, unsigned,
                                            NamedAttribute attribute) {
  return verifyAttribute(op->getLoc(), attribute, OnResult, {});
}

LogicalResult MemPlanDialect::verifyAttribution(BlockArgument buffer,
                                                DictionaryAttr attributes) {
  for (NamedAttribute attribute : attributes)
    if (isa_and_present<MemPlanDialect>(attribute.getNameDialect()) &&
        failed(verifyAttribute(buffer.getLoc(), attribute, OnAllocation,
                               buffer.getType())))
      return failure();
  return success();
}
