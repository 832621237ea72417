//===- Evaluator.h - Runs a chain's stages at one point ---------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_TILE_EMIT_EVALUATOR_H
#define MEMPLAN_BACKEND_CUDA_TILE_EMIT_EVALUATOR_H

#include "Analysis/Linalg/Chain.h"
#include "Analysis/Linalg/Combiner.h"
#include "Backend/CUDA/Tile/Emit/Kernel.h"

namespace memplan::tile {

/// `width` neighbouring points along `axis`, all inside the iteration space.
/// The first one's index along that axis is a multiple of `width`.
struct Strip {
  /// An index for each axis.
  llvm::SmallVector<Index, 4> point;
  unsigned axis = 0;
  int64_t width = 1;
};

/// The location of a kernel that runs `chain`, and the op that it goes before.
mlir::Location getLocation(const Chain &chain);
mlir::Operation *getPosition(const Chain &chain);

Index getExtent(Kernel &kernel, const Stage &stage,
                llvm::ArrayRef<unsigned> loops);

/// The index of each of the stage's loops at `point`.
llvm::SmallVector<Index> getLoopIndices(Kernel &kernel, const Stage &stage,
                                        llvm::ArrayRef<Index> point);

/// The element of `access` at `point`, counted from its buffer's first.
Index getOffset(Kernel &kernel, const Stage &stage, const Access &access,
                llvm::ArrayRef<Index> point);

/// Combines two partial results, or vectors of them.
mlir::Value combine(Kernel &kernel, const Combiner &combiner, mlir::Value lhs,
                    mlir::Value rhs);
/// Adds the product of `factors` to a partial result.
mlir::Value accumulate(Kernel &kernel, const Combiner &combiner,
                       mlir::Value partial, mlir::ValueRange factors);
/// Extends a float to `type`, or truncates it.
mlir::Value convert(Kernel &kernel, mlir::Value value, mlir::Type type);

/// Holds the value of each slot over one strip. A slot is loaded when it is
/// first read, and nothing is written to memory before `store`.
class Evaluator {
public:
  /// `row`, if given, holds the slots that the serial axis leaves still.
  Evaluator(Kernel &kernel, const Chain &chain, Strip strip,
            Evaluator *row = nullptr)
      : kernel(kernel), chain(chain), strip(std::move(strip)), row(row) {}

  void bind(const Access &access, Lanes lanes);
  Lanes read(const Stage &stage, const Access &access);

  /// Computes `values` of the stage's body.
  llvm::SmallVector<Lanes> evaluate(const Stage &stage,
                                    mlir::ValueRange values);
  /// Computes the outputs of each stage in turn.
  void run(llvm::ArrayRef<Stage> stages);

  /// Takes the strip's terms into `partials`, which has for each combiner
  /// either one partial result, or one for each lane.
  void accumulate(const Stage &stage, llvm::ArrayRef<Combiner> combiners,
                  Values &partials);
  /// Combines each output with its total, which has one value for each lane.
  void reduce(const Stage &stage, llvm::ArrayRef<Combiner> combiners,
              mlir::ValueRange totals);
  /// Runs the whole chain, given the totals of its anchor.
  void finish(llvm::ArrayRef<Combiner> combiners, mlir::ValueRange totals);

  /// Writes what this evaluator has computed, and memory must see.
  void store();

private:
  llvm::SmallVector<Index, 4> getPoint(int64_t lane) const;
  void write(const Stage &stage, const Access &access);

  Kernel &kernel;
  const Chain &chain;
  Strip strip;
  Evaluator *row;
  llvm::SmallDenseMap<unsigned, Lanes> slots;
};

/// A strip that is inside the iteration space if `condition` holds.
struct GuardedStrip {
  Strip strip;
  mlir::Value condition;
};

/// Calls `compute` for each strip that is inside, and stores the results. If
/// all are known to be, every load is issued before the first store.
void computeStrips(Kernel &kernel, const Chain &chain,
                   llvm::ArrayRef<GuardedStrip> strips,
                   llvm::function_ref<void(size_t, Evaluator &)> compute);

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_EMIT_EVALUATOR_H
