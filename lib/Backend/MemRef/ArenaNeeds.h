//===- ArenaNeeds.h - The arenas that each function needs -------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_MEMREF_ARENANEEDS_H
#define MEMPLAN_BACKEND_MEMREF_ARENANEEDS_H

#include "Analysis/Calls.h"
#include "memplan/Dialect/MemPlan.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace memplan {

struct ArenaNeed {
  int64_t bytes = 0;
  int64_t alignment = 1;
  /// The constants and appended storage that are used in it.
  llvm::SmallSetVector<mlir::Operation *, 2> storage;

  void add(const ArenaNeed &other);
};

using ArenaNeedsByPool = llvm::MapVector<PoolOp, ArenaNeed>;

/// Reads what placed IR needs from its ops, so that IR with no summaries can be
/// lowered too.
class ArenaNeeds {
public:
  ArenaNeeds(mlir::Operation *module, const Calls &calls);

  /// What an arena's owner needs, its callees' needs included. Pools that hold
  /// only storage are left out.
  const ArenaNeedsByPool &get(mlir::Operation *owner) { return owners[owner]; }

  /// The pools that hold only constants and appended storage.
  const ArenaNeedsByPool &getStoragePools() const { return storagePools; }

private:
  void addUse(mlir::Operation *op);

  mlir::SymbolTableCollection tables;
  llvm::DenseMap<mlir::Operation *, ArenaNeedsByPool> owners;
  ArenaNeedsByPool storagePools;
};

} // namespace memplan

#endif // MEMPLAN_BACKEND_MEMREF_ARENANEEDS_H
