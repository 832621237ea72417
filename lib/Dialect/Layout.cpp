//===- Layout.cpp - The bytes that a memref takes -------------------------===//

#include "Dialect/Layout.h"

#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace memplan;

static constexpr int64_t kLargestScalarAlignment = 16;

static int64_t getScalarBits(Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

/// LLVM pads the innermost dimension to a power of two, and aligns it so.
static Request getVectorRequest(VectorType type) {
  ArrayRef<int64_t> shape = type.getShape();
  CheckedInt bits = CheckedInt(shape.empty() ? 1 : shape.back()) *
                    getScalarBits(type.getElementType());
  if (bits.overflowed())
    return {bits};
  int64_t row = llvm::PowerOf2Ceil(llvm::divideCeil(*bits.get(), 8));
  CheckedInt size = row;
  for (int64_t extent : shape.drop_back(shape.empty() ? 0 : 1))
    size *= extent;
  return {size, row};
}

std::optional<Request> memplan::getElementRequest(Type element) {
  if (element.isIntOrIndexOrFloat()) {
    int64_t bytes = std::max<int64_t>((getScalarBits(element) + 7) / 8, 1);
    int64_t alignment =
        std::min<int64_t>(llvm::PowerOf2Ceil(bytes), kLargestScalarAlignment);
    return Request{CheckedInt(bytes).roundedUpTo(alignment), alignment};
  }
  if (auto complex = dyn_cast<ComplexType>(element)) {
    Request part = *getElementRequest(complex.getElementType());
    return Request{part.size * 2, part.alignment};
  }
  auto vector = dyn_cast<VectorType>(element);
  if (vector && !vector.isScalable() &&
      vector.getElementType().isIntOrIndexOrFloat())
    return getVectorRequest(vector);
  return std::nullopt;
}

std::optional<CheckedInt> memplan::getSpan(MemRefType type,
                                           ArrayRef<int64_t> bounds) {
  ArrayRef<int64_t> shape = bounds.empty() ? type.getShape() : bounds;
  // The marker of a dynamic value is negative too.
  auto isNegative = [](int64_t value) { return value < 0; };
  if (llvm::any_of(shape, isNegative))
    return std::nullopt;
  bool isEmpty = llvm::is_contained(shape, 0);

  // Upstream's strides of an identity layout wrap around silently.
  if (type.getLayout().isIdentity()) {
    CheckedInt count = 1;
    for (int64_t extent : shape)
      count *= extent;
    return isEmpty ? 0 : count;
  }

  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (failed(type.getStridesAndOffset(strides, offset)) || offset < 0 ||
      llvm::any_of(strides, isNegative))
    return std::nullopt;
  CheckedInt last = offset;
  for (auto [extent, stride] : llvm::zip_equal(shape, strides))
    last += CheckedInt(extent - 1) * stride;
  return isEmpty ? 0 : last + 1;
}

std::optional<Request> memplan::getRequest(MemRefType type,
                                           std::optional<int64_t> alignment,
                                           ArrayRef<int64_t> bounds) {
  std::optional<Request> element = getElementRequest(type.getElementType());
  std::optional<CheckedInt> span = getSpan(type, bounds);
  if (!element || !span)
    return std::nullopt;
  CheckedInt size = *span * element->size;
  // An invalid alignment is kept, for the range rule to refuse.
  if (alignment && *alignment <= 0)
    return Request{size, *alignment};
  CheckedInt common =
      commonAlignment(alignment.value_or(1), element->alignment);
  if (common.overflowed())
    return Request{common};
  return Request{size, *common.get()};
}
