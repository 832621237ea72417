//===- DeviceBuilder.h - The statements of device code ----------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_TILE_EMIT_DEVICEBUILDER_H
#define MEMPLAN_BACKEND_CUDA_TILE_EMIT_DEVICEBUILDER_H

#include "Backend/CUDA/Tile/Emit/Index.h"

namespace memplan::tile {

inline constexpr int64_t kWarpThreads = 32;

/// One value for each of the neighbouring elements that a thread works on.
using Lanes = llvm::SmallVector<mlir::Value, 4>;
using Values = llvm::SmallVector<mlir::Value>;

/// A null condition is one that always holds, and costs nothing.
class DeviceBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Index wrap(mlir::Value value) { return {*this, value}; }
  mlir::Value get(Index index) { return index.materialize(*this); }
  /// A scalar, or a vector that repeats one.
  mlir::Value getConstant(mlir::TypedAttr value, int64_t width = 0);

  mlir::Value isBelow(Index index, Index limit);
  /// Whether `index` is below `extent`, given that tiles of `tile` cover both.
  mlir::Value isInside(Index index, Index extent, int64_t tile);
  /// The nearest index from which `width` elements are inside.
  Index clamp(Index index, Index extent, int64_t tile, int64_t width = 1);
  mlir::Value both(mlir::Value lhs, mlir::Value rhs);
  mlir::Value select(mlir::Value condition, mlir::Value then,
                     mlir::Value otherwise);

  void when(mlir::Value condition, llvm::function_ref<void()> then,
            llvm::function_ref<void()> otherwise = {});
  /// Gives what `then` does where `condition` holds, or else `otherwise`.
  Values choose(mlir::Value condition, llvm::function_ref<Values()> then,
                const Values &otherwise);
  Values carry(Index begin, Index end, Index step, const Values &initial,
               llvm::function_ref<Values(Index, Values)> body);
  void repeat(Index begin, Index end, Index step,
              llvm::function_ref<void(Index)> body);

  mlir::Value pack(const Lanes &lanes);
  Lanes unpack(mlir::Value vector);

  /// These take a memref of rank 1. Several elements are one aligned access.
  mlir::Value loadVector(mlir::Value flat, Index offset, int64_t width);
  void storeVector(mlir::Value vector, mlir::Value flat, Index offset);
  Lanes load(mlir::Value flat, Index offset, int64_t width = 1);
  void store(const Lanes &lanes, mlir::Value flat, Index offset);

  /// Whether `copyAsync` can move `width` elements of this type.
  static bool canCopyAsync(mlir::Type element, int64_t width);
  /// Starts a copy from global to shared memory that passes through no
  /// register. It writes zeros, and reads nothing, unless `condition` holds.
  void copyAsync(mlir::Value to, Index toOffset, mlir::Value from,
                 Index fromOffset, int64_t width, mlir::Value condition = {});
  /// Makes a group of the copies that this thread has started since the last.
  void commitCopies();
  /// Waits for all of this thread's groups but the newest `pending`.
  void awaitCopies(int64_t pending);
  /// Waits for all of this thread's copies, in a group or not.
  void finishCopies();

  void barrier();
  /// Orders the thread's accesses to shared memory before TMA's and `wgmma`'s.
  void fenceAsyncProxy();
  /// The `value` of the thread whose lane differs in the bits of `mask`.
  mlir::Value exchange(mlir::Value value, Index mask);
};

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_EMIT_DEVICEBUILDER_H
