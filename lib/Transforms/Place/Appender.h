//===- Appender.h - Places storage above a finished plan --------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_PLACE_APPENDER_H
#define MEMPLAN_TRANSFORMS_PLACE_APPENDER_H

#include "memplan/Dialect/MemPlan.h"
#include "llvm/ADT/SetVector.h"

namespace memplan {

class Appender {
public:
  /// `capacity` is the most that the deployment has for a workspace.
  Appender(mlir::Operation *module, int64_t capacity);

  /// The constants and appended storage that have no offset, in order.
  llvm::ArrayRef<PlaceableOpInterface> getUnplaced() const { return unplaced; }

  /// Places one of those, or reports why not and changes nothing.
  mlir::LogicalResult place(PlaceableOpInterface storage);

private:
  struct Contents {
    llvm::SmallVector<SummaryOp> summaries;
    /// The end of each function's bytes, and under null, the whole module's.
    llvm::DenseMap<mlir::Operation *, int64_t> ends;
    /// A buffer that assignment has yet to place.
    mlir::Operation *unassigned = nullptr;
  };
  using Functions = llvm::SmallSetVector<mlir::Operation *, 2>;

  void record(mlir::Operation *op);
  mlir::Operation *getFunction(SummaryOp summary);
  Functions getUsers(mlir::Operation *storage);
  RangeResult findRange(PlaceableOpInterface storage, PoolOp pool);
  void commit(PlaceableOpInterface storage, PoolOp pool, const Range &range);
  void addMissingSummaries(PoolOp pool, Functions users);

  int64_t capacity;
  mlir::SymbolTableCollection tables;
  llvm::DenseMap<mlir::Operation *, Contents> pools;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<AddressOfOp>> uses;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::Operation *>> maps;
  llvm::SmallVector<PlaceableOpInterface> unplaced;
};

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_PLACE_APPENDER_H
