//===- MemRefs.h - Between memrefs and pointers -----------------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_HOST_MEMREFS_H
#define MEMPLAN_BACKEND_HOST_MEMREFS_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/IR/Builders.h"

namespace memplan {

/// Makes a memref whose first element is at `pointer`. `sizes` and `strides`
/// hold the values that `type` leaves dynamic, as integers of the converter's
/// index width. With no `strides`, the dynamic ones are row-major.
mlir::Value createMemRefAt(mlir::ImplicitLocOpBuilder &builder,
                           const mlir::LLVMTypeConverter &converter,
                           mlir::MemRefType type, mlir::Value pointer,
                           mlir::ValueRange sizes = {},
                           mlir::ValueRange strides = {});

/// Joins code that is converted already to code that is not yet.
mlir::Value createBridge(mlir::ImplicitLocOpBuilder &builder, mlir::Value value,
                         mlir::Type type);

/// The buffer that `value` is a view of, through any number of views.
mlir::Value getViewedBuffer(mlir::Value value);

/// The bytes from one element to the next. Zero for a type with no known size.
int64_t getStoredBytes(mlir::Type element);

} // namespace memplan

#endif // MEMPLAN_BACKEND_HOST_MEMREFS_H
