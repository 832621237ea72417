//===- Alignment.h - Which accesses can be vectors --------------*- C++ -*-===//

#ifndef MEMPLAN_ANALYSIS_MEMORY_ALIGNMENT_H
#define MEMPLAN_ANALYSIS_MEMORY_ALIGNMENT_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

namespace memplan {

/// The widest access that one thread can make.
inline constexpr int64_t kVectorBytes = 16;

/// Whether memory holds such elements back to back, as a vector of them does.
bool isPackable(mlir::Type element);
int64_t getElementSize(mlir::Type elementOrMemRef);

/// A number that divides the stride of dimension `dim`.
int64_t getStrideDivisor(mlir::MemRefType type, unsigned dim);

/// The alignment, up to `wanted`, that the first element can be given.
int64_t getAttainableAlignment(mlir::Value buffer,
                               int64_t wanted = kVectorBytes);

/// Gives the first element an alignment that is attainable.
void raiseAlignment(mlir::Value buffer, int64_t alignment);

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_MEMORY_ALIGNMENT_H
