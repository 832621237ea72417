//===- Append.cpp - Places the storage that code generation adds ----------===//

#include "memplan/Passes/Pool.h"

#include "Dialect/Kernels.h"
#include "Dialect/Pools.h"
#include "Transforms/Place/Appender.h"

namespace memplan {
#define GEN_PASS_DEF_APPENDPASS
#include "memplan/Passes/Pool.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;

static LogicalResult addTensorMapStorage(ModuleOp module) {
  SymbolTable symbols(module);
  OpBuilder builder(module);
  WalkResult result = module.walk([&](TensorMapOp map) -> WalkResult {
    if (map.getStorageAttr() ||
        (!map.use_empty() && llvm::all_of(map->getUses(), passesMapByValue)))
      return success();
    PoolOp workspace = findPool(module);
    if (!workspace)
      return emitError(map.getLoc())
             << "a tensor map needs a workspace pool to lie in; run "
                "memplan-declare-pools first";
    auto storage = AppendedOp::create(
        builder, map.getLoc(), "tensor_map", workspace.getSymName(),
        MemRefType::get({TensorMapOp::kBytes}, builder.getI8Type()), nullptr,
        builder.getI64IntegerAttr(TensorMapOp::kBytes), nullptr);
    storage->remove();
    map.setStorage(symbols.insert(storage).getValue());
    return success();
  });
  return failure(result.wasInterrupted());
}

namespace {
struct Append : memplan::impl::AppendPassBase<Append> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(addTensorMapStorage(getOperation())))
      return signalPassFailure();
    Appender appender(getOperation(), capacity);
    if (appender.getUnplaced().empty())
      return markAllAnalysesPreserved();
    numAppended += appender.getUnplaced().size();
    for (PlaceableOpInterface storage : appender.getUnplaced())
      if (failed(appender.place(storage)))
        signalPassFailure();
  }
};
} // namespace
