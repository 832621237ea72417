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
  return chip.hasTensorMaps() && contraction.isHalf() &&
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
                    "swizzled for {2}",
                    factor.axis == kRows ? tiling.columns : tiling.rows,
                    tiling.stages,
                    tiling.usesWarpgroups ? "wgmma" : "ldmatrix"));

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

namespace {
/// The stages of both factors, and their mbarriers. Tiles are numbered in the
/// order that the block loads them.
class Ring {
public:
  Ring(Kernel &kernel, const Chain &chain, const Contraction &contraction,
       const Tiling &tiling, ValueRange arrays, Value barrierArray);

  std::pair<StagedTile, StagedTile> getTiles(Index number) const {
    Index slot = number % stages;
    return {loaders[0].getStage(slot), loaders[1].getStage(slot)};
  }
  void request(const BlockTile &tile, Index step, Index number);
  void awaitFull(Index number) { await(number % stages, number / stages); }
  /// A new mbarrier counts as having ended a phase of odd parity.
  void awaitFree(Index number) {
    await(number % stages + stages, number / stages + 1);
  }
  /// Each warp that multiplies must do this once for each tile.
  void release(Index number, Value condition = {});

private:
  void await(Index barrier, Index round);

  Kernel &kernel;
  int64_t stages, depth;
  Value barriers;
  SmallVector<BoxLoader, 2> loaders;
};
} // namespace

Ring::Ring(Kernel &kernel, const Chain &chain, const Contraction &contraction,
           const Tiling &tiling, ValueRange arrays, Value barrierArray)
    : kernel(kernel), stages(tiling.stages), depth(tiling.depth) {
  auto type = cast<MemRefType>(barrierArray.getType());
  barriers =
      reinterpret(kernel,
                  kernel.getType<nvgpu::MBarrierGroupType>(
                      type.getMemorySpace(), unsigned(type.getNumElements())),
                  barrierArray);
  for (auto [factor, array] : llvm::zip(contraction.factors, arrays))
    loaders.emplace_back(kernel, chain, contraction, tiling, factor, array);
  kernel.when(kernel.isBelow(kernel.getThread(), 1), [&] {
    for (int64_t index = 0; index < type.getNumElements(); ++index) {
      Value arrivals =
          kernel.get(index < stages ? 1 : tiling.getThreads() / kWarpThreads);
      nvgpu::MBarrierInitOp::create(kernel, barriers, arrivals,
                                    kernel.get(index), /*predicate=*/Value());
    }
    kernel.fenceAsyncProxy();
  });
  kernel.barrier();
}

void Ring::request(const BlockTile &tile, Index step, Index number) {
  Index slot = number % stages;
  Value bytes = kernel.get(loaders[0].getBytes() + loaders[1].getBytes());
  nvgpu::MBarrierArriveExpectTxOp::create(
      kernel, barriers, bytes, kernel.get(slot), /*predicate=*/Value());
  for (BoxLoader &loader : loaders)
    loader.request(tile, (tile.firstStep + step) * depth, slot, barriers);
}

void Ring::await(Index barrier, Index round) {
  // A hint of how long to sleep between tries, in nanoseconds.
  constexpr int64_t kPatience = 10'000'000;
  Value parity = arith::IndexCastUIOp::create(kernel, kernel.getI1Type(),
                                              kernel.get(round % 2));
  Value patience = kernel.get(kPatience);
  nvgpu::MBarrierTryWaitParityOp::create(kernel, barriers, parity, patience,
                                         kernel.get(barrier));
}

void Ring::release(Index number, Value condition) {
  Value isLeader = kernel.isBelow(kernel.getThread() % kWarpThreads, 1);
  kernel.when(kernel.both(isLeader, condition), [&] {
    nvgpu::MBarrierArriveOp::create(kernel, barriers,
                                    kernel.get(number % stages + stages));
  });
}

