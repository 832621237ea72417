//===- Stage.cpp - From layers to commands --------------------------------===//

#include "NPU.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace npu;

/// The memory space of the scratchpad in npu.json.
static constexpr int64_t kScratchpadSpace = 1;
static constexpr unsigned kDescriptorBits = 24;

/// A DMA descriptor is narrower than DRAM. MemPlan places the buffer low enough
/// for it, or says that it cannot. The host supplies arguments' addresses.
static void requireDescriptor(OpBuilder &builder, Location loc, Value buffer) {
  auto format = builder.getAttr<memplan::AddressFormatAttr>(
      memplan::AddressFormat::ofWidth(kDescriptorBits));
  if (!isa<BlockArgument>(buffer))
    memplan::DescriptorOp::create(builder, loc, builder.getI64Type(), buffer,
                                  format);
}

static Value createTile(OpBuilder &builder, LayerOp layer, StringRef label) {
  auto type = MemRefType::get(
      {layer.getRows(), layer.getInput().getType().getDimSize(1)},
      builder.getF32Type(), AffineMap(),
      builder.getI64IntegerAttr(kScratchpadSpace));
  auto pool = FlatSymbolRefAttr::get(builder.getContext(), "scratchpad");
  auto tile = memplan::LocalOp::create(builder, layer.getLoc(), type, pool);
  tile.setLabel(label);
  return tile;
}

static void stage(LayerOp layer) {
  OpBuilder builder(layer);
  Location loc = layer.getLoc();
  requireDescriptor(builder, loc, layer.getInput());
  requireDescriptor(builder, loc, layer.getOutput());

  // The tiles cannot outlive the scope, so every layer has the whole
  // scratchpad.
  auto scope = memplan::ScopeOp::create(builder, loc);
  builder.setInsertionPointToStart(&scope.getBodyRegion().front());
  Value inputTile = createTile(builder, layer, "input tile");
  Value outputTile = createTile(builder, layer, "output tile");
  CommandOp::create(builder, loc, layer.getFunction(), layer.getInput(),
                    layer.getOutput(), inputTile, outputTile);
  layer.erase();
}

namespace {
struct StagePass : PassWrapper<StagePass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StagePass)

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<memplan::MemPlanDialect>();
  }
  void runOnOperation() override { getOperation().walk(stage); }
};
} // namespace

std::unique_ptr<Pass> npu::createStagePass() {
  return std::make_unique<StagePass>();
}
