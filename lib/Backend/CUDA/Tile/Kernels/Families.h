//===- Families.h - The kinds of kernel for linalg ops ----------*- C++ -*-===//
//
// Each family has a `match`, which gives the stage the family's axes if it is
// one of that kind, and an `emit`, which launches kernels just before the
// chain's last op. Families go by an op's structure, and never by its name.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_BACKEND_CUDA_TILE_KERNELS_FAMILIES_H
#define MEMPLAN_BACKEND_CUDA_TILE_KERNELS_FAMILIES_H

#include "Backend/CUDA/Tile/Emit/Evaluator.h"

namespace memplan::tile {

/// A chain, and what its kernels may use.
struct Job {
  Program &program;
  const Chain &chain;
  /// The workspace that partial results may take.
  int64_t scratchBytes = 0;
  /// The products of one input with weights of one shape, which can share a
  /// launch, as those for queries, keys and values do. This one counts too.
  int64_t twins = 1;
};

/// Any op with no serial loop: elementwise ops, copies, fills and gathers.
bool matchMap(Stage &stage);
mlir::LogicalResult emitMap(const Job &job);

/// A map whose input is contiguous along other loops than its output is.
bool matchTranspose(Stage &stage);
mlir::LogicalResult emitTranspose(const Job &job);

/// A sum of products in which each factor is reused along loops of its own:
/// matrix products and convolutions.
bool matchTiledContraction(Stage &stage);
mlir::LogicalResult emitContraction(const Job &job);

/// A reduction over a sliding window: pooling, depthwise convolutions, filters.
bool matchWindow(Stage &stage);
/// Whether shared memory holds the windows of one warp.
bool admitsWindow(const Job &job);
mlir::LogicalResult emitWindow(const Job &job);

/// Any other reduction that may be reordered, matrix-vector products included.
bool matchReduction(Stage &stage);
mlir::LogicalResult emitReduction(const Job &job);

/// A reduction along contiguous rows that fit in a block's registers, so that
/// a softmax or a normalisation can be one kernel.
bool matchRows(Stage &stage);
/// Whether there is such a chain, and it has not spilled before.
bool admitsRows(const Job &job);
mlir::LogicalResult emitRows(const Job &job);

/// An op that chooses among a row's elements in order, such as an argmax.
bool matchSearch(Stage &stage);
mlir::LogicalResult emitSearch(const Job &job);

/// Any op at all: each thread runs the serial loops in order.
bool matchSerial(Stage &stage);
mlir::LogicalResult emitSerial(const Job &job);

/// Whether the widest input is contiguous along the serial axis.
bool hasContiguousRows(const Stage &stage);

/// The threads of a block, where the kernel needs `threads` in all.
int64_t chooseBlockSize(int64_t threads);

/// The name of a kernel for `stage`, from the extents of its axes.
std::string nameKernel(llvm::StringRef family, const Stage &stage);

/// Reads from constant memory the weights whose address is the same for each
/// aligned `span` indices of `axis`, which is what a warp takes; and whatever
/// the user has asked to.
void useConstantMemory(Kernel &kernel, const Chain &chain, unsigned axis,
                       int64_t span);

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_KERNELS_FAMILIES_H