Values tile::runTensorMapPipeline(Kernel &kernel, const Chain &chain,
                                  const Contraction &contraction,
                                  const Tiling &tiling, const BlockTile &tile,
                                  Multiplier &multiplier, Value barrierArray) {
  auto run = [&](ValueRange arrays) {
    Ring ring(kernel, chain, contraction, tiling, arrays, barrierArray);
    Value isFirst = kernel.isBelow(kernel.getThread(), 1);
    auto request = [&](Index step) {
      kernel.when(kernel.both(isFirst, kernel.isBelow(step, tile.steps)),
                  [&] { ring.request(tile, step, step); });
    };
    kernel.repeat(0, tiling.stages, 1, request);
    Values totals = kernel.carry(0, tile.steps, 1, multiplier.getZeros(),
                                 [&](Index step, Values sums) {
                                   ring.awaitFull(step);
                                   auto [left, right] = ring.getTiles(step);
                                   multiplier.multiply(left, right, sums);
                                   kernel.fenceAsyncProxy();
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

void tile::runSpecializedPipeline(
    Kernel &kernel, const Chain &chain, const Contraction &contraction,
    const Tiling &tiling, const BlockTile &tile, Index count, Index blocks,
    function_ref<void(Index)> locate,
    function_ref<void(const Multiplier &, const Values &)> deliver) {
  // Three warpgroups start with 168 registers each, and 128 sums need more.
  constexpr int kProducerRegisters = 40, kConsumerRegisters = 232;
  bool movesRegisters = tiling.warpRows * tiling.columns >= 128 * kWarpThreads;
  auto setRegisters = [&](int registers, NVVM::SetMaxRegisterAction action) {
    if (movesRegisters)
      NVVM::SetMaxRegisterOp::create(kernel, registers, action);
  };
  // Only the remainder is carried, so that the number stays small.
  int64_t period = 2 * tiling.stages;
  auto forEachTile = [&](function_ref<void(Index)> body) {
    kernel.carry(kernel.getBlock(), count, blocks, {kernel.get(0)},
                 [&](Index index, const Values &loaded) {
                   locate(index);
                   Index first = kernel.wrap(loaded[0]) % period;
                   body(first);
                   return Values{kernel.get((first + tile.steps) % period)};
                 });
  };
  auto produce = [&](Ring &ring) {
    setRegisters(kProducerRegisters, NVVM::SetMaxRegisterAction::decrease);
    kernel.when(kernel.isBelow(kernel.getThread(), tiling.getThreads() + 1),
                [&] {
                  forEachTile([&](Index first) {
                    kernel.repeat(0, tile.steps, 1, [&](Index step) {
                      ring.awaitFree(first + step);
                      ring.request(tile, step, first + step);
                    });
                  });
                });
  };
  auto consume = [&](Ring &ring) {
    setRegisters(kConsumerRegisters, NVVM::SetMaxRegisterAction::increase);
    WarpgroupMultiplier multiplier(kernel, contraction, tiling);
    forEachTile([&](Index first) {
      Values totals = kernel.carry(
          0, tile.steps, 1, multiplier.getZeros(),
          [&](Index step, Values sums) {
            ring.awaitFull(first + step);
            auto [left, right] = ring.getTiles(first + step);
            multiplier.start(left, right, sums);
            ring.release(first + step + (period - 1), kernel.isBelow(0, step));
            return sums;
          });
      multiplier.finish(totals);
      ring.release(first + tile.steps + (period - 1));
      deliver(multiplier, totals);
    });
  };

  SmallVector<SharedArray> arrays = getFactorArrays(contraction, tiling);
  arrays.push_back(getBarrierArray(contraction, tiling));
  kernel.withShared(arrays, /*pinned=*/true, [&](ValueRange shared) {
    Ring ring(kernel, chain, contraction, tiling, shared.drop_back(),
              shared.back());
    kernel.when(
        kernel.isBelow(kernel.getThread(), tiling.getThreads()),
        [&] { consume(ring); }, [&] { produce(ring); });
    return Values();
  });
}
