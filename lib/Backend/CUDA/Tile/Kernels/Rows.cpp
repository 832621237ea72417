//===- Rows.cpp - Softmax and normalisations in one kernel ----------------===//
//
// A team of threads holds a whole row in registers, and takes it through each
// stage of the chain in turn. Memory is read once and written once, however
// many reductions there are on the way.
//
//===----------------------------------------------------------------------===//

#include "Backend/CUDA/Tile/Kernels/Families.h"
#include "Backend/CUDA/Tile/Kernels/Team.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

static constexpr int64_t kLargestRowTeam = 512;

static Team chooseRowTeam(int64_t rows, int64_t length, int64_t width) {
  // Long shares save barriers, and short ones occupy the chip with few rows.
  int64_t share = rows >= 8 * kMultiprocessors ? 16 : 4;
  return {std::max(
      roundUpToPowerOfTwo(length / width, kWarpThreads),
      roundUpToPowerOfTwo(llvm::divideCeil(length, std::max(share, width)),
                          kLargestRowTeam))};
}

static bool worksInPlace(const Chain &chain) {
  DenseSet<unsigned> slots;
  return llvm::any_of(chain.getTraffic(), [&](auto it) {
    return !slots.insert(it.second->slot).second ||
           (it.second->isRead && it.second->isStored);
  });
}

bool tile::admitsRows(const Job &job) {
  return job.chain.needsWholeRows() &&
         job.program.countSpills(nameKernel("rows", job.chain.getAnchor())) ==
             0;
}

LogicalResult tile::emitRows(const Job &job) {
  const Chain &chain = job.chain;
  const Stage &anchor = chain.getAnchor();
  int64_t length = anchor.getExtent(anchor.axes[1]);
  int64_t width =
      anchor.getEvenWidth(1, chain.getWidth(1, /*withInputs=*/true));
  int64_t estimate = anchor.estimateExtent(anchor.axes[0]);
  Team team = chooseRowTeam(estimate, length, width);
  int64_t threads = std::max<int64_t>(team.size, 128);
  int64_t step = team.size * width, tile = threads / team.size;

  Kernel kernel(job.program, getPosition(chain), getLocation(chain),
                nameKernel("rows", anchor), threads);
  kernel.describe(
      "rows", llvm::formatv("{0} threads a row, {1} elements each", team.size,
                            llvm::divideCeil(length, step) * width));
  kernel.explain("a row", Memory::Registers,
                 llvm::formatv("{0} ops use it in turn, and exchange totals by "
                               "shuffles",
                               chain.getStages().size()));
  kernel.allowRetry();
  useConstantMemory(kernel, chain, 0, /*span=*/1);

  // Threads past an edge repeat the last element's work, and drop the results.
  Index rows = getExtent(kernel, anchor, anchor.axes[0]);
  Index index = kernel.getBlock() * tile + team.getTeam(kernel.getThread());
  Index clamped = kernel.clamp(index, rows, tile);
  Index member = team.getMember(kernel.getThread());
  Evaluator row(kernel, chain, {{clamped, 0}});
  SmallVector<Evaluator, 0> pieces;
  Values isInside;
  for (int64_t first = 0; first < length; first += step) {
    Index column = member * width + first;
    bool isWhole = first + step <= length;
    isInside.push_back(isWhole ? nullptr : kernel.isBelow(column, length));
    pieces.emplace_back(
        kernel, chain,
        Strip{
            {clamped, isWhole ? column : column.min(length - width)}, 1, width},
        &row);
  }

  auto reduce = [&](const Stage &stage) {
    SmallVector<Combiner, 1> combiners = matchCombiners(stage);
    Values partials = Team::getIdentities(kernel, combiners, 1);
    for (auto [piece, condition] : llvm::zip(pieces, isInside)) {
      Values next = partials;
      piece.accumulate(stage, combiners, next);
      for (auto [partial, value] : llvm::zip(partials, next))
        partial = kernel.select(condition, value, partial);
    }
    row.reduce(stage, combiners, team.total(kernel, combiners, partials));
  };
  for (const Stage &stage : chain.getStages()) {
    if (!stage.serialLoops.empty())
      reduce(stage);
    else if (stage.axes[1].empty())
      row.run(stage);
    else
      for (Evaluator &piece : pieces)
        piece.run(stage);
  }

  // Several threads may have read what one is about to overwrite.
  if (worksInPlace(chain))
    kernel.barrier();
  kernel.when(kernel.isInside(index, rows, tile), [&] {
    for (auto [piece, condition] : llvm::zip(pieces, isInside))
      kernel.when(condition, [&] { piece.store(); });
    kernel.when(kernel.isBelow(member, 1), [&] { row.store(); });
  });
  kernel.launch(rows.ceilDiv(tile));
  return success();
}
