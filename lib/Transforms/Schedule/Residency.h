//===- Residency.h - Which buffers stay in the fast pools -------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_SCHEDULE_RESIDENCY_H
#define MEMPLAN_TRANSFORMS_SCHEDULE_RESIDENCY_H

#include "Analysis/Calls.h"
#include "Analysis/Lifetimes.h"
#include "Analysis/Memory/LiveBytes.h"
#include "Dialect/Pools.h"
#include "memplan/Dialect/MemPlan.h"

namespace memplan::schedule {

class Residency {
public:
  /// The shares are as `memplan-fill-pools` has them.
  Residency(mlir::FunctionOpInterface function, const Calls &calls,
            unsigned poolShare, unsigned tileShare);

  /// Moves intervals, and gives what every trip of a loop reads a copy before
  /// that loop.
  void fill();
  /// How many of both.
  unsigned moved = 0;

  /// Whether ops may touch a view where it is.
  bool isInside(mlir::Value view);
  /// The same for one operand, which the target may want in a certain pool.
  bool isInside(mlir::OpOperand &use);
  PoolOp findWantedPool(mlir::OpOperand &use) const { return wanted.find(use); }
  /// The compute pool with the most bytes left at one of the function's own
  /// ops.
  std::pair<PoolOp, int64_t> findRoom(mlir::Operation *op) const;
  int64_t getRoom(mlir::Operation *op, PoolOp pool) const;

private:
  struct Bank {
    PoolOp pool;
    int64_t budget;
    LiveBytes used;
  };
  /// Intervals that lie over each other, or else a copy of `copied` for `loop`.
  struct Tenant {
    llvm::SmallVector<IntervalOp, 1> intervals;
    mlir::Value copied;
    mlir::Operation *loop = nullptr;
    Lifetime life;
    int64_t bytes = 0;
    /// The bytes that ops access in it, in one call.
    double use = 0;
    /// Whether an op wants it in the bank that keeps room for tiles.
    bool wantsStaging = false;
    /// Those ops, each with its share of the bytes for which it needs tiles.
    llvm::SmallVector<std::pair<mlir::Operation *, int64_t>> users;
  };

  PoolOp getPoolOf(mlir::Value view);
  void findTenants();
  void addUse(mlir::Operation *op, mlir::OpOperand &use);
  void occupy(Bank &bank, const Tenant &tenant, int sign);
  void release(const Tenant &tenant, int sign);
  bool mayMove(const Tenant &tenant, PoolOp pool);
  void move(Tenant &tenant, PoolOp pool);

  mlir::FunctionOpInterface function;
  Lifetimes lifetimes;
  OperandPools wanted;
  mlir::SymbolTableCollection symbols;
  llvm::DenseMap<mlir::Attribute, PoolOp> usualPools;
  /// Cheapest first.
  llvm::SmallVector<Bank, 2> banks;
  /// The one that keeps room for tiles, and how much at most.
  Bank *staging = nullptr;
  int64_t tileBytes = 0;
  llvm::MapVector<std::pair<mlir::Value, mlir::Operation *>, Tenant> tenants;
  /// For each op, the bytes of its operands that are outside.
  llvm::DenseMap<mlir::Operation *, int64_t> outside;
};

} // namespace memplan::schedule

#endif // MEMPLAN_TRANSFORMS_SCHEDULE_RESIDENCY_H
