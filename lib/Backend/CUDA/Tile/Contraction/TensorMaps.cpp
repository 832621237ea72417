//===- TensorMaps.cpp - A main loop that loads by TMA ---------------------===//
//
// One thread asks for whole tiles, which the hardware swizzles, fills with
// zeros past an edge, and counts into the stage's mbarrier. The other threads
// compute no global address at all.
//
//===----------------------------------------------------------------------===//

#include "Backend/CUDA/Tile/Contraction/Pipeline.h"

#include "Analysis/Memory/Alignment.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

/// The bytes of one line of a tile.
static constexpr int64_t kSwizzleSpan = 128;

/// Whether a tile of `factor` is a box of its buffer, with lines of one span.
static bool isBox(const Contraction &contraction, const Tiling &tiling,
                  const Factor &factor) {
  constexpr int64_t kMaxRank = 5;
  const Stage &stage = contraction.stage;
  int64_t bytes = getElementSize(contraction.element);
  if (!factor.copied || factor.width * bytes != kVectorBytes ||
      stage.axes[factor.axis].size() != 1 || stage.axes[kDepth].size() != 1 ||
      TileLayout(contraction, tiling, factor).pitch * bytes != kSwizzleSpan)
    return false;
  const Access &input = *factor.copied;
  MemRefType type = input.getType();
  if (!input.map.isProjectedPermutation(/*allowZeroInResults=*/true) ||
      !input.map.isFunctionOfDim(stage.axes[kDepth][0]) ||
      !type.hasStaticShape() || type.getRank() > kMaxRank ||
      *llvm::max_element(type.getShape()) > INT32_MAX)
    return false;
  unsigned inner = stage.axes[factor.runsAlongDepth ? kDepth : factor.axis][0];
  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  return input.map.getResults().back().isFunctionOfDim(inner) &&
         llvm::all_of(llvm::drop_end(strides), [&](int64_t stride) {
           return stride > 0 &&
                  stride * bytes % TensorMapOp::kBufferAlignment == 0;
         });
}

bool tile::suitsTensorMaps(const Chip &chip, const Contraction &contraction,
                           const Tiling &tiling) {
  return chip.hasTensorMaps() && contraction.usesTensorCores &&
         llvm::all_of(contraction.factors, [&](const Factor &factor) {
           return isBox(contraction, tiling, factor);
         });
}

namespace {

/// Loads one factor's tiles, each as one or more panels of one span across.
class BoxLoader {
public:
  BoxLoader(Kernel &kernel, const Chain &chain, const Contraction &contraction,
            const Tiling &tiling, const Factor &factor, Value array);

  StagedTile getStage(Index stage) const {
    return {array, stage * layout.size};
  }
  int64_t getBytes() const {
    return layout.size * getElementSize(array.getType());
  }

  /// Makes the host's write of the map visible to this thread's loads.
  void acquire() { nvgpu::TmaFenceOp::create(kernel, descriptor); }
  void request(const BlockTile &tile, Index depth, Index stage, Value barriers);

private:
  Kernel &kernel;
  const Stage &stage;
  const Factor &factor;
  TileLayout layout;
  Value array, descriptor;
  MemRefType panelType;
};

} // namespace

static Value reinterpret(Kernel &kernel, Type type, Value value) {
  return UnrealizedConversionCastOp::create(kernel, type, value).getResult(0);
}

BoxLoader::BoxLoader(Kernel &kernel, const Chain &chain,
                     const Contraction &contraction, const Tiling &tiling,
                     const Factor &factor, Value array)
    : kernel(kernel), stage(contraction.stage), factor(factor),
      layout(contraction, tiling, factor), array(array) {
  const Access &input = *factor.copied;
  unsigned outer = stage.axes[factor.runsAlongDepth ? factor.axis : kDepth][0];
  SmallVector<int64_t> box;
  for (AffineExpr subscript : input.map.getResults())
    box.push_back(subscript.isFunctionOfDim(outer) ? layout.lines : 1);
  box.back() = layout.pitch;

  raiseAlignment(input.buffer, TensorMapOp::kBufferAlignment);
  ImplicitLocOpBuilder host(kernel.getLoc(), getPosition(chain));
  Value map = TensorMapOp::create(
      host, MemRefType::get(TensorMapOp::kBytes, host.getI8Type()),
      input.buffer, host.getDenseI64ArrayAttr(box),
      host.getI64IntegerAttr(kSwizzleSpan),
      /*storage=*/FlatSymbolRefAttr());
  kernel.explain(
      map, Memory::Shared,
      llvm::formatv("a block uses each element {0} times; {1} stages, by TMA, "
                    "swizzled for ldmatrix",
                    factor.axis == kRows ? tiling.columns : tiling.rows,
                    tiling.stages));

  panelType = MemRefType::Builder(cast<MemRefType>(array.getType()))
                  .setShape(box)
                  .setLayout({});
  descriptor =
      reinterpret(kernel,
                  kernel.getType<nvgpu::TensorMapDescriptorType>(
                      panelType, nvgpu::TensorMapSwizzleKind::SWIZZLE_128B,
                      nvgpu::TensorMapL2PromoKind::L2PROMO_128B,
                      nvgpu::TensorMapOOBKind::OOB_ZERO,
                      nvgpu::TensorMapInterleaveKind::INTERLEAVE_NONE),
                  map);
}

