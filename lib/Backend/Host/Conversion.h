//===- Conversion.h - Primitive ops to the LLVM dialect ---------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_HOST_CONVERSION_H
#define MEMPLAN_BACKEND_HOST_CONVERSION_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

namespace memplan {

/// The upstream patterns that serve the host and the device alike.
void populateCommonConversions(const mlir::LLVMTypeConverter &converter,
                               mlir::RewritePatternSet &patterns);

/// Removes the casts that conversion leaves in `function`. Anything else that
/// is not LLVM or NVVM is an error: it cannot run `where`.
mlir::LogicalResult finishConversion(mlir::Operation *function,
                                     llvm::StringRef where);

} // namespace memplan

#endif // MEMPLAN_BACKEND_HOST_CONVERSION_H
