//===- Emit.cpp - The kernels of a contraction ----------------------------===//
//
// A block multiplies its tiles, and then passes the sums through shared memory,
// in the bytes that the tiles had, so that the rest of the chain runs on
// coalesced strips whatever layout the sums had in registers.
//
// Where warps are specialized, the next tile has those bytes already, and the
// chain runs on the sums where they lie.
//
// A thin contraction is split along its depth. The blocks then leave their sums
// in the workspace, and a second kernel adds them in a fixed order.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Memory/Alignment.h"
#include "Backend/CUDA/Tile/Contraction/Pipeline.h"
#include "Backend/CUDA/Tile/Kernels/Team.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

/// Blocks that run together cover this many rows of tiles, and not one long
/// row, so that they find more of each other's reads in L2.
static constexpr int64_t kRowsOfTilesTogether = 8;
/// The strips whose loads a thread has in flight after the main loop.
static constexpr int64_t kStripsTogether = 4;

namespace {

class ContractionEmitter {
public:
  ContractionEmitter(const Job &job, const Contraction &contraction,
                     const Tiling &tiling, StringRef name);

  void emitProducts();
  void emitSumOfSplits();

private:
  Index locateTile(Kernel &kernel, Index number);
  void take(Kernel &kernel, Evaluator &evaluator, const Strip &strip,
            const Lanes &sums);
  void emitSpecialized(Kernel &kernel);
  void deliver(Kernel &kernel, Value results, const ResultLayout &layout,
               int64_t firstRow);
  void drain(Kernel &kernel, Multiplier &multiplier, const Values &sums);
  Index getScratchOffset(Index ofSplit, ArrayRef<Index> point) const;

  const Job &job;
  const Chain &chain;
  const Contraction &contraction;
  const Tiling &tiling;
  StringRef name;
  /// Of the strips that the chain runs on.
  int64_t width;
  BlockTile tile;
  Index split;
  Value scratch;
};

} // namespace

ContractionEmitter::ContractionEmitter(const Job &job,
                                       const Contraction &contraction,
                                       const Tiling &tiling, StringRef name)
    : job(job), chain(job.chain), contraction(contraction), tiling(tiling),
      name(name) {
  const Stage &stage = contraction.stage;
  Type type = contraction.combiner.type;
  width = stage.getEvenWidth(
      kColumns, std::min(chain.getWidth(kColumns, /*withInputs=*/false),
                         kVectorBytes / getElementSize(type)));
  if (tiling.splits > 1)
    scratch = job.program.createScratch(
        getPosition(chain), "partial sums", type,
        tiling.splits * stage.getExtent(stage.parallelLoops));
}

/// Sets `tile` and `split`, and gives the number of tiles.
Index ContractionEmitter::locateTile(Kernel &kernel, Index number) {
  tile.extents.clear();
  for (const Axis &axis : contraction.stage.axes)
    tile.extents.push_back(getExtent(kernel, contraction.stage, axis));
  Index rows = tile.extents[kRows].ceilDiv(tiling.rows);
  int64_t together =
      std::gcd(rows.getIfConstant().value_or(1), kRowsOfTilesTogether);
  Index grid[] = {tiling.splits, tile.extents[kBatch], rows / together,
                  tile.extents[kColumns].ceilDiv(tiling.columns), together};
  SmallVector<Index> block = delinearize(number, grid);
  split = block[0];
  tile.origin = {block[1], (block[2] * together + block[4]) * tiling.rows,
                 block[3] * tiling.columns};

  Index steps = tile.extents[kDepth].ceilDiv(tiling.depth);
  tile.firstStep = split * steps / tiling.splits;
  tile.steps = steps / tiling.splits;
  if ((steps % tiling.splits).getIfConstant() != 0)
    tile.steps = (split + 1) * steps / tiling.splits - tile.firstStep;
  return llvm::product_of(grid, Index(1));
}