void BoxLoader::request(const BlockTile &tile, Index depth, Index slot,
                        Value barriers) {
  SmallVector<Index> point = llvm::to_vector(tile.origin);
  point.push_back(depth);
  SmallVector<Index> loops = getLoopIndices(kernel, stage, point);
  // Coordinates go innermost first.
  SmallVector<Index> corner;
  for (AffineExpr subscript : llvm::reverse(factor.copied->map.getResults())) {
    auto loop = dyn_cast<AffineDimExpr>(subscript);
    corner.push_back(loop ? loops[loop.getPosition()] : 0);
  }

  SmallVector<int64_t> strides = panelType.getStridesAndOffset().first;
  MemRefType placed = MemRefType::Builder(panelType).setLayout(
      StridedLayoutAttr::get(kernel.getContext(), kDynamic, strides));
  for (int64_t first = 0; first < layout.size;
       first += panelType.getNumElements()) {
    Value panel = memref::ReinterpretCastOp::create(
        kernel, placed, array, kernel.get(getStage(slot).start + first),
        getAsIndexOpFoldResult(kernel.getContext(), panelType.getShape()),
        getAsIndexOpFoldResult(kernel.getContext(), strides));
    Values coordinates(
        llvm::map_range(corner, [&](Index it) { return kernel.get(it); }));
    nvgpu::TmaAsyncLoadOp::create(kernel, panel, barriers, descriptor,
                                  coordinates, kernel.get(slot),
                                  /*multicastMask=*/Value(),
                                  /*predicate=*/Value());
    corner.front() = corner.front() + layout.pitch;
  }
}

/// Orders a thread's accesses to shared memory before those of the copy engine.
static void fenceAsyncProxy(Kernel &kernel) {
  NVVM::FenceProxyOp::create(
      kernel, NVVM::ProxyKind::async_shared,
      kernel.getAttr<NVVM::SharedSpaceAttr>(NVVM::SharedSpace::shared_cta));
}

static void initializeBarriers(Kernel &kernel, Value barriers, int64_t count) {
  Value arrivals = kernel.get(1);
  for (int64_t slot = 0; slot < count; ++slot)
    nvgpu::MBarrierInitOp::create(kernel, barriers, arrivals, kernel.get(slot),
                                  /*predicate=*/Value());
  fenceAsyncProxy(kernel);
}

/// Waits for the stage's `round`th tile.
static void awaitBarrier(Kernel &kernel, Value barriers, Index slot,
                         Index round) {
  // A hint of how long to sleep between tries, in nanoseconds.
  constexpr int64_t kPatience = 10'000'000;
  Value parity = arith::IndexCastUIOp::create(kernel, kernel.getI1Type(),
                                              kernel.get(round));
  Value patience = kernel.get(kPatience);
  nvgpu::MBarrierTryWaitParityOp::create(kernel, barriers, parity, patience,
                                         kernel.get(slot));
}

Values tile::runTensorMapPipeline(Kernel &kernel, const Chain &chain,
                                  const Contraction &contraction,
                                  const Tiling &tiling, const BlockTile &tile,
                                  Multiplier &multiplier, Value barrierArray) {
  auto run = [&](ValueRange arrays) {
    Value barriers = reinterpret(
        kernel,
        kernel.getType<nvgpu::MBarrierGroupType>(
            cast<MemRefType>(barrierArray.getType()).getMemorySpace(),
            unsigned(tiling.stages)),
        barrierArray);
    SmallVector<BoxLoader, 2> loaders;
    for (auto [factor, array] : llvm::zip(contraction.factors, arrays))
      loaders.emplace_back(kernel, chain, contraction, tiling, factor, array);
    Value isFirst = kernel.isBelow(kernel.getThread(), 1);
    auto request = [&](Index step) {
      kernel.when(kernel.both(isFirst, kernel.isBelow(step, tile.steps)), [&] {
        Index slot = step % tiling.stages;
        Value bytes = kernel.get(loaders[0].getBytes() + loaders[1].getBytes());
        nvgpu::MBarrierArriveExpectTxOp::create(kernel, barriers, bytes,
                                                kernel.get(slot),
                                                /*predicate=*/Value());
        for (BoxLoader &loader : loaders)
          loader.request(tile, (tile.firstStep + step) * tiling.depth, slot,
                         barriers);
      });
    };

    kernel.when(isFirst, [&] {
      initializeBarriers(kernel, barriers, tiling.stages);
      for (BoxLoader &loader : loaders)
        loader.acquire();
    });
    kernel.barrier();
    kernel.repeat(0, tiling.stages, 1, request);
    Values totals = kernel.carry(
        0, tile.steps, 1, multiplier.getZeros(), [&](Index step, Values sums) {
          Index slot = step % tiling.stages;
          awaitBarrier(kernel, barriers, slot, step / tiling.stages);
          multiplier.multiply(loaders[0].getStage(slot),
                              loaders[1].getStage(slot), sums);
          fenceAsyncProxy(kernel);
          kernel.barrier();
          request(step + tiling.stages);
          return sums;
        });
    // The results may have these bytes next.
    kernel.barrier();
    return totals;
  };
  return kernel.withShared(getFactorArrays(contraction, tiling),
                           /*pinned=*/true, run);
}
