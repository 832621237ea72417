//===- Tokens.h - Which work a token waits for ------------------*- C++ -*-===//

#ifndef MEMPLAN_VERIFY_TOKENS_H
#define MEMPLAN_VERIFY_TOKENS_H

#include "Verify/FlowGraph.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseSet.h"

namespace memplan {

/// Whether `op` starts work that goes on after control has passed it.
bool startsWork(mlir::Operation *op);

/// Whether `op` holds control until some earlier work is done.
bool awaitsWork(mlir::Operation *op);

/// Questions along one chain of tokens take constant time. Where tokens fork
/// and join, each piece of work costs one pass over the tokens that follow it.
class Tokens {
public:
  explicit Tokens(const FlowGraph &graph);

  /// Whether `op`, which starts or awaits work, goes ahead only once the latest
  /// run of `work` is done.
  bool isAfter(mlir::Operation *op, mlir::Operation *work);

  /// Whether `op` awaits every run of `work`, and not only the latest.
  bool awaitsAllRuns(mlir::Operation *op, mlir::Operation *work);

private:
  /// A token's place in a run of tokens, each waiting for the one before.
  struct Link {
    unsigned chain, position;
  };
  /// A token that control flow hands to a merge, from this node.
  struct Incoming {
    mlir::Value token;
    unsigned node;
  };
  struct Followers {
    /// The nodes that control can reach from the work with no back edge.
    llvm::BitVector ahead;
    /// The tokens that wait for it, seen from ahead of it and from elsewhere.
    llvm::DenseSet<mlir::Value> fromAhead, fromElsewhere;
  };

  void addOp(mlir::Operation *op, unsigned node);
  const Followers &getFollowers(mlir::Operation *work);
  llvm::DenseSet<mlir::Value> findFollowers(mlir::Operation *work,
                                            const llvm::BitVector &ahead,
                                            bool crossesTrips);

  const FlowGraph &graph;
  llvm::DenseMap<mlir::Operation *, unsigned> nodeOf;
  /// The tokens that each op waits for, and what each token is an input of.
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::Value, 2>> awaited;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<mlir::Value, 1>> dependents;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<Incoming, 2>> merges;
  /// The node that a back edge hands a merge to.
  llvm::DenseMap<mlir::Value, unsigned> loopHeads;
  llvm::DenseMap<mlir::Value, Link> links;
  llvm::SmallVector<unsigned> chainLengths;
  llvm::DenseMap<mlir::Operation *, Followers> followers;
};

} // namespace memplan

#endif // MEMPLAN_VERIFY_TOKENS_H
