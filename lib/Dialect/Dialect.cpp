//===- Dialect.cpp - Registration -----------------------------------------===//

#include "memplan/Dialect/MemPlan.h"

#include "Dialect/Bytecode.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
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
#include "memplan/Dialect/Enums.cpp.inc"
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
  addAttributes<
#define GET_ATTRDEF_LIST
#include "memplan/Dialect/Attributes.cpp.inc"
      >();
  addTypes<TextureType, TokenType>();
  addOperations<
#define GET_OP_LIST
#include "memplan/Dialect/Ops.cpp.inc"
      >();
  addInterfaces<BytecodeVersions, MemPlanInliner>();
}

std::optional<int64_t> PlaceableOpInterface::getOffset() {
  IntegerAttr offset = getOffsetAttr();
  return offset ? std::optional(offset.getInt()) : std::nullopt;
}

void PlaceableOpInterface::place(int64_t offset) {
  setOffsetAttr(Builder(getOperation()).getI64IntegerAttr(offset));
}
