//===- Pipeline.cpp - A contraction's main loop ---------------------------===//
//
// With S stages, trip i of the loop waits for tile i, starts tile i + S - 1
// into the stage that tile i - 1 has left, and multiplies tile i. One barrier
// serves both to publish a tile and to retire the last.
//
// Rows and columns past an edge are read from the edge, and their results are
// dropped. Depth past the edge is zero.
//
//===----------------------------------------------------------------------===//

#include "Backend/CUDA/Tile/Contraction/Pipeline.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

TileLoader::TileLoader(Kernel &kernel, const Chain &chain,
                       const Contraction &contraction, const Tiling &tiling,
                       const BlockTile &tile, const Factor &factor, Value array)
    : kernel(kernel), chain(chain), contraction(contraction), tiling(tiling),
      tile(tile), factor(factor), layout(contraction, tiling, factor),
      array(array) {
  int64_t inner = tiling.getExtent(factor), outer = tiling.depth;
  if (factor.runsAlongDepth)
    std::swap(inner, outer);
  // Eight threads read a sector of a factor that is turned as it is stored.
  bool isTurned = factor.runsAlongDepth && !layout.isDepthInner;
  int64_t across =
      std::min((layout.isSwizzled ? layout.pitch : inner) / factor.width,
               isTurned ? 8 : kWarpThreads);
  int64_t down = tiling.getThreads() / across;
  Index column = kernel.getThread() % across * factor.width;
  Index line = kernel.getThread() / across;
  if (down > outer)
    isBusy = kernel.isBelow(line, outer);
  for (int64_t first = 0; first < outer; first += down)
    for (int64_t offset = 0; offset < inner; offset += across * factor.width)
      pieces.push_back(factor.runsAlongDepth
                           ? Piece{line + first, column + offset}
                           : Piece{column + offset, line + first});
}

Values TileLoader::fetchPiece(Piece piece, Index step, Index stage) {
  unsigned along = factor.runsAlongDepth ? kDepth : factor.axis;
  Strip strip = {{tile.origin[kBatch], 0, 0, 0}, along, factor.width};
  auto locate = [&](unsigned axis, Index index, int64_t size) {
    strip.point[axis] = kernel.clamp(index, tile.extents[axis], size,
                                     axis == along ? factor.width : 1);
  };
  Index depth = (tile.firstStep + step) * tiling.depth + piece.depth;
  locate(factor.axis, tile.origin[factor.axis] + piece.own,
         tiling.getExtent(factor));
  locate(kDepth, depth, tiling.depth);
  Value isInside = kernel.isInside(depth, tile.extents[kDepth], tiling.depth);

  if (factor.isCopiedAsync()) {
    Index from =
        getOffset(kernel, contraction.stage, *factor.copied, strip.point);
    kernel.copyAsync(
        array, getStage(stage).start + layout.getOffset(piece.own, piece.depth),
        kernel.flatten(factor.copied->buffer, factor.width), from, factor.width,
        isInside);
    return {};
  }
  Value zero = kernel.getConstant(kernel.getZeroAttr(contraction.element));
  Lanes lanes = Evaluator(kernel, chain, strip)
                    .evaluate(contraction.stage, factor.value)
                    .front();
  return Values(llvm::map_range(lanes, [&](Value lane) {
    return kernel.select(isInside, convert(kernel, lane, contraction.element),
                         zero);
  }));
}

Values TileLoader::fetch(Index step, Index stage, Value condition) {
  Values idle;
  if (!factor.isCopiedAsync())
    idle.assign(pieces.size() * factor.width,
                kernel.getConstant(kernel.getZeroAttr(contraction.element)));
  return kernel.choose(
      kernel.both(condition, isBusy),
      [&] {
        Values held;
        for (Piece piece : pieces)
          held.append(fetchPiece(piece, step, stage));
        return held;
      },
      idle);
}

void TileLoader::deposit(const Values &held, Index stage, Value condition) {
  if (held.empty())
    return;
  kernel.when(kernel.both(condition, isBusy), [&] {
    for (auto [index, piece] : llvm::enumerate(pieces))
      kernel.store(
          Lanes(ArrayRef(held).slice(index * factor.width, factor.width)),
          array,
          getStage(stage).start + layout.getOffset(piece.own, piece.depth));
  });
}

