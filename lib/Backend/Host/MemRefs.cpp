//===- MemRefs.cpp - Between memrefs and pointers -------------------------===//

#include "Backend/Host/MemRefs.h"

#include "Dialect/Layout.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;
using namespace memplan;

Value memplan::createMemRefAt(ImplicitLocOpBuilder &builder,
                              const LLVMTypeConverter &converter,
                              MemRefType type, Value pointer, ValueRange sizes,
                              ValueRange strides) {
  auto [staticStrides, offset] = type.getStridesAndOffset();
  if (ShapedType::isDynamic(offset))
    offset = 0;
  auto getIndex = [&](int64_t value) -> Value {
    return LLVM::ConstantOp::create(builder, converter.getIndexType(), value);
  };
  if (offset != 0)
    pointer = LLVM::GEPOp::create(builder, pointer.getType(),
                                  converter.convertType(type.getElementType()),
                                  pointer, getIndex(-offset));

  Location loc = builder.getLoc();
  auto fields =
      MemRefDescriptor::poison(builder, loc, converter.convertType(type));
  fields.setAllocatedPtr(builder, loc, pointer);
  fields.setAlignedPtr(builder, loc, pointer);
  fields.setConstantOffset(builder, loc, offset);

  auto take = [&](int64_t known, ValueRange &dynamic) {
    if (ShapedType::isStatic(known))
      return getIndex(known);
    Value last = dynamic.back();
    dynamic = dynamic.drop_back();
    return last;
  };
  Value innerSize, stride;
  for (int64_t dim = type.getRank() - 1; dim >= 0; --dim) {
    if (ShapedType::isStatic(staticStrides[dim]) || !strides.empty())
      stride = take(staticStrides[dim], strides);
    else
      stride = stride ? LLVM::MulOp::create(builder, stride, innerSize)
                      : getIndex(1);
    innerSize = take(type.getDimSize(dim), sizes);
    fields.setSize(builder, loc, dim, innerSize);
    fields.setStride(builder, loc, dim, stride);
  }
  return createBridge(builder, fields, type);
}

Value memplan::createBridge(ImplicitLocOpBuilder &builder, Value value,
                            Type type) {
  if (value.getType() == type)
    return value;
  return UnrealizedConversionCastOp::create(builder, type, value).getResult(0);
}

Value memplan::getViewedBuffer(Value value) {
  while (auto view = value.getDefiningOp<ViewLikeOpInterface>())
    value = view.getViewSource();
  return value;
}

int64_t memplan::getStoredBytes(Type element) {
  std::optional<Request> request = getElementRequest(element);
  return request ? request->size.valueOr(0) : 0;
}
