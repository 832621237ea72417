//===- ScalarCode.cpp - Kernels for stores outside any loop ---------------===//
//
// Some loads, and the stores that follow them, make one launch of one thread.
// The host's copy of a load stays only if the host needs its value.
//
//===----------------------------------------------------------------------===//

#include "Backend/CUDA/Tile/Loops/LoopNest.h"

#include "Analysis/Memory/Aliases.h"
#include "Backend/CUDA/Tile/Emit/Kernel.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

/// Whether `op` has `Effect`, and no other, on a buffer of device memory.
template <typename Effect>
static bool isScalarAccess(Operation *op) {
  return isa<memref::MemRefDialect, vector::VectorDialect>(op->getDialect()) &&
         llvm::any_of(op->getOperands(), [&](Value operand) {
           auto type = dyn_cast<MemRefType>(operand.getType());
           return type && !type.getMemorySpace() &&
                  hasSingleEffect<Effect>(op, operand);
         });
}

static void launchScalarCode(Program &program, ArrayRef<Operation *> ops) {
  auto isStore = isScalarAccess<MemoryEffects::Write>;
  while (!ops.empty() && !isStore(ops.back()))
    ops = ops.drop_back();
  if (ops.empty())
    return;
  Kernel kernel(program, ops.back(), ops.back()->getLoc(), "scalars", 1);
  kernel.describe("scalars", "one thread");
  IRMapping mapping;
  for (Operation *op : ops)
    if (llvm::none_of(op->getResultTypes(), llvm::IsaPred<BaseMemRefType>))
      kernel.clone(*op, mapping);
  kernel.launch(1);
  for (Operation *op : ops)
    if (isStore(op))
      op->erase();
}

void tile::tileScalarCode(Program &program, Block &block) {
  SmallVector<SmallVector<Operation *>> groups(1);
  bool hasStore = false;
  for (Operation &op : block) {
    bool isLoad = op.getDialect() && isScalarAccess<MemoryEffects::Read>(&op);
    bool isStore = op.getDialect() && isScalarAccess<MemoryEffects::Write>(&op);
    bool belongs = isLoad || isStore ||
                   (leavesMemoryAlone(&op) && op.getNumRegions() == 0);
    if (!belongs || (isLoad && hasStore)) {
      if (!hasStore)
        groups.pop_back();
      groups.emplace_back();
      hasStore = false;
    }
    if (isLoad || isStore || (belongs && !groups.back().empty()))
      groups.back().push_back(&op);
    hasStore |= isStore;
  }
  for (ArrayRef<Operation *> group : groups)
    launchScalarCode(program, group);
}