Index ContractionEmitter::getScratchOffset(Index ofSplit,
                                           ArrayRef<Index> point) const {
  for (unsigned axis : {kBatch, kRows, kColumns})
    ofSplit = ofSplit * tile.extents[axis] + point[axis];
  return ofSplit;
}

void ContractionEmitter::take(Kernel &kernel, Evaluator &evaluator,
                              const Strip &strip, const Lanes &sums) {
  if (!scratch)
    return evaluator.finish(contraction.combiner, sums);
  kernel.store(sums, kernel.flatten(scratch, strip.width),
               getScratchOffset(split, strip.point));
}

/// Takes the rows that `results` holds through the rest of the chain.
void ContractionEmitter::deliver(Kernel &kernel, Value results,
                                 const ResultLayout &layout, int64_t firstRow) {
  int64_t threads = tiling.getThreads(), perRow = tiling.columns / width;
  int64_t count = layout.bands * tiling.getBandSetRows() * perRow;
  int64_t stride = std::min(count, threads * kStripsTogether);
  kernel.repeat(0, count, stride, [&](Index first) {
    SmallVector<GuardedStrip> work;
    SmallVector<Index> places;
    for (int64_t offset = 0; offset < stride; offset += threads) {
      Index strip = first + kernel.getThread() + offset;
      Index row = strip / perRow, column = strip % perRow * width;
      places.push_back(row * layout.pitch +
                       (layout.swapsPairs && width == 1 ? column ^ 1 : column));
      row = tile.origin[kRows] + row + firstRow;
      column = tile.origin[kColumns] + column;
      Value hasRow = kernel.isInside(row, tile.extents[kRows], tiling.rows);
      work.push_back(
          {{{tile.origin[kBatch], row, column, 0}, kColumns, width},
           kernel.both(hasRow, kernel.isInside(column, tile.extents[kColumns],
                                               tiling.columns))});
    }
    computeStrips(kernel, chain, work, [&](size_t index, Evaluator &evaluator) {
      Lanes sums = kernel.load(results, places[index], width);
      for (int64_t lane = 1; layout.swapsPairs && lane < width; lane += 2)
        std::swap(sums[lane - 1], sums[lane]);
      take(kernel, evaluator, work[index].strip, sums);
    });
  });
}

void ContractionEmitter::drain(Kernel &kernel, Multiplier &multiplier,
                               const Values &sums) {
  ResultLayout layout(contraction, tiling);
  int64_t bandSetRows = tiling.getBandSetRows();
  kernel.withShared(layout.array, /*pinned=*/false, [&](ValueRange results) {
    for (int64_t first = 0; first < tiling.warpRows / kBandRows;
         first += layout.bands) {
      if (first > 0)
        kernel.barrier();
      for (int64_t band = 0; band < layout.bands; ++band)
        multiplier.storeBand(sums, first + band, results[0],
                             band * bandSetRows * layout.pitch, layout);
      kernel.barrier();
      deliver(kernel, results[0], layout, first * bandSetRows);
    }
    return Values();
  });
}

void ContractionEmitter::emitSpecialized(Kernel &kernel) {
  // An H100 has this many. With fewer, the rest of the blocks wait their turn.
  constexpr int64_t kPersistentBlocks = 132;
  Index count = locateTile(kernel, 0), blocks = count.min(kPersistentBlocks);
  auto getPoint = [&](Index row, Index column) {
    return SmallVector<Index, 4>{tile.origin[kBatch], row, column, 0};
  };
  runSpecializedPipeline(
      kernel, chain, contraction, tiling, tile, count, blocks,
      [&](Index number) { locateTile(kernel, number); },
      [&](const Multiplier &multiplier, const Values &sums) {
        deliverFromRegisters(
            kernel, chain, multiplier, tiling, tile, sums, getPoint,
            [&](Evaluator &evaluator, const Strip &strip, size_t,
                const Lanes &lanes) { take(kernel, evaluator, strip, lanes); });
      });
  kernel.launch(blocks);
}

