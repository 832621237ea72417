//===- Program.h - What the kernels of a module share -----------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_TILE_EMIT_PROGRAM_H
#define MEMPLAN_BACKEND_CUDA_TILE_EMIT_PROGRAM_H

#include "Backend/CUDA/Tile/Emit/Tuning.h"
#include "memplan/Dialect/MemPlan.h"
#include "memplan/Target.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace memplan::tile {

/// Roughly the multiprocessors of the larger chips. A kernel with fewer blocks
/// leaves some idle.
inline constexpr int64_t kMultiprocessors = 128;

using Memory = MemoryLevel;

/// An array in shared memory.
struct SharedArray {
  llvm::StringRef label;
  mlir::Type element;
  int64_t size;
  int64_t alignment = 16;
};

class Program {
public:
  /// The module must declare a workspace and a shared pool.
  Program(mlir::ModuleOp module, const Chip &chip);

  const Chip &getChip() const { return chip; }
  PoolOp getWorkspacePool() const { return workspace; }
  PoolOp getSharedPool() const { return shared; }

  /// Tries to allocate `arrays` together in the shared pool. The result is the
  /// last one's range, or the first refusal.
  RangeResult tryShared(llvm::ArrayRef<SharedArray> arrays) const;

  /// How many times ptxas has found a kernel of this name to spill.
  int64_t countSpills(llvm::StringRef name) const;

  /// Adds `kernel` under a name that is free, or gives an equal one that is
  /// already there.
  mlir::gpu::GPUFuncOp
  addKernel(mlir::OwningOpRef<mlir::gpu::GPUFuncOp> kernel);

  /// The level that the user has asked for `buffer` to be read from, if any.
  std::optional<Memory> getOverride(mlir::Value buffer);

  /// The constant memory that holds the weights which `buffer` is a view of.
  /// Null if it is no such view, or if there is no room.
  ConstantOp getConstantCopy(mlir::Value buffer);
  /// Constant memory for the host to fill, for a kernel's `ordinal`th buffer.
  /// Null if there is no room.
  ConstantOp getStagingArea(mlir::MemRefType type, unsigned ordinal);

  /// Makes an interval of the workspace, just before `position`.
  mlir::Value createScratch(mlir::Operation *position, llvm::StringRef label,
                            mlir::Type element, int64_t size);

  /// Tidies the kernels, which can then no longer be compared with new ones.
  /// Erases those that were joined, and weights that only constant memory
  /// needs.
  void finish();

  bool allowsTF32 = false;
  Tuning tuning;

private:
  ConstantOp addConstant(const llvm::Twine &name, mlir::MemRefType type,
                         mlir::ElementsAttr value);

  mlir::ModuleOp module;
  const Chip &chip;
  mlir::SymbolTable symbols;
  PoolOp workspace, shared, constants;

  mlir::gpu::GPUModuleOp kernelModule;
  /// The kernels that were first given each name.
  llvm::StringMap<llvm::SmallVector<mlir::gpu::GPUFuncOp>> variants;

  /// The bytes of the constant pool that are spoken for.
  int64_t constantBytes = 0;
  llvm::DenseMap<mlir::Operation *, ConstantOp> constantCopies;
  llvm::DenseMap<std::pair<mlir::Type, unsigned>, ConstantOp> stagingAreas;
};

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_EMIT_PROGRAM_H
