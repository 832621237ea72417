//===- Dialect.cpp - Registration, and attributes on foreign ops ----------===//

#include "memplan/Dialect/MemPlan.h"

#include "Dialect/Diagnostics.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace memplan;

// Inside an `oilist`, ODS would insist on the attribute's long spelling.
static ParseResult parseFormat(OpAsmParser &parser, AddressFormatAttr &format) {
  return parser.parseCustomAttributeWithFallback(format);
}

static void printFormat(OpAsmPrinter &printer, Operation *,
                        AddressFormatAttr format) {
  printer.printStrippedAttrOrType(format);
}

#include "memplan/Dialect/Dialect.cpp.inc"
#include "memplan/Dialect/Interfaces.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "memplan/Dialect/Attributes.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "memplan/Dialect/Types.cpp.inc"

#define GET_OP_CLASSES
#include "memplan/Dialect/Ops.cpp.inc"

namespace {
/// An offset holds only within the function that it was assigned for.
struct MemPlanInliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *op, Region *, bool, IRMapping &) const final {
    auto placeable = dyn_cast<PlaceableOpInterface>(op);
    return !placeable || !placeable.getOffset();
  }
};
} // namespace

void MemPlanDialect::initialize() {
  addAttributes<AddressFormatAttr>();
  addTypes<TextureType>();
  addOperations<
#define GET_OP_LIST
#include "memplan/Dialect/Ops.cpp.inc"
      >();
  addInterfaces<MemPlanInliner>();
}

std::optional<int64_t> PlaceableOpInterface::getOffset() {
  IntegerAttr offset = getOffsetAttr();
  return offset ? std::optional(offset.getInt()) : std::nullopt;
}

void PlaceableOpInterface::place(int64_t offset) {
  setOffsetAttr(Builder(getOperation()).getI64IntegerAttr(offset));
}

static LogicalResult verifyDeclaredBounds(Location loc, Attribute value,
                                          Type type) {
  auto bounds = dyn_cast<DenseI64ArrayAttr>(value);
  auto shaped = dyn_cast_if_present<ShapedType>(type);
  if (!bounds || !shaped || !shaped.hasRank() ||
      bounds.size() != shaped.getRank())
    return emitError(loc) << "expected '" << kBoundsAttr
                          << "' to be an array<i64> with one entry for each "
                             "dimension of a ranked tensor or memref";
  for (auto [bound, extent] : llvm::zip(bounds.asArrayRef(), shaped.getShape()))
    if (bound < std::max<int64_t>(extent, 0))
      return emitKind(loc, Kind::InvalidSize)
             << "a dimension of " << type << " has a bound of " << bound;
  return success();
}

/// Checks an attribute that describes a value of `type`.
static LogicalResult verifyGuidance(Location loc, NamedAttribute attribute,
                                    Type type) {
  StringRef name = attribute.getName();
  Attribute value = attribute.getValue();
  auto expect = [&](bool holds, StringRef what) -> LogicalResult {
    if (holds)
      return success();
    return emitError(loc) << "expected '" << name << "' to be " << what;
  };
  auto text = dyn_cast<StringAttr>(value);
  if (name == kBoundsAttr)
    return verifyDeclaredBounds(loc, value, type);
  if (name == kNameAttr || name == kUnplannedAttr)
    return expect(text != nullptr, "a string");
  if (name == kPoolAttr)
    return expect(isa<FlatSymbolRefAttr>(value), "the symbol of a pool");
  if (name == kAccessAttr)
    return expect(
        text && (text == "read" || text == "write" || text == "readwrite"),
        R"("read", "write" or "readwrite")");
  return success();
}

LogicalResult
MemPlanDialect::verifyOperationAttribute(Operation *op,
                                         NamedAttribute attribute) {
  Type type = op->getNumResults() ? op->getResult(0).getType() : Type();
  return verifyGuidance(op->getLoc(), attribute, type);
}

LogicalResult MemPlanDialect::verifyRegionArgAttribute(
    Operation *op, unsigned, unsigned argIndex, NamedAttribute attribute) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  Type type = function ? function.getArgumentTypes()[argIndex] : Type();
  return verifyGuidance(op->getLoc(), attribute, type);
}
