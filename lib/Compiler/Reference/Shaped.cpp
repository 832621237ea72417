//===- Shaped.cpp - The interpreter's values ------------------------------===//

#include "Compiler/Reference/Shaped.h"

#include <bit>
#include <cmath>
#include <cstring>

using namespace mlir;
using namespace memplan::reference;

std::optional<Format> Format::of(Type type) {
  if (type.isIndex())
    return Format();
  if (!type.isIntOrFloat())
    return std::nullopt;
  unsigned bits = type.getIntOrFloatBitWidth();
  unsigned bytes = llvm::PowerOf2Ceil(llvm::divideCeil(bits, 8));
  if (type.isInteger() && bits > 0 && bits <= 64)
    return Format{Integer, bits, bytes};
  if (type.isF16() || type.isBF16())
    return Format{type.isF16() ? Half : BFloat, bits, bytes};
  if (type.isF32() || type.isF64())
    return Format{type.isF32() ? Single : Double, bits, bytes};
  return std::nullopt;
}

/// Rounds to a float with `digits` significant bits, ties to even.
static double roundToDigits(double value, int digits, int leastExponent,
                            int mostExponent) {
  if (!std::isfinite(value) || value == 0)
    return value;
  int unit = std::max(std::ilogb(value), leastExponent) - (digits - 1);
  double rounded = std::ldexp(std::nearbyint(std::ldexp(value, -unit)), unit);
  return rounded != 0 && std::ilogb(rounded) > mostExponent
             ? std::copysign(INFINITY, value)
             : rounded;
}

void Format::narrow(MutableArrayRef<Cell> cells) const {
  if (kind == Integer && bits < 64)
    for (Cell &cell : cells)
      cell.integer = llvm::SignExtend64(cell.integer, bits);
  else if (kind == Single)
    for (Cell &cell : cells)
      cell.real = static_cast<float>(cell.real);
  else if (kind == Half)
    for (Cell &cell : cells)
      cell.real = roundToDigits(cell.real, 11, -14, 15);
  else if (kind == BFloat)
    for (Cell &cell : cells)
      cell.real = roundToDigits(cell.real, 8, -126, 127);
}

template <typename Stored>
static void loadEach(const char *from, int64_t stride,
                     MutableArrayRef<Cell> cells, auto widen) {
  for (Cell &cell : cells) {
    Stored stored;
    std::memcpy(&stored, from, sizeof(Stored));
    cell = widen(stored);
    from += stride;
  }
}

void Format::load(const char *from, int64_t stride,
                  MutableArrayRef<Cell> cells) const {
  auto real = [](double value) { return Cell{.real = value}; };
  auto integer = [width = bits](uint64_t value) {
    return Cell{llvm::SignExtend64(value, width)};
  };
  if (kind == Single)
    loadEach<float>(from, stride, cells, real);
  else if (kind == Double)
    loadEach<double>(from, stride, cells, real);
  else if (kind == Half)
    loadEach<_Float16>(from, stride, cells, real);
  else if (kind == BFloat)
    loadEach<uint16_t>(from, stride, cells, [&](uint32_t high) {
      return real(std::bit_cast<float>(high << 16));
    });
  else if (bytes == 1)
    loadEach<uint8_t>(from, stride, cells, integer);
  else if (bytes == 2)
    loadEach<uint16_t>(from, stride, cells, integer);
  else if (bytes == 4)
    loadEach<uint32_t>(from, stride, cells, integer);
  else
    loadEach<uint64_t>(from, stride, cells, integer);
}

static uint64_t encode(const Format &format, Cell cell) {
  switch (format.kind) {
  case Format::Integer:
    return cell.integer & format.getMask();
  case Format::Half:
    return std::bit_cast<uint16_t>(static_cast<_Float16>(cell.real));
  case Format::BFloat:
    format.narrow(cell);
    return std::bit_cast<uint32_t>(static_cast<float>(cell.real)) >> 16;
  case Format::Single:
    return std::bit_cast<uint32_t>(static_cast<float>(cell.real));
  case Format::Double:
    return std::bit_cast<uint64_t>(cell.real);
  }
  llvm_unreachable("unknown format");
}

void Format::store(char *to, int64_t stride, ArrayRef<Cell> cells) const {
  for (Cell cell : cells) {
    uint64_t word = encode(*this, cell);
    std::memcpy(to, &word, bytes);
    to += stride;
  }
}

LogicalResult memplan::reference::forEachIndex(
    ArrayRef<int64_t> sizes,
    function_ref<LogicalResult(ArrayRef<int64_t>)> visit) {
  if (llvm::any_of(sizes, [](int64_t size) { return size <= 0; }))
    return success();
  for (Indices indices(sizes.size());;) {
    if (failed(visit(indices)))
      return failure();
    size_t dim = sizes.size();
    for (; dim > 0 && ++indices[dim - 1] == sizes[dim - 1]; --dim)
      indices[dim - 1] = 0;
    if (dim == 0)
      return success();
  }
}

Shaped Shaped::create(Format format, ArrayRef<int64_t> sizes) {
  Shaped shaped{.format = format};
  shaped.reshape(sizes);
  shaped.storage =
      std::make_shared<std::string>(shaped.countElements() * format.bytes, 0);
  return shaped;
}

void Shaped::reshape(ArrayRef<int64_t> newSizes) {
  sizes = Indices(newSizes);
  strides.resize(sizes.size());
  int64_t stride = format.bytes;
  for (size_t dim = sizes.size(); dim-- > 0; stride *= sizes[dim])
    strides[dim] = stride;
}

int64_t Shaped::countElements() const { return llvm::product_of(sizes); }

bool Shaped::contains(ArrayRef<int64_t> indices) const {
  return llvm::all_of_zip(indices, sizes, [](int64_t index, int64_t size) {
    return index >= 0 && index < size;
  });
}

bool Shaped::isInBounds() const {
  int64_t lowest = offset, highest = offset + format.bytes;
  for (auto [size, stride] : llvm::zip(sizes, strides))
    (stride < 0 ? lowest : highest) += (size - 1) * stride;
  return countElements() == 0 ||
         (lowest >= 0 && highest <= std::ssize(*storage));
}

char *Shaped::getAddress(ArrayRef<int64_t> indices) const {
  int64_t position = offset;
  for (auto [index, stride] : llvm::zip(indices, strides))
    position += index * stride;
  return storage->data() + position;
}

Cell Shaped::get(ArrayRef<int64_t> indices) const {
  Cell cell;
  format.load(getAddress(indices), 0, cell);
  return cell;
}

void Shaped::set(ArrayRef<int64_t> indices, Cell value) const {
  format.store(getAddress(indices), 0, value);
}

void Shaped::assign(const Shaped &source) const {
  bool hasRows = !sizes.empty() && strides.back() == format.bytes &&
                 source.strides.back() == format.bytes;
  (void)forEachIndex(ArrayRef(sizes).drop_back(hasRows), [&](auto indices) {
    std::memmove(getAddress(indices), source.getAddress(indices),
                 format.bytes * (hasRows ? sizes.back() : 1));
    return success();
  });
}

Shaped Shaped::clone() const {
  Shaped copy = create(format, sizes);
  copy.assign(*this);
  return copy;
}