void ContractionEmitter::emitProducts() {
  Kernel kernel(job.program, getPosition(chain), getLocation(chain), name,
                tiling.getThreads() +
                    (tiling.isSpecialized() ? kProducerThreads : 0));
  kernel.describe(
      contraction.usesTensorCores ? "tensor-core contraction" : "contraction",
      llvm::formatv("{0}x{1}x{2}, {3}x{4} a warp; split {5}", tiling.rows,
                    tiling.columns, tiling.depth, tiling.warpRows,
                    tiling.warpColumns, tiling.splits));
  kernel.explain(
      "sums", Memory::Registers,
      llvm::formatv("{0} are private to each thread",
                    tiling.warpRows * tiling.warpColumns / kWarpThreads));
  kernel.setBlocksPerMultiprocessor(tiling.isSpecialized() ? 1 : 2);
  if (tiling.canShrink)
    kernel.allowRetry();

  if (tiling.isSpecialized())
    return emitSpecialized(kernel);

  Index blocks = locateTile(kernel, kernel.getBlock());
  auto multiplier = Multiplier::create(kernel, contraction, tiling);
  if (tiling.usesTensorMaps) {
    kernel.withShared(getBarrierArray(contraction, tiling), /*pinned=*/true,
                      [&](ValueRange barriers) {
                        drain(kernel, *multiplier,
                              runTensorMapPipeline(kernel, chain, contraction,
                                                   tiling, tile, *multiplier,
                                                   barriers[0]));
                        return Values();
                      });
  } else {
    drain(kernel, *multiplier,
          runPipeline(kernel, chain, contraction, tiling, tile, *multiplier));
  }
  kernel.launch(blocks);
}

void ContractionEmitter::emitSumOfSplits() {
  constexpr int64_t kThreads = 128, kSplitsPerThread = 8;
  const Stage &stage = contraction.stage;
  const Combiner &combiner = contraction.combiner;
  Team team = {roundUpToPowerOfTwo(tiling.splits / kSplitsPerThread, 16), 8};
  int64_t outputs = stage.getExtent(stage.parallelLoops);
  int64_t size = kThreads / team.size * width;
  Kernel kernel(job.program, getPosition(chain), getLocation(chain),
                nameKernel("combine", {outputs, tiling.splits}), kThreads);
  kernel.describe(
      "reduction",
      llvm::formatv("{0} threads an output, along columns", team.size));

  Index index =
      kernel.getBlock() * size + team.getTeam(kernel.getThread()) * width;
  Index member = team.getMember(kernel.getThread());
  Index start = member * outputs + kernel.clamp(index, outputs, size, width);
  Values partials = Team::getIdentities(kernel, combiner, width);
  for (int64_t first = 0; first < tiling.splits; first += team.size)
    for (auto [sum, term] :
         llvm::zip(partials, kernel.load(kernel.flatten(scratch, width),
                                         start + first * outputs, width)))
      sum = combine(kernel, combiner, sum, term);
  Values totals = team.total(kernel, combiner, partials);

  Value isInside = kernel.isInside(index, outputs, size);
  GuardedStrip work = {{{}, kColumns, width},
                       kernel.both(isInside, kernel.isBelow(member, 1))};
  work.strip.point = delinearize(index, ArrayRef(tile.extents).drop_back());
  work.strip.point.push_back(0);
  computeStrips(kernel, chain, work, [&](size_t, Evaluator &evaluator) {
    evaluator.finish(combiner, totals);
  });
  kernel.launch(Index(outputs).ceilDiv(size));
}

LogicalResult tile::emitContraction(const Job &job) {
  Contraction contraction(job.chain.getAnchor(), job.program.allowsTF32);
  std::string name = nameKernel("contraction", contraction.stage);
  FailureOr<Tiling> tiling = chooseTiling(job, contraction, name);
  if (failed(tiling))
    return failure();
  ContractionEmitter emitter(job, contraction, *tiling, name);
  emitter.emitProducts();
  if (tiling->splits > 1)
    emitter.emitSumOfSplits();
  return success();
}
