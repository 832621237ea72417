//===- Buffers.h - What is known about a memref's bytes ---------*- C++ -*-===//
//
// These questions are asked while the function is being rewritten, so they
// follow use-def chains and keep no state. An entry function's arguments are
// taken not to overlap.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_BACKEND_CUDA_TILE_ANALYSIS_BUFFERS_H
#define MEMPLAN_BACKEND_CUDA_TILE_ANALYSIS_BUFFERS_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

namespace memplan::tile {

/// The widest access that one thread can make.
inline constexpr int64_t kVectorBytes = 16;

/// Whether memory holds such elements back to back, as a vector of them does.
bool isPackable(mlir::Type element);
int64_t getElementBytes(mlir::Type elementOrMemRef);

/// The value that `buffer` is a view of, or `buffer` itself.
mlir::Value getViewRoot(mlir::Value buffer);

/// Where a memref starts. Two that have the same base start at the same byte.
struct Base {
  mlir::Value root;
  /// In elements.
  int64_t offset = 0;

  bool operator==(const Base &) const = default;
};

/// Looks through views, and from an interval to the one that it lies `over`.
Base getBase(mlir::Value buffer);

bool mayAlias(mlir::Value lhs, mlir::Value rhs);

/// Whether `op`, or an op in it, may access the bytes of `buffer`.
bool mayAccess(mlir::Operation *op, mlir::Value buffer);
bool mayWrite(mlir::Operation *op, mlir::Value buffer);

/// Whether `op` itself is known to read or write through its operand `buffer`.
bool accessesDirectly(mlir::Operation *op, mlir::Value buffer);

/// Whether `op` has no effect but to allocate.
bool leavesMemoryAlone(mlir::Operation *op);

/// The ops that use `root` or a view of it, other than to make a view or to
/// lie over it. Nothing, if one of them may pass the address on.
std::optional<llvm::SmallVector<mlir::Operation *>>
getAccessors(mlir::Value root);

/// Whether nothing can read what `buffer` holds once `op` has run.
bool isDeadAfter(mlir::Value buffer, mlir::Operation *op);

/// A number that divides the stride of dimension `dim`.
int64_t getStrideDivisor(mlir::MemRefType type, unsigned dim);

/// The alignment, up to `wanted`, that the first element can be given.
int64_t getAttainableAlignment(mlir::Value buffer,
                               int64_t wanted = kVectorBytes);

/// Gives the first element an alignment that is attainable.
void raiseAlignment(mlir::Value buffer, int64_t alignment);

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_ANALYSIS_BUFFERS_H
