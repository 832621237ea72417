//===- RegisterBlock.h - A few outputs, in registers ------------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CPU_REGISTERBLOCK_H
#define MEMPLAN_BACKEND_CPU_REGISTERBLOCK_H

#include "Backend/CPU/KernelBuilder.h"
#include "Backend/CPU/Operands.h"

#include <map>

namespace memplan::cpu {

/// A value of each loop. One that is null counts as zero.
using Position = llvm::SmallVector<mlir::Value>;

/// Emits all of a kernel's work for a few points of its parallel loops. Points
/// that need the same value share it.
class RegisterBlock {
public:
  /// Each point has `lanes` lanes along the columns, or sums that many terms at
  /// once.
  RegisterBlock(KernelBuilder &builder, const Kernel &kernel,
                const Operands &operands, llvm::ArrayRef<Position> positions,
                int64_t lanes);

  /// `panel` holds the packed factor, in rows of `pitch` numbers.
  void emit(mlir::Value panel, int64_t pitch);
  /// Fills such a panel, for the columns of the only point.
  void pack(mlir::Value panel, int64_t pitch);

private:
  using Values = KernelBuilder::Values;
  struct Point {
    Position position;
    /// Each slot's element at the start of the sums, or its panels' if packed.
    llvm::SmallVector<llvm::SmallVector<mlir::Value, 1>> addresses;
    /// What members have written to each slot so far.
    llvm::SmallVector<Lanes> written;
  };
  /// The values of one member's body at one point.
  struct Scope {
    Scope(const Nest &member, Point &point) : member(member), point(point) {}

    const Nest &member;
    Point &point;
    llvm::DenseMap<mlir::Value, Lanes> values;
  };

  mlir::Value getStride(const Pointer &pointer, size_t loop);
  mlir::Value getOffset(const Pointer &pointer, const Position &position);
  void locate(Point &point);
  std::optional<unsigned> getLaneLoop() const;
  Lanes read(const Point &point, const NestOperand &operand);
  int64_t countCopies(size_t level) const;
  Lanes readIndex(const Scope &scope, const Subscript &index);
  Lanes readGathered(mlir::memref::LoadOp load, llvm::ArrayRef<Lanes> indices);
  Lanes evaluate(Scope &scope, mlir::Value value);
  Lanes evaluate(Scope &scope, mlir::Operation *op);
  llvm::SmallVector<Lanes> runBody(Scope &scope);
  void runMap(const Nest &member);

  mlir::Value getPanelRow();
  mlir::Value accumulate(Scope &scope, const Combiner &combiner,
                         mlir::Value sum);
  Values addTerm(Values sums);
  Values addPairs(Values sums);
  Values repeatDepth(size_t level, mlir::Value first, mlir::Value end,
                     Values sums, llvm::function_ref<Values(Values)> body);
  Values sumAcrossLanes(Values sums);
  void runReduction();

  KernelBuilder &builder;
  const Kernel &kernel;
  const Operands &operands;
  llvm::SmallVector<Point, 0> points;
  /// Of the values that are being computed, and of a vector of terms.
  int64_t lanes, depthLanes = 1;
  Position term;
  mlir::Value panel;
  int64_t pitch = 0;
  /// What has been computed in the current piece of straight code.
  std::map<llvm::SmallVector<const void *>, Lanes> shared;
};

} // namespace memplan::cpu

#endif // MEMPLAN_BACKEND_CPU_REGISTERBLOCK_H
