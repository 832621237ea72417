//===- ArenaStorage.h - The memory behind an arena --------------*- C++ -*-===//
//
// Wherever we supply an arena, its first byte is congruent to its pool's base
// modulo its alignment.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_BACKEND_MEMREF_ARENASTORAGE_H
#define MEMPLAN_BACKEND_MEMREF_ARENASTORAGE_H

#include "Backend/MemRef/ArenaNeeds.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace memplan {

/// Builds one pool's arena in one owner.
class ArenaStorage {
public:
  /// A scaled arena has `bytes`.
  ArenaStorage(PoolOp pool, const ArenaNeed &need,
               mlir::SymbolTableCollection &tables, mlir::Value bytes = {})
      : pool(pool), need(need), tables(tables), scaledBytes(bytes) {}

  mlir::MemRefType getType() const {
    return getBytesType(scaledBytes ? mlir::ShapedType::kDynamic : need.bytes);
  }

  /// Allocates it at the builder, and frees it at each of `entry`'s returns.
  mlir::Value allocate(mlir::ImplicitLocOpBuilder &builder,
                       mlir::func::FuncOp entry) const;

  /// Makes a global for it beside `entry`.
  mlir::Operation *declareGlobal(mlir::FunctionOpInterface entry) const;

  /// Makes it a workgroup attribution of a `gpu.func` or `gpu.launch`.
  mlir::Value attribute(mlir::ImplicitLocOpBuilder &builder,
                        mlir::Operation *kernel) const;

  /// Checks a caller's `arena`, and tells callers what it must be.
  void acceptArgument(mlir::ImplicitLocOpBuilder &builder,
                      mlir::func::FuncOp entry, mlir::Value arena) const;

  /// Copies the values of the constants and appended storage into `arena`.
  mlir::LogicalResult initialize(mlir::ImplicitLocOpBuilder &builder,
                                 mlir::Operation *owner,
                                 mlir::Value arena) const;

  /// For a pool that holds only storage: a global with all its values, in the
  /// symbol table around `user`.
  mlir::FailureOr<mlir::Operation *> declareImage(mlir::Operation *user) const;
  /// The arena in either kind of global.
  mlir::Value viewGlobal(mlir::ImplicitLocOpBuilder &builder,
                         mlir::Operation *global) const;

private:
  /// How much more to ask for than the arena needs, and at what alignment.
  struct Padding {
    int64_t bytes, alignment;
    /// Whether the arena's start depends on where the storage lands.
    bool isDynamic;
  };

  /// Adds a function beside `entry`, and gives a builder for its body.
  mlir::ImplicitLocOpBuilder addQuery(mlir::func::FuncOp entry,
                                      llvm::StringRef suffix,
                                      size_t sizes) const;
  Padding getPadding(int64_t largestAlignment) const;
  int64_t getResidue() const;
  mlir::MemRefType getBytesType(int64_t bytes) const;
  mlir::Value trim(mlir::ImplicitLocOpBuilder &builder, mlir::Value storage,
                   Padding padding) const;
  mlir::Operation *insertGlobal(mlir::Operation *user, const llvm::Twine &name,
                                mlir::MemRefType type, mlir::Attribute value,
                                bool isConstant, int64_t alignment) const;

  mutable PoolOp pool;
  const ArenaNeed &need;
  mlir::SymbolTableCollection &tables;
  mlir::Value scaledBytes;
};

} // namespace memplan

#endif // MEMPLAN_BACKEND_MEMREF_ARENASTORAGE_H