static void explainFactor(Kernel &kernel, const Contraction &contraction,
                          const Tiling &tiling, const Factor &factor) {
  StringRef banks = tiling.usesWarpgroups         ? "swizzled for wgmma"
                    : contraction.isHalf()        ? "swizzled for ldmatrix"
                    : contraction.usesTensorCores ? "padded"
                    : factor.runsAlongDepth       ? "turned and padded"
                                                  : "as it lies";
  kernel.explain(
      factor.source->buffer, Memory::Shared,
      llvm::formatv(
          "a block uses each element {0} times; {1} stages, {2}, {3}",
          factor.axis == kRows ? tiling.columns : tiling.rows, tiling.stages,
          factor.isCopiedAsync() ? "by cp.async" : "through registers", banks));
}

Values tile::runPipeline(Kernel &kernel, const Chain &chain,
                         const Contraction &contraction, const Tiling &tiling,
                         const BlockTile &tile, Multiplier &multiplier) {
  auto run = [&](ValueRange arrays) {
    SmallVector<TileLoader, 0> loaders;
    for (auto [factor, array] : llvm::zip(contraction.factors, arrays)) {
      explainFactor(kernel, contraction, tiling, factor);
      loaders.emplace_back(kernel, chain, contraction, tiling, tile, factor,
                           array);
    }
    // Loads tile `step`, if there is one, with `meanwhile` to hide the wait.
    auto load = [&](Index step, function_ref<void()> meanwhile) {
      Index stage = step % tiling.stages;
      Value exists = kernel.isBelow(step, tile.steps);
      SmallVector<Values, 2> held;
      for (TileLoader &loader : loaders)
        held.push_back(loader.fetch(step, stage, exists));
      kernel.commitCopies();
      meanwhile();
      for (auto [loader, values] : llvm::zip(loaders, held))
        loader.deposit(values, stage, exists);
    };

    kernel.repeat(0, tiling.stages - 1, 1,
                  [&](Index step) { load(step, [] {}); });
    Values totals = kernel.carry(
        0, tile.steps, 1, multiplier.getZeros(), [&](Index step, Values sums) {
          kernel.awaitCopies(tiling.stages - 2);
          if (tiling.usesWarpgroups)
            kernel.fenceAsyncProxy();
          kernel.barrier();
          load(step + (tiling.stages - 1), [&] {
            Index stage = step % tiling.stages;
            multiplier.multiply(loaders[0].getStage(stage),
                                loaders[1].getStage(stage), sums);
          });
          return sums;
        });
    // The results may have these bytes next.
    kernel.finishCopies();
    kernel.barrier();
    return totals;
  };
  return kernel.withShared(getFactorArrays(contraction, tiling),
                           /*pinned=*/true, run);
}

void tile::deliverFromRegisters(
    Kernel &kernel, const Chain &chain, const Multiplier &multiplier,
    const Tiling &tiling, const BlockTile &tile, const Values &sums,
    function_ref<SmallVector<Index, 4>(Index, Index)> getPoint,
    function_ref<void(Evaluator &, const Strip &, size_t, Lanes)> take) {
  // More would need too many registers for their loads.
  constexpr size_t kStripsTogether = 8;
  int64_t width = chain.getAnchor().getEvenWidth(
      kColumns, std::min(chain.getWidth(kColumns, /*withInputs=*/false),
                         multiplier.width));
  const Value *sum = sums.begin();
  for (auto [line, ownRow] : llvm::enumerate(multiplier.rows)) {
    Index row = tile.origin[kRows] + ownRow;
    kernel.when(kernel.isInside(row, tile.extents[kRows], tiling.rows), [&] {
      SmallVector<GuardedStrip> strips;
      Values lanes;
      for (Index first : multiplier.columns) {
        lanes.append(kernel.unpack(*sum++));
        for (int64_t lane = 0; lane < multiplier.width; lane += width) {
          Index column = tile.origin[kColumns] + first + lane;
          strips.push_back({{getPoint(row, column), kColumns, width},
                            kernel.isInside(column, tile.extents[kColumns],
                                            tiling.columns)});
        }
      }
      for (size_t first = 0; first < strips.size(); first += kStripsTogether)
        computeStrips(
            kernel, chain,
            ArrayRef(strips).drop_front(first).take_front(kStripsTogether),
            [&](size_t index, Evaluator &evaluator) {
              take(
                  evaluator, strips[first + index].strip, line,
                  Lanes(ArrayRef(lanes).slice((first + index) * width, width)));
            });
    });
  }
}
