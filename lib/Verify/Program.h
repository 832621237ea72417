//===- Program.h - One function's buffers, and who touches them -*- C++ -*-===//
//
// A *handle* is a value that starts a family of views: a buffer itself, or a
// merge such as a select, a block argument or a call's result, which may be any
// of several buffers. Addresses are followed through values, and not through
// memory or `memref.extract_aligned_pointer_as_index`.
//
// The size of all this is the number of pairs of a handle and a buffer that it
// may be. A buffer that has its bytes to itself is not followed into merges.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_VERIFY_PROGRAM_H
#define MEMPLAN_VERIFY_PROGRAM_H

#include "Dialect/Pools.h"
#include "Verify/FlowGraph.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace memplan {

/// A half-open range of a pool's offsets.
struct Extent {
  int64_t begin = 0, end = 0;

  bool overlaps(Extent other) const {
    return std::max(begin, other.begin) < std::min(end, other.end);
  }
  void cover(Extent other);
};

mlir::Diagnostic &operator<<(mlir::Diagnostic &diagnostic, Extent extent);

/// The bytes of a placed op. Nothing if it has no offset, or they overflow.
std::optional<Extent> getExtent(PlaceableOpInterface op);

/// What callers need to know of a function.
struct CalleeFacts {
  /// The bytes of each pool that a call uses in its caller's arena.
  llvm::SmallMapVector<PoolOp, Extent, 2> frames;
  /// Pairs of a result and an argument that it may be.
  llvm::SmallVector<std::pair<unsigned, unsigned>> returned;
  /// The descriptors that may hold each argument's address.
  llvm::SmallSetVector<std::pair<unsigned, DescriptorOp>, 1> described;
  /// Until it is, as in recursion, any result may be any argument.
  bool isComplete = false;
};

/// What all functions of a module share.
struct ModuleFacts {
  explicit ModuleFacts(mlir::ModuleOp module) : operandPools(module) {
    for (auto pool : module.getOps<PoolOp>())
      hasComputePools |= pool.getCompute();
  }

  OperandPools operandPools;
  bool hasComputePools = false;
  mlir::SymbolTableCollection tables;
  llvm::DenseMap<mlir::Operation *, CalleeFacts> callees;
  /// By function and pool. The function is null for a whole module's.
  llvm::MapVector<std::pair<mlir::Operation *, PoolOp>, SummaryOp> summaries;

  /// The summary that sizes a function's arena: its own, or else the module's.
  SummaryOp getSummary(mlir::Operation *function, PoolOp pool) const;
  /// The function that a call or a launch names, if any.
  mlir::FunctionOpInterface getCallee(mlir::Operation *op);
};

class Program {
public:
  /// The bytes of an interval, of a local buffer, or of a call's frame.
  struct Buffer {
    mlir::Operation *op;
    PoolOp pool;
    Extent extent;
    RankedRange ranked;
    /// The handles that may be this buffer. The first is the buffer itself.
    llvm::SmallVector<unsigned, 1> handles;
    /// The written buffers that overlap this one and leave the same branch, in
    /// order. They are legal as alternatives, of which one exists at a time.
    llvm::SmallVector<unsigned, 0> rivals;
  };

  struct Handle {
    /// Null for a frame.
    mlir::Value value;
    /// The handles that it takes an address from, unless it is an origin.
    llvm::SmallVector<unsigned, 1> sources;
    bool isOrigin = false;
    /// The ranks of the placed buffers that it may be, in order.
    llvm::SmallVector<unsigned, 1> buffers;
  };

  struct Access {
    unsigned handle;
    /// Null for a frame.
    mlir::OpOperand *use;
    bool reads, writes;
  };

  Program(mlir::FunctionOpInterface function, ModuleFacts &module);

  mlir::FunctionOpInterface getFunction() const { return function; }
  const FlowGraph &getGraph() const { return graph; }
  /// In order of rank: by pool, then by offset.
  llvm::ArrayRef<Buffer> getBuffers() const { return buffers; }
  llvm::ArrayRef<Handle> getHandles() const { return handles; }

  /// The handle that `value` is a view of, if it holds an address.
  std::optional<unsigned> findHandle(mlir::Value value) const;
  /// The arguments, and the results of memplan ops, that `value` may be.
  llvm::SmallVector<mlir::Value, 1> getOrigins(mlir::Value value) const;

  /// The operands that a merging op's result may be.
  llvm::ArrayRef<FlowGraph::Binding> getMerges(mlir::Operation *op) const;
  /// What one step of the graph does to placed buffers.
  llvm::ArrayRef<Access> getAccesses(mlir::Operation *op) const;

  bool areRivals(unsigned one, unsigned other) const {
    return llvm::binary_search(buffers[one].rivals, other);
  }

  /// Names a buffer and its bytes in a message.
  std::string describe(unsigned buffer) const;

private:
  using Sources =
      llvm::MapVector<mlir::Value, llvm::SmallVector<mlir::OpOperand *, 1>>;

  Sources traceAddresses(llvm::ArrayRef<mlir::Value> origins);
  void findHandles(const Sources &sources);
  void addBuffers(llvm::ArrayRef<mlir::Value> origins);
  void spreadBuffers(const Sources &sources);
  void addFrames(mlir::Operation *call);
  void rankBuffers();
  void findAccesses(mlir::Operation *step, mlir::Operation *op);
  void findRivals();

  mlir::FunctionOpInterface function;
  ModuleFacts &module;
  FlowGraph graph;
  std::vector<Buffer> buffers;
  std::vector<Handle> handles;
  llvm::DenseMap<mlir::Value, unsigned> handleOf;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<FlowGraph::Binding, 2>>
      merges;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<Access, 2>> accesses;
};

} // namespace memplan

#endif // MEMPLAN_VERIFY_PROGRAM_H
