//===- Pools.h - Finding pools and their summaries --------------*- C++ -*-===//

#ifndef MEMPLAN_DIALECT_POOLS_H
#define MEMPLAN_DIALECT_POOLS_H

#include "memplan/Dialect/MemPlan.h"

namespace memplan {

/// The memory spaces of a GPU that have finite pools, as NVVM numbers them.
inline constexpr int64_t kSharedSpace = 3, kConstantSpace = 4;

/// The values of `memplan.allocator`: the op that must allocate a pool's arena,
/// where `memref.alloc` would give the wrong memory.
inline constexpr llvm::StringLiteral kDeviceAllocator = "gpu.alloc",
                                     kHostSharedAllocator =
                                         "gpu.alloc host_shared";

/// Whether `space` is `#gpu.address_space<workgroup>` or 3.
bool isSharedSpace(mlir::Attribute space);
bool isConstantSpace(mlir::Attribute space);

/// Finds a symbol in the tables around `from`, innermost first. Without
/// `tables` this takes time linear in the size of each.
mlir::Operation *lookupOutward(mlir::Operation *from,
                               mlir::FlatSymbolRefAttr name,
                               mlir::SymbolTableCollection *tables = nullptr);

/// `name`, with a number added if a symbol in `table` or in a table inside it
/// has that name, so that looking outward from anywhere finds the new symbol.
std::string getUnusedName(mlir::Operation *table, llvm::StringRef name);

/// The pool that an op names. The op's verifier ensures that there is one.
PoolOp getPool(PlaceableOpInterface op,
               mlir::SymbolTableCollection *tables = nullptr);

/// The pool that allocations of `space` go to by default, in `from` if it is a
/// module, or else around it. Null if there is none.
PoolOp findPool(mlir::Operation *from, mlir::Attribute space = {});

/// The pools that the target wants certain operands in.
class OperandPools {
public:
  explicit OperandPools(mlir::ModuleOp module);

  /// Null, if any pool will do.
  PoolOp find(mlir::OpOperand &use) const {
    return pools.lookup(
        {use.getOwner()->getName().getIdentifier(), use.getOperandNumber()});
  }

private:
  llvm::DenseMap<std::pair<mlir::StringAttr, int64_t>, PoolOp> pools;
};

} // namespace memplan

#endif // MEMPLAN_DIALECT_POOLS_H
