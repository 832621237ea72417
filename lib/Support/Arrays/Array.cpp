//===- Array.cpp - Dense arrays in host memory ----------------------------===//

#include "memplan/Array.h"

#include "memplan/Range/Units.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <bit>
#include <cstring>
#include <unistd.h>

using namespace llvm;
using namespace memplan;

std::optional<ElementType> ElementType::fromName(StringRef name) {
  if (name == "index")
    return ElementType{Signless, 8};
  for (Class kind : {Bool, Signless, Signed, Unsigned, Float, BFloat, Complex})
    for (int bytes : {1, 2, 4, 8, 16}) {
      ElementType type{kind, bytes};
      int partBytes = type.getPart().bytes;
      bool exists = kind == BFloat
                        ? bytes == 2
                        : partBytes <= 8 && (type.isInteger() || partBytes > 1);
      if (exists && type.getName() == name)
        return type;
    }
  return std::nullopt;
}

std::string ElementType::getName() const {
  std::string bits = std::to_string(8 * bytes);
  switch (kind) {
  case Bool:
    return "i1";
  case Signless:
  case Signed:
    return (kind == Signed ? "si" : "i") + bits;
  case Unsigned:
    return "ui" + bits;
  case Float:
    return "f" + bits;
  case BFloat:
    return "bf16";
  case Complex:
    return "complex<" + getPart().getName() + ">";
  }
  llvm_unreachable("covered switch");
}

int64_t memplan::getHostMemoryBytes() {
  return int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
}

Expected<Array> Array::zeros(ElementType element, ArrayRef<int64_t> shape) {
  Array array{element, shape.vec(), {}};
  if (any_of(shape, [](int64_t size) { return size < 0; }))
    return createStringError(array.describeType() + " has a negative size");
  CheckedInt bytes = is_contained(shape, 0) ? 0 : element.bytes;
  for (int64_t size : shape)
    bytes *= size;
  if (bytes.valueOr(kMaxBytes) > getHostMemoryBytes())
    return createStringError(array.describeType() +
                             " does not fit this machine's " +
                             formatSize(getHostMemoryBytes()) + " of memory");
  array.bytes.resize(*bytes.get());
  return array;
}

static const fltSemantics &getHalfSemantics(ElementType type) {
  return type.kind == ElementType::BFloat ? APFloat::BFloat()
                                          : APFloat::IEEEhalf();
}

double Array::get(size_t index) const {
  ElementType part = element.getPart();
  uint64_t bits = 0;
  std::memcpy(&bits, &bytes[index * part.bytes], part.bytes);
  if (part.kind == ElementType::Bool)
    return static_cast<double>(bits & 1);
  if (part.kind == ElementType::Unsigned)
    return static_cast<double>(bits);
  if (part.isInteger())
    return static_cast<double>(SignExtend64(bits, 8 * part.bytes));
  if (part.bytes == 8)
    return std::bit_cast<double>(bits);
  if (part.bytes == 4)
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return APFloat(getHalfSemantics(part), APInt(16, bits)).convertToDouble();
}

static uint64_t encode(ElementType part, double value) {
  if (part.isInteger())
    return static_cast<int64_t>(value);
  if (part.bytes == 8)
    return std::bit_cast<uint64_t>(value);
  if (part.bytes == 4)
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  APFloat half(value);
  bool inexact = false;
  half.convert(getHalfSemantics(part), APFloat::rmNearestTiesToEven, &inexact);
  return half.bitcastToAPInt().getZExtValue();
}

void Array::set(size_t index, double value) {
  ElementType part = element.getPart();
  uint64_t bits = encode(part, value);
  std::memcpy(&bytes[index * part.bytes], &bits, part.bytes);
}

std::string Array::describeType() const {
  return formatv("{0}[{1}]", element.getName(),
                 make_range(shape.begin(), shape.end()));
}
