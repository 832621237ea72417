//===- Stage.h - A linalg op as strides over a few axes ---------*- C++ -*-===//
//
// A kernel family groups an op's loops into *axes*, such as a contraction's
// batch, rows, columns and depth, and gives each thread one index per axis. An
// operand's address is then a few *runs* per axis, whatever the op was called:
//
//   input of an NHWC convolution   rows:  (n, H*W*C) (oh, W*C) (ow, C)
//                                  depth: (kh, W*C) (kw and c, 1)
//
// The last axis holds the loops that do not run in parallel.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_ANALYSIS_LINALG_STAGE_H
#define MEMPLAN_ANALYSIS_LINALG_STAGE_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace memplan {

inline constexpr int64_t kDynamic = mlir::ShapedType::kDynamic;

/// Loops that count as one, outermost first. Those of one trip are in no axis.
using Axis = llvm::SmallVector<unsigned, 4>;

/// Neighbouring loops of an axis over which an address advances evenly.
struct Run {
  llvm::ArrayRef<unsigned> loops;
  /// Either may be dynamic.
  int64_t extent, stride;

  bool operator==(const Run &other) const {
    return extent == other.extent && stride == other.stride;
  }
};

/// How an address moves over consecutive indices of an axis.
enum class Stepping : uint8_t { None, AlignedVector, Other };

/// An operand that is a memref.
struct Access {
  mlir::Value buffer;
  mlir::AffineMap map;
  mlir::BlockArgument argument;
  bool isRead = false, isWritten = false;

  /// In elements, for each loop.
  llvm::SmallVector<int64_t> strides;
  /// The element that the first trip accesses.
  int64_t shift = 0;
  /// Whether `strides` and `shift` are all known.
  bool isStatic = true;
  /// Divides those that are not.
  int64_t dynamicDivisor = 0;

  /// In a chain, the accesses of one slot reach the same bytes at each point.
  unsigned slot = 0;
  /// Whether what is written must reach memory.
  bool isStored = false;

  mlir::MemRefType getType() const {
    return llvm::cast<mlir::MemRefType>(buffer.getType());
  }
};

/// `expr` as a coefficient for each of `loops` and a last, constant term.
std::optional<llvm::SmallVector<int64_t>> getCoefficients(mlir::AffineExpr expr,
                                                          unsigned loops);

class Stage {
public:
  /// Every memref operand must be strided.
  explicit Stage(mlir::linalg::LinalgOp op);

  mutable mlir::linalg::LinalgOp op;
  llvm::SmallVector<int64_t> extents;
  /// Inputs, then outputs.
  llvm::SmallVector<Access, 3> accesses;
  /// The loops whose trips are independent, and the others. Both are ordered
  /// as memory is: by the first output's strides, and by the widest input's.
  Axis parallelLoops, serialLoops;
  llvm::SmallVector<Axis, 4> axes;

  llvm::ArrayRef<Access> getInputs() const;
  llvm::ArrayRef<Access> getOutputs() const;
  /// The input that is read and has the most elements. Null if none is read.
  const Access *getWidestInput() const;
  /// Null if `value` does not stand for an element of a memref operand.
  const Access *findAccess(mlir::Value value) const;

  /// Whether each output element can stay in a register over the serial loops.
  bool hasStillOutputs() const;
  /// Whether the body only computes: it neither asserts nor accesses memory.
  bool hasPureBody() const;
  /// The buffers that the body loads from by itself. Nothing, if it does more
  /// than that, compute and assert.
  std::optional<llvm::SmallVector<mlir::Value>> getGathered() const;
  /// The body's ops that `values` come from, in order.
  llvm::SmallVector<mlir::Operation *> getSlice(mlir::ValueRange values) const;

  unsigned getSerialAxis() const { return axes.size() - 1; }
  int64_t getExtent(llvm::ArrayRef<unsigned> loops) const;
  /// The product of the static extents, which divides the whole extent.
  int64_t getStaticFactor(llvm::ArrayRef<unsigned> loops) const;
  /// The extent, with a guess for each dynamic loop.
  int64_t estimateExtent(llvm::ArrayRef<unsigned> loops) const;

  /// Outermost first. They refer to `loops`.
  llvm::SmallVector<Run, 4> getRuns(const Access &access,
                                    llvm::ArrayRef<unsigned> loops) const;
  bool varies(const Access &access, llvm::ArrayRef<unsigned> loops) const;
  /// The step over `width` indices of `axis`, from a multiple of `width`.
  Stepping getStepping(const Access &access, unsigned axis,
                       int64_t width) const;
  /// The most indices of `axis`, up to `limit`, that one thread can take at
  /// once and leave `access` coalesced.
  int64_t getWidth(const Access &access, unsigned axis, int64_t limit) const;
  /// The largest power of two, up to `limit`, that divides the axis's extent.
  int64_t getEvenWidth(unsigned axis, int64_t limit) const;
};

/// Puts the loop that `access` crosses in the smallest steps last.
void sortByStride(Axis &loops, const Access &access);

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_LINALG_STAGE_H
