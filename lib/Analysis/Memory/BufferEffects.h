//===- BufferEffects.h - What memory an op touches --------------*- C++ -*-===//
//
// Every rewrite rests on this. Memory is told apart only where each use of it
// is in sight and finishes before the next op starts. All the rest is one
// buffer.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_ANALYSIS_MEMORY_BUFFEREFFECTS_H
#define MEMPLAN_ANALYSIS_MEMORY_BUFFEREFFECTS_H

#include "Analysis/Linalg/Nest.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <deque>
#include <set>

namespace memplan {
class Calls;
} // namespace memplan

namespace memplan {

struct Buffer {
  enum class Kind : uint8_t {
    /// An interval that only this block knows, which may be changed at will.
    Temporary,
    /// Memory that overlaps nothing else: a result, a donated argument, an
    /// interval from further out.
    Distinct,
    /// A global that is never written.
    Constant,
    /// Everything else, any part of which may overlap any other.
    Shared,
  };

  Kind kind = Kind::Shared;
  /// Null for the shared buffer.
  mlir::Value root;
  /// Zero unless it is a temporary.
  int64_t bytes = 0;
  /// Whether it is neither returned nor accessed outside this block.
  bool isConfined = false;
  /// The steps that access it, and those among them that write.
  std::set<int> uses, writes;

  bool isTemporary() const { return kind == Kind::Temporary; }
  int getFirst() const { return *uses.begin(); }
  int getLast() const { return *uses.rbegin(); }
  /// Whether a step from `first` to `last` writes it.
  bool isWrittenIn(int first, int last) const;
  /// Null unless it is an interval with no slots and no special requests.
  IntervalOp getPlainInterval() const;
};

/// All that one op, with what is nested in it, does to one buffer.
struct BufferEffect {
  Buffer *buffer;
  bool reads = false, writes = false;
  /// It writes every element, and reads none.
  bool overwrites = false;
  /// It reads each element just as it writes the same one of its only output.
  bool isInStep = false;
  /// It is reached from inside a region, or by an op that is not a nest.
  bool isIndirect = false;
};

struct BufferEffects : llvm::SmallVector<BufferEffect, 4> {
  /// The op may fail, print, wait or do anything else that must keep its place.
  bool isBarrier = false;

  /// Adds an access that does nothing, if there is none.
  BufferEffect &operator[](Buffer *buffer);
  const BufferEffect *find(const Buffer *buffer) const;
};

/// The buffers that the ops of one block touch.
class BlockBuffers {
public:
  BlockBuffers(mlir::Block &block, const Calls &calls,
               mlir::SymbolTableCollection &symbols)
      : block(block), calls(calls), symbols(symbols), buffers(1) {}

  /// The buffer that a memref is part of.
  Buffer &get(mlir::Value view);
  std::deque<Buffer> &getAll() { return buffers; }

  BufferEffects describe(mlir::Operation *op);
  BufferEffects describe(const Nest &nest);

  /// Whether two memrefs are in one memory space, and one pool of it. Moving
  /// data from one to another is there for a reason.
  bool areInOnePool(mlir::Value lhs, mlir::Value rhs);

  const Calls &getCalls() const { return calls; }
  mlir::SymbolTableCollection &getSymbols() { return symbols; }
  /// Null unless the buffer is constant.
  mlir::memref::GlobalOp getGlobal(const Buffer &buffer);
  /// The contents of a constant buffer, where they are known.
  mlir::DenseElementsAttr getContents(const Buffer &buffer);

private:
  Buffer classify(mlir::Value root);
  bool isPlainAccess(mlir::OpOperand &use, mlir::Value root) const;
  void addEffects(mlir::Operation *op, BufferEffects &effects);
  void describeLastOfFusion(GroupOp group, BufferEffects &effects);

  mlir::Block &block;
  const Calls &calls;
  mlir::SymbolTableCollection &symbols;
  /// The first is the shared buffer.
  std::deque<Buffer> buffers;
  llvm::DenseMap<mlir::Value, Buffer *> byRoot;
  /// By memory space.
  llvm::DenseMap<mlir::Attribute, PoolOp> defaultPools;
};

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_MEMORY_BUFFEREFFECTS_H
