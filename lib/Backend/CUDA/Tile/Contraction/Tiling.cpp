//===- Tiling.cpp - Chooses a contraction's tiles -------------------------===//
//
// Each shape in a table is tried in the shared pool, with fewer stages and less
// depth until it fits. Those that do are ranked by a count of the cycles that
// the busiest multiprocessor needs. The count is reasoned from the instructions
// in the main loop, and is not fitted to measurements.
//
//===----------------------------------------------------------------------===//

#include "Backend/CUDA/Tile/Contraction/Contraction.h"

#include "Analysis/Memory/Alignment.h"
#include "Dialect/Diagnostics.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

/// Rows and columns of a block, and then of a warp.
static constexpr Tiling kFmaShapes[] = {
    {128, 128, 64, 64}, {128, 64, 32, 64}, {64, 128, 32, 64}, {64, 64, 32, 32},
    {128, 32, 32, 32},  {32, 64, 16, 32},  {64, 32, 16, 32},  {16, 128, 16, 32},
    {32, 32, 16, 32},   {16, 64, 16, 32},  {16, 32, 16, 32}};
static constexpr Tiling kMmaShapes[] = {
    {128, 128, 64, 64}, {128, 64, 64, 32}, {64, 128, 32, 64}, {64, 64, 32, 32},
    {32, 64, 16, 32},   {64, 32, 16, 32},  {16, 64, 16, 16},  {32, 32, 16, 16}};

static constexpr Tiling kWarpgroupShapes[] = {
    {128, 256, 16, 256}, {256, 128, 32, 128}, {128, 128, 16, 128},
    {128, 64, 16, 64},   {64, 128, 16, 128},  {64, 64, 16, 64}};

static int64_t countAccumulators(const Tiling &tiling) {
  return tiling.warpRows * tiling.warpColumns / kWarpThreads;
}

/// The copies that each thread makes for one tile of `factor`.
static int64_t countCopies(const Tiling &tiling, const Factor &factor) {
  if (tiling.usesTensorMaps)
    return 0;
  return llvm::divideCeil(tiling.getExtent(factor) * tiling.depth,
                          factor.width * tiling.getThreads());
}

/// Whether all of a thread's copies of `factor` can share one address register.
static bool hasEvenCopies(const Contraction &contraction, const Tiling &tiling,
                          const Factor &factor) {
  const Stage &stage = contraction.stage;
  const Axis &own = stage.axes[factor.axis];
  return factor.source->isStatic &&
         stage.getRuns(*factor.source, own).size() == 1 &&
         stage.getExtent(own) != kDynamic &&
         stage.getExtent(own) % tiling.getExtent(factor) == 0;
}

static bool fitsRegisters(const Contraction &contraction, const Tiling &tiling,
                          const Chip &chip) {
  constexpr int64_t kOverhead = 32;
  int64_t fragments = tiling.usesWarpgroups ? 0
                      : contraction.usesTensorCores
                          ? (tiling.warpRows + tiling.warpColumns) / 4
                          : tiling.warpRows / 4 + tiling.warpColumns / 8;
  int64_t registers =
      kOverhead + (countAccumulators(tiling) + 2 * fragments) *
                      getElementSize(contraction.combiner.type) / 4;
  for (const Factor &factor : contraction.factors) {
    if (!hasEvenCopies(contraction, tiling, factor))
      registers += countCopies(tiling, factor);
    if (!factor.isCopiedAsync())
      registers += countCopies(tiling, factor) * (factor.width + 1);
  }
  // Two blocks share a multiprocessor, unless warps are specialized.
  return registers <= chip.registersPerThread &&
         (tiling.isSpecialized() ||
          2 * registers * tiling.getThreads() <= chip.registersPerSM);
}

static RangeResult tryTiling(const Program &program,
                             const Contraction &contraction,
                             const Tiling &tiling) {
  SmallVector<SharedArray> mainLoop = getFactorArrays(contraction, tiling);
  SmallVector<SharedArray> epilogue = {ResultLayout(contraction, tiling).array};
  if (tiling.usesTensorMaps) {
    mainLoop.push_back(getBarrierArray(contraction, tiling));
    epilogue.push_back(mainLoop.back());
  }
  if (tiling.isSpecialized())
    return program.tryShared(mainLoop);
  RangeResult range = program.tryShared(epilogue);
  return range ? program.tryShared(mainLoop) : range;
}

/// Sets the depth and the stages. They give way to the pool's capacity, and to
/// a second block, which computes while the first waits at a barrier.
static RangeResult fitPipeline(const Program &program,
                               const Contraction &contraction, Tiling &tiling) {
  // A line of a tile must be all of wgmma's swizzle, or of TF32's banks.
  int64_t deepest = contraction.isHalf()          ? 64
                    : contraction.usesTensorCores ? 32
                                                  : 16;
  int64_t shallowest = tiling.usesWarpgroups         ? deepest
                       : contraction.isHalf()        ? 16
                       : contraction.usesTensorCores ? deepest
                                                     : 8;
  int64_t depth = contraction.estimate(kDepth);
  tiling.depth = std::max(shallowest, roundUpToPowerOfTwo(depth, deepest));
  tiling.usesTensorMaps =
      suitsTensorMaps(program.getChip(), contraction, tiling);
  while (tiling.depth > shallowest &&
         !fitsRegisters(contraction, tiling, program.getChip()))
    tiling.depth /= 2;
  // The less work a tile is, the further ahead its copies must start.
  int64_t stages = countAccumulators(tiling) < 64 ? 4
                   : contraction.usesTensorCores  ? 3
                                                  : 2;
  tiling.stages = tiling.isSpecialized()
                      ? 6
                      : std::clamp<int64_t>(
                            llvm::divideCeil(depth, tiling.depth), 2, stages);
  for (;;) {
    tiling.usesTensorMaps =
        suitsTensorMaps(program.getChip(), contraction, tiling);
    RangeResult range = tryTiling(program, contraction, tiling);
    bool isRoomy = range && getOccupancy(program.getChip(),
                                         {tiling.getThreads(), range->getEnd()})
                                    .blocks >= 2;
    if (isRoomy || (range && tiling.isSpecialized()) ||
        (tiling.stages == 2 && tiling.depth == shallowest))
      return range;
    if (tiling.stages > 2)
      --tiling.stages;
    else
      tiling.depth /= 2;
  }
}

