//===- Lifetimes.h - When each buffer's bytes are needed --------*- C++ -*-===//
//
// A buffer is live from its first access to the last access of any alias. Two
// buffers whose lifetimes share no step may share bytes.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_ANALYSIS_LIFETIMES_H
#define MEMPLAN_ANALYSIS_LIFETIMES_H

#include "Analysis/BufferFlow.h"
#include "Analysis/Completion.h"
#include "Analysis/Timeline.h"
#include "mlir/IR/Dominance.h"

namespace memplan {

struct Lifetime {
  /// In order and disjoint. There are none for a buffer that is never accessed.
  llvm::SmallVector<Steps, 1> parts;
  /// The values that may still hold a buffer from an earlier trip of a loop
  /// when the allocation runs again.
  llvm::SmallVector<mlir::Value, 0> carriers;
  /// Set if the buffer may be used where we cannot see. It is then live for
  /// all of its function, and even that may not be enough.
  std::optional<Escape> escape;

  Steps getHull() const;
  bool contains(int64_t step) const;
  void add(llvm::ArrayRef<Steps> more);
};

class Lifetimes {
public:
  Lifetimes(mlir::FunctionOpInterface function, const Calls &calls);

  /// The lifetime of what an op allocates, whatever the kind of allocation.
  Lifetime get(mlir::Value buffer) const;

  /// Whether two buffers never exist at once, although both may be live at one
  /// step: the results of a conditional's two branches, say.
  bool areExclusive(mlir::Value lhs, const Lifetime &lhsLifetime,
                    mlir::Value rhs, const Lifetime &rhsLifetime) const;

  /// Whether two buffers reach some alias in common, and from then on only
  /// aliases in common.
  bool join(mlir::Value lhs, mlir::Value rhs) const;

  /// Whether a buffer reaches a block argument or a region's result.
  bool passesThroughBranch(mlir::Value buffer) const {
    return branching.contains(buffer);
  }

  const BufferFlow &getFlow() const { return flow; }
  const Timeline &getTimeline() const { return timeline; }

private:
  /// What the uses of one value, without its aliases, ask for.
  struct Need {
    /// From the definition to the last use.
    Steps live;
    /// From the first access to the last.
    Steps accessed;
    /// The asynchronous users that may still run when their block has ended.
    llvm::SmallVector<mlir::Operation *, 0> lingering;
  };

  bool lingers(mlir::Operation *work) const;
  int64_t getFinish(mlir::Operation *work) const;
  Steps stretch(mlir::Value value, mlir::Operation *user, Need &need) const;
  Need findNeed(mlir::Value value, const BufferFlow::Node &node) const;
  void summarizeAliases();

  int64_t findStart(mlir::Value buffer) const;
  void traceAliases(mlir::Value buffer, Lifetime &lifetime) const;
  void checkFinishes(mlir::Operation *work, mlir::Region *home,
                     Lifetime &lifetime) const;
  void coverConcurrentWork(mlir::Value buffer, Lifetime &lifetime) const;

  mlir::FunctionOpInterface function;
  BufferFlow flow;
  Timeline timeline;
  Completion completion;
  mlir::DominanceInfo dominance;
  llvm::DenseMap<mlir::Value, Need> needs;
  /// For each value, the alias that is extreme in one respect.
  llvm::DenseMap<mlir::Value, mlir::Value> lastLive, firstAccessed,
      lingeringUse, branching;
};

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_LIFETIMES_H
