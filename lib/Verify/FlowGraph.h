//===- FlowGraph.h - A function's control flow, flattened -------*- C++ -*-===//
//
// Regions, blocks and branches of any depth become one graph. A node is a run
// of ops, and an edge binds the values that control flow hands along it.
//
// The regions of a parallel or unknown op may run in any order, any number of
// times, so whatever holds for that holds for any interleaving of their ops.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_VERIFY_FLOWGRAPH_H
#define MEMPLAN_VERIFY_FLOWGRAPH_H

#include "Verify/StateTree.h"
#include "mlir/IR/Operation.h"

namespace memplan {

/// Whether `op` is known to run its body for several iterations at once.
bool isParallelLoop(mlir::Operation *op);

/// Whether `op` has regions whose ops may interleave.
bool isUnordered(mlir::Operation *op);

/// Whether `op` is one step, to which the accesses in its region belong.
bool isSingleStep(mlir::Operation *op);

class FlowGraph {
public:
  struct Binding {
    mlir::OpOperand *from;
    mlir::Value to;
  };
  struct Edge {
    unsigned target;
    llvm::SmallVector<Binding, 0> bindings;
  };
  struct Node {
    /// An op with regions comes before them. An unordered one that takes
    /// buffers also follows them, as it may access those at any time.
    llvm::SmallVector<mlir::Operation *, 2> ops;
    llvm::SmallVector<Edge, 2> edges;
  };

  explicit FlowGraph(mlir::Region &body);

  /// The entry is first, and only a back edge leads to a node that is not
  /// later than its own.
  llvm::ArrayRef<Node> getNodes() const { return nodes; }

  /// The values that control flow hands `use` to.
  llvm::ArrayRef<mlir::Value> getTargets(mlir::OpOperand &use) const;

  /// Follows a state along every path from the entry, until it settles.
  void propagate(
      StateTree &tree, llvm::function_ref<State(mlir::Operation *, State)> step,
      llvm::function_ref<State(llvm::ArrayRef<Binding>, State)> bind) const;

private:
  /// Where control enters a region, and the terminators by which it leaves.
  struct Ports {
    unsigned entry = 0;
    llvm::SmallVector<std::pair<unsigned, mlir::Operation *>, 1> exits;
  };

  unsigned addNode();
  Edge &addEdge(unsigned from, unsigned to);
  void bind(Edge &edge, mlir::OpOperand &from, mlir::Value to);
  void bindInOrder(Edge &edge, mlir::OperandRange from, mlir::ValueRange to);
  Ports addRegion(mlir::Region &region);
  unsigned addBlock(mlir::Block &block, unsigned node);
  void connectBranch(mlir::Operation *branch, unsigned from,
                     const llvm::DenseMap<mlir::Block *, unsigned> &entries);
  void connectOrdered(mlir::Operation *op, unsigned before,
                      llvm::ArrayRef<Ports> regions, unsigned after);
  void connectUnordered(mlir::Operation *op, unsigned before,
                        llvm::ArrayRef<Ports> regions, unsigned after);

  std::vector<Node> nodes;
  llvm::DenseMap<mlir::OpOperand *, llvm::SmallVector<mlir::Value, 2>> targets;
};

} // namespace memplan

#endif // MEMPLAN_VERIFY_FLOWGRAPH_H