static double countOutputs(const Contraction &contraction) {
  return double(contraction.estimate(kBatch)) * contraction.estimate(kRows) *
         contraction.estimate(kColumns);
}

static double estimateCycles(const Contraction &contraction,
                             const Tiling &tiling) {
  constexpr double kSchedulers = 4, kBytesPerCycle = 40, kLaunchCycles = 5000;
  double blocks =
      double(contraction.estimate(kBatch)) * tiling.splits *
      llvm::divideCeil(contraction.estimate(kRows), tiling.rows) *
      llvm::divideCeil(contraction.estimate(kColumns), tiling.columns);
  double turns = std::ceil(blocks / kMultiprocessors);

  // What one warp issues for one tile: arithmetic, fragments and copies.
  double sides = tiling.warpRows + tiling.warpColumns;
  double sums = countAccumulators(tiling);
  // A wgmma waits for its tiles once they are narrower than 128 columns.
  double issued = tiling.depth *
                  (tiling.usesWarpgroups
                       ? std::max(sums / 16, sums / 32 + tiling.warpRows / 8.0)
                   : contraction.isHalf()        ? sums / 8 + sides / 32
                   : contraction.usesTensorCores ? sums / 4 + sides / 8
                                                 : sums + sides / 8);
  for (const Factor &factor : contraction.factors)
    issued += countCopies(tiling, factor) * (factor.isCopiedAsync() ? 3 : 6);
  // A warp that has a scheduler to itself still waits a third of the time.
  double warps = turns * tiling.getThreads() / kWarpThreads;
  double computing = (issued + 40) * std::max(warps / kSchedulers, 1.5);
  double loading = turns * (tiling.rows + tiling.columns) * tiling.depth *
                   getElementSize(contraction.element) / kBytesPerCycle;

  double cycles = std::max(computing, loading) *
                  (llvm::divideCeil(contraction.estimate(kDepth),
                                    tiling.depth * tiling.splits) +
                   1);
  if (tiling.splits > 1)
    cycles += kLaunchCycles + countOutputs(contraction) * tiling.splits * 8 /
                                  (kBytesPerCycle * kMultiprocessors);
  return cycles;
}

static int64_t getMostSplits(const Job &job, const Contraction &contraction,
                             const Tiling &tiling) {
  constexpr double kOutputsOfBusyBlock = 2048;
  const Stage &stage = contraction.stage;
  // Twins fill the chip together, if no split comes between them.
  if (llvm::is_contained(stage.extents, kDynamic) ||
      (job.twins > 1 && job.twins * countOutputs(contraction) >=
                            kMultiprocessors * kOutputsOfBusyBlock))
    return 1;
  int64_t affordable = job.scratchBytes / stage.getExtent(stage.parallelLoops) /
                       getElementSize(contraction.combiner.type);
  return std::clamp<int64_t>(
      std::min(affordable, contraction.estimate(kDepth) / tiling.depth / 4), 1,
      4 * kMultiprocessors);
}

FailureOr<Tiling> tile::chooseTiling(const Job &job,
                                     const Contraction &contraction,
                                     StringRef name) {
  SmallVector<Tiling> shapes, candidates;
  if (contraction.isHalf() && job.program.getChip().hasWarpgroups())
    for (const Tiling &shape : kWarpgroupShapes)
      shapes.emplace_back(shape).usesWarpgroups = true;
  llvm::append_range(shapes, contraction.usesTensorCores
                                 ? ArrayRef(kMmaShapes)
                                 : ArrayRef(kFmaShapes));
  std::optional<Violation> refusal;
  for (Tiling tiling : shapes) {
    // Hopper's mma.sync is slower, but has tiles for fewer rows and columns.
    if (!tiling.usesWarpgroups && !candidates.empty() &&
        candidates.front().usesWarpgroups && tiling.rows >= 64 &&
        tiling.columns >= 64)
      continue;
    RangeResult range = fitPipeline(job.program, contraction, tiling);
    if (!range)
      refusal = range.getViolation();
    if (!range || !fitsRegisters(contraction, tiling, job.program.getChip()))
      continue;
    for (; tiling.splits <= getMostSplits(job, contraction, tiling);
         tiling.splits *= 2)
      candidates.push_back(tiling);
  }
  if (candidates.empty())
    return LogicalResult(emitViolation(getLocation(job.chain),
                                       "the smallest tile", *refusal,
                                       job.program.getSharedPool()));

  const TunedTile *tuned = job.program.tuning.find(name, contraction.element);
  for (int64_t spills = job.program.countSpills(name);; --spills) {
    Tiling best =
        *std::ranges::min_element(candidates, {}, [&](const Tiling &it) {
          return std::pair(!tuned || tuned->rows != it.rows ||
                               tuned->columns != it.columns,
                           estimateCycles(contraction, it));
        });
    llvm::erase_if(candidates, [&](const Tiling &other) {
      return countAccumulators(other) >= countAccumulators(best);
    });
    best.canShrink = !candidates.empty();
    if (spills == 0 || !best.canShrink)
      return best;
  }
}
