//===- BufferFlow.h - Where a buffer's address goes -------------*- C++ -*-===//
//
// A graph over one function's values. An edge leads from a value to each one
// that may hold the same address: a view, a select, a region's result, a block
// argument, a descriptor. Edges come from MLIR's interfaces, and an op that has
// none of them is assumed to keep the address.
//
// Questions about all buffers at once are answered by one backward sweep, so
// building the graph and asking them both take linear time.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_ANALYSIS_BUFFERFLOW_H
#define MEMPLAN_ANALYSIS_BUFFERFLOW_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/MapVector.h"

namespace memplan {

class Calls;

/// The point where an address leaves our sight.
struct Escape {
  mlir::Operation *op;
  /// Completes "it ...", as in "is passed to an external function".
  llvm::StringRef reason;
  /// Only a descriptor's field leaves, which means nothing once the function
  /// has returned.
  bool isField = false;
};

class BufferFlow {
public:
  /// An operand that hands its address on.
  struct Edge {
    mlir::OpOperand *use;
    mlir::Value target;
  };

  /// What is done with one value itself, leaving out its aliases.
  struct Node {
    llvm::SmallVector<Edge, 1> edges;
    llvm::SmallVector<mlir::Value, 1> sources;
    /// The uses that may read or write the bytes.
    llvm::SmallVector<mlir::OpOperand *, 2> accesses;
    llvm::SmallVector<mlir::OpOperand *, 1> frees;
    std::optional<Escape> escape;
    /// The function's `return`, if it has this value as an operand.
    mlir::Operation *returnedBy = nullptr;
    /// Whether it may hold an address that came along none of the edges.
    bool isOrigin = false;
  };

  /// `calls` says what callees do with their arguments.
  BufferFlow(mlir::FunctionOpInterface function, const Calls &calls);

  /// Every value that may hold an address, and its node.
  const llvm::MapVector<mlir::Value, Node> &getNodes() const { return nodes; }
  const Node &getNode(mlir::Value value) const;

  /// `buffer`, and every value that its address may reach.
  llvm::SmallVector<mlir::Value> getAliases(mlir::Value buffer) const;

  /// The allocations, arguments and other origins that `value` may be.
  llvm::SmallVector<mlir::Value> getOrigins(mlir::Value value) const;

  /// Maps each value to the first of `targets` that it may reach, if any.
  llvm::DenseMap<mlir::Value, mlir::Value>
  findFirstReached(llvm::ArrayRef<mlir::Value> targets) const;

  /// The aliases of all these buffers together.
  llvm::DenseSet<mlir::Value>
  findReachedFrom(llvm::ArrayRef<mlir::Value> buffers) const;

  /// These three take aliases into account.
  std::optional<Escape> getEscape(mlir::Value buffer) const;
  bool isReturned(mlir::Value buffer) const { return returned.count(buffer); }
  bool isAccessed(mlir::Value buffer) const { return accessed.count(buffer); }

private:
  llvm::MapVector<mlir::Value, Node> nodes;
  llvm::DenseMap<mlir::Value, mlir::Value> escaping, returned, accessed;
};

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_BUFFERFLOW_H
