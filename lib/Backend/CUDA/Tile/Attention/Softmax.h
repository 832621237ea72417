//===- Softmax.h - A softmax, a tile of keys at a time ----------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_TILE_ATTENTION_SOFTMAX_H
#define MEMPLAN_BACKEND_CUDA_TILE_ATTENTION_SOFTMAX_H

#include "Analysis/Linalg/Attention.h"
#include "Backend/CUDA/Tile/Emit/Evaluator.h"

namespace memplan::tile {

/// A row's *state* is its largest logit so far, the sum of its weights, and a
/// partial result for each other reduction. Weights are exp(logit - largest),
/// so whatever was summed from them shrinks when the largest grows. The
/// program's own shift and factors apply once, at the end.
class Softmax {
public:
  Softmax(Kernel &kernel, const Chain &chain, const Attention &attention);

  Values getStart() const;
  static llvm::SmallVector<mlir::Type>
  getStateTypes(const Attention &attention);

  /// Gives the logits of a strip of keys from the first product's sums, and
  /// takes them into the other reductions. Keys count only where `isInside`.
  Lanes getLogits(const Strip &strip, const Lanes &sums, mlir::Value isInside,
                  Values &state);
  /// Turns a thread's logits into weights; `lanes` neighbouring threads have
  /// the rest of the row's. Gives the factor by which earlier sums shrink.
  mlir::Value takeLogits(llvm::MutableArrayRef<mlir::Value> logits,
                         int64_t lanes, Values &state);
  /// Gives each of `lanes` neighbouring threads the state of all of them.
  void joinLanes(int64_t lanes, Values &state);
  /// Takes in the state, and the weighted sums, of other keys.
  void merge(Values &state, Lanes &sums, const Values &otherState,
             const Lanes &otherSums);
  /// From a row's weighted sums, what the last product adds to its output.
  Lanes finish(Index row, const Values &state, Lanes sums);

private:
  class Point;

  mlir::Value getNumber(double value) const;
  mlir::Value exponentiate(mlir::Value logit, mlir::Value largest);
  mlir::Value makeShift(mlir::Value largest);
  mlir::Value scale(const Attention::Product &product, mlir::Value value);
  mlir::Value weigh(Point &point, mlir::Value weight, mlir::Value largest,
                    mlir::Value sum);

  Kernel &kernel;
  const Chain &chain;
  const Attention &attention;
  llvm::SmallVector<const Attention::Reduction *> others;
};

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_ATTENTION_SOFTMAX_H
