//===- Scaling.cpp - Let an entry's workspace follow its shapes -----------===//

#include "Transforms/Import/Scaling.h"

#include "Analysis/Sizes.h"
#include "Dialect/Pools.h"
#include "Dialect/ScaledArena.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;

/// Whether no address in the workspace matters to anything but its buffer.
static bool canMoveBuffers(ModuleOp module) {
  PoolOp workspace = findPool(module);
  for (auto pool : module.getOps<PoolOp>())
    if (pool != workspace && !pool.getHost() &&
        !isSharedSpace(pool.getSpaceAttr()) &&
        !isConstantSpace(pool.getSpaceAttr()))
      return false;
  return workspace && workspace.isWorkspace() &&
         workspace.getRules().base == 0 &&
         !module
              .walk([&](Operation *op) {
                auto placed = dyn_cast<PlaceableOpInterface>(op);
                bool pins = isa<SummaryOp, DescriptorOp, TensorMapOp,
                                ConstantOp, AppendedOp>(op) ||
                            (placed && placed.getPoolAttr().getValue() ==
                                           workspace.getSymName());
                return pins ? WalkResult::interrupt() : WalkResult::advance();
              })
              .wasInterrupted();
}

ScalingAttr memplan::chooseScaling(FunctionOpInterface entry,
                                   int64_t typicalSize, int64_t capacity) {
  auto dims = getDynamicDims(entry);
  auto module = dyn_cast<ModuleOp>(entry->getParentOp());
  if (dims.empty() || !module || !canMoveBuffers(module))
    return {};
  SmallVector<int64_t> sizes;
  bool isOpen = false, hasImages = false;
  entry.walk([&](memref::AllocOp alloc) {
    hasImages |=
        alloc.getType().getRank() > 3 && alloc.getType().isDynamicDim(0);
  });
  for (auto [argument, dim] : dims) {
    // A batch of images is often of one, and a sequence is often long.
    bool isBatch =
        dim == 0 &&
        (hasImages ||
         cast<MemRefType>(argument.getType()).getNumDynamicDims() > 1);
    std::optional<int64_t> bound = getDeclaredBound(argument, dim);
    isOpen |= !bound;
    sizes.push_back(bound.value_or(isBatch ? 1 : typicalSize));
  }
  MLIRContext *context = entry.getContext();
  return ScalingAttr::get(context, DenseI64ArrayAttr::get(context, sizes),
                          isOpen, isOpen ? capacity : kMaxBytes);
}
