//===- Chain.h - Steps that can run a band at a time ------------*- C++ -*-===//
//
// Each buffer that a chain writes is cut along one axis, and each step along
// one loop. A pass through the chain makes one band of every buffer that
// outlives it. Working backward from those gives the rows that each step must
// make, halos included, and a buffer that dies in the chain need hold only
// those.
//
//   whole      band       band       whole
//   +----+                           +----+
//   |    |    +----+                 |    |
//   |....| -> |    | ->  +----+  ->  |....|
//   |....|    |    |     +----+      |....|
//   |    |    +----+                 |    |
//   +----+                           +----+
//
// A step that sums along the axis adds each band to a whole output, in the
// original order. A step with no such loop runs once, before the first pass.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_TRANSFORMS_SHRINK_CHAIN_H
#define MEMPLAN_TRANSFORMS_SHRINK_CHAIN_H

#include "Analysis/Memory/BlockSteps.h"
#include "llvm/ADT/MapVector.h"

namespace memplan::shrink {

/// A dimension of a buffer, whatever shape the buffer is seen in.
struct Axis {
  int64_t stride, extent;
  bool operator==(const Axis &) const = default;
};

/// A memref operand, as subscripts into some reshape of its whole buffer.
struct Footprint {
  Buffer *buffer;
  /// Its number among the nest's inputs and then outputs.
  unsigned operand;
  bool isOutput;
  llvm::SmallVector<int64_t> shape;
  /// Both are empty if the subscripts are not known.
  llvm::SmallVector<Axis> axes;
  llvm::SmallVector<Subscript, 0> subscripts;

  std::optional<unsigned> findDim(Axis axis) const;
};

/// For each step of a schedule, its operands, if it can be part of a chain.
using Footprints = std::vector<std::optional<llvm::SmallVector<Footprint, 0>>>;
Footprints findFootprints(BlockSteps &blockSteps);

class Chain {
public:
  /// The chain of the steps from `begin` up to `end` in which `seed` is cut
  /// along `axis`, if there is one.
  static std::optional<Chain> find(BlockSteps &blockSteps,
                                   const Footprints &footprints, int begin,
                                   int end, Buffer &seed, Axis axis);

  struct Estimate {
    /// Leaves out the buffers that were live before the chain.
    int64_t bytes = 0;
    double extraOperations = 0;
    int64_t extraSteps = 0;
  };
  /// Nothing, if the chain cannot run in that many passes.
  std::optional<Estimate> estimate(int passes) const;

  /// Rewrites the steps as `passes` passes, which must have an estimate.
  void apply(int passes) const;

private:
  /// A half-open run of rows, or of a loop's trips.
  struct Rows {
    int64_t begin = 0, end = 0;
    int64_t size() const { return std::max<int64_t>(end - begin, 0); }
    void cover(Rows other);
    bool operator==(const Rows &) const = default;
  };
  struct Band {
    Axis axis;
    /// Whether it is born and dies in the chain.
    bool isLocal;
    /// Whether it holds nothing when the chain starts.
    bool isFresh;
  };
  /// Trip `i` of a step's loop touches `window`, moved by `i * factor`.
  struct Link {
    const Footprint *footprint;
    unsigned band, dim;
    int64_t factor;
    Rows window;
  };
  struct Member {
    int position;
    unsigned loop;
    double operationsPerTrip = 0;
    bool accumulates = false;
    llvm::SmallVector<Link, 3> links;
  };
  /// The trips of each member, and the rows of each band, in one pass.
  struct Pass {
    llvm::SmallVector<Rows> trips, rows;
  };

  Chain(BlockSteps &blockSteps, const Footprints &footprints, int begin,
        int end)
      : blockSteps(&blockSteps), footprints(&footprints), begin(begin),
        end(end) {}

  bool isWritten(const Buffer &buffer) const {
    return buffer.isWrittenIn(begin, end - 1);
  }
  void addBand(Buffer &buffer, Axis axis);
  mlir::LogicalResult spreadAxes(llvm::DenseMap<int, unsigned> &loops);
  mlir::LogicalResult addMember(int position, unsigned loop);
  bool canReorder() const;
  std::optional<Pass> plan(int index, int passes) const;
  int64_t getPeak(const Pass &pass) const;
  void build(mlir::OpBuilder &builder, const Pass &pass) const;

  BlockSteps *blockSteps;
  const Footprints *footprints;
  int begin, end;
  llvm::MapVector<Buffer *, Band> bands;
  llvm::SmallVector<Member, 0> members;
};

} // namespace memplan::shrink

#endif // MEMPLAN_TRANSFORMS_SHRINK_CHAIN_H
