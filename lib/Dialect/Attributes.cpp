//===- Attributes.cpp - Address formats -----------------------------------===//

#include "memplan/Dialect/MemPlan.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace memplan;

AddressFormat AddressFormatAttr::getFormat() const {
  AddressFormat format =
      getBits() ? AddressFormat::ofWidth(*getBits(), getUnit(), getIsSigned(),
                                         getOrigin())
                : AddressFormat{*getMax(), getOrigin(), getUnit()};
  format.lastByteOnly = getLastByte();
  return format;
}

LogicalResult
AddressFormatAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                          std::optional<int64_t> bits,
                          std::optional<int64_t> max, int64_t unit,
                          int64_t origin, bool isSigned, bool lastByte) {
  auto refuse = [&](Kind kind) {
    return emitError() << "[" << StringRef(getName(kind))
                       << "] address format has ";
  };
  if (bits.has_value() == max.has_value())
    return emitError() << "expected exactly one of 'bits' and 'max'";
  if (isSigned && !bits)
    return emitError() << "expected 'bits' in a signed format";
  if (bits && (*bits < 1 || *bits > 64))
    return refuse(Kind::InvalidSize) << *bits << " bits; expected 1 to 64";
  if (max && *max < 0)
    return refuse(Kind::InvalidSize) << "a negative maximum of " << *max;
  if (origin < 0)
    return refuse(Kind::InvalidSize) << "a negative origin of " << origin;
  if (unit <= 0)
    return refuse(Kind::InvalidAlignment) << "a unit of " << unit;
  if (origin % unit != 0)
    return refuse(Kind::InvalidAlignment)
           << "an origin of " << origin << ", not a multiple of its unit "
           << unit;
  return success();
}

Attribute AddressFormatAttr::parse(AsmParser &parser, Type) {
  SMLoc start = parser.getCurrentLocation();
  std::optional<int64_t> bits, max, unit, origin;
  llvm::StringSet<> seen;
  auto parseField = [&]() -> ParseResult {
    SMLoc loc = parser.getCurrentLocation();
    StringRef key;
    if (parser.parseKeyword(&key))
      return failure();
    if (!seen.insert(key).second)
      return parser.emitError(loc) << "'" << key << "' is given twice";
    if (key == "signed" || key == "last_byte")
      return success();
    auto *field = llvm::StringSwitch<std::optional<int64_t> *>(key)
                      .Case("bits", &bits)
                      .Case("max", &max)
                      .Case("unit", &unit)
                      .Case("origin", &origin)
                      .Default(nullptr);
    if (!field)
      return parser.emitError(loc)
             << "expected bits, max, unit, origin, signed or last_byte";
    return failure(parser.parseEqual() ||
                   parser.parseInteger(field->emplace()));
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater,
                                     parseField))
    return {};
  return parser.getChecked<AddressFormatAttr>(
      start, parser.getContext(), bits, max, unit.value_or(1),
      origin.value_or(0), seen.contains("signed"), seen.contains("last_byte"));
}

void AddressFormatAttr::print(AsmPrinter &printer) const {
  if (getBits())
    printer << "<bits = " << *getBits();
  else
    printer << "<max = " << *getMax();
  if (getUnit() != 1)
    printer << ", unit = " << getUnit();
  if (getOrigin() != 0)
    printer << ", origin = " << getOrigin();
  if (getIsSigned())
    printer << ", signed";
  if (getLastByte())
    printer << ", last_byte";
  printer << ">";
}
