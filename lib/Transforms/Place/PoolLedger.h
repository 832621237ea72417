//===- PoolLedger.h - Summaries that assignment reads and writes -*- C++
//-*-===//

#ifndef MEMPLAN_TRANSFORMS_PLACE_POOLLEDGER_H
#define MEMPLAN_TRANSFORMS_PLACE_POOLLEDGER_H

#include "Analysis/Calls.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/MapVector.h"

namespace memplan {

/// What `memplan.summary` says of an assignment.
struct PoolFigures {
  int64_t reserved = 0, peak = 0, liveBound = 0, alignment = 1;
  bool optimal = false;
};

/// Knows, for each pool and each owner (a function or a module), the bytes that
/// earlier stages took, and the figures of what has been placed since.
class PoolLedger {
public:
  using FiguresByPool = llvm::MapVector<PoolOp, PoolFigures>;

  PoolLedger(mlir::ModuleOp module, const Calls &calls);

  PoolOp getPool(PlaceableOpInterface op);
  /// Whether any function has a buffer in the pool.
  bool hasBuffers(PoolOp pool) const { return used.contains(pool); }

  /// The lowest offset that the owner's unplaced buffers may have.
  int64_t getFloor(mlir::Operation *owner, PoolOp pool) const;

  /// Writes the owner's summary, over an earlier one.
  void record(mlir::Operation *owner, PoolOp pool, const PoolFigures &figures);
  const FiguresByPool &getFigures(mlir::Operation *function) {
    return recorded[function];
  }

  mlir::SymbolTableCollection &getTables() { return tables; }

private:
  using Key = std::pair<mlir::Operation *, PoolOp>;

  /// What an owner has in a pool before assignment.
  struct Holding {
    SummaryOp summary;
    /// The end of its highest placed buffer.
    std::optional<int64_t> end;
    bool hasUnplaced = false;
  };

  void survey(mlir::ModuleOp module);
  void raiseFloor(mlir::Operation *owner, PoolOp pool, int64_t floor);

  mlir::SymbolTableCollection tables;
  llvm::MapVector<Key, Holding> holdings;
  llvm::DenseSet<PoolOp> used;
  llvm::DenseMap<mlir::Operation *, llvm::MapVector<PoolOp, int64_t>> floors;
  llvm::DenseMap<mlir::Operation *, FiguresByPool> recorded;
};

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_PLACE_POOLLEDGER_H
