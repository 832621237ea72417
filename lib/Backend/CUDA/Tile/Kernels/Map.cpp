//===- Map.cpp - Kernels in which each element is apart -------------------===//

#include "Backend/CUDA/Tile/Kernels/Families.h"

#include "Analysis/Memory/Aliases.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

static constexpr int64_t kMapThreads = 256;

/// With fewer elements a thread, a large map has too few loads in flight to
/// keep memory busy.
static constexpr int64_t kMapElements = 4;

std::string tile::nameKernel(StringRef family, const Stage &stage) {
  SmallVector<int64_t> extents;
  for (const Axis &axis : stage.axes)
    if (!axis.empty())
      extents.push_back(stage.getExtent(axis));
  if (extents.empty())
    extents.push_back(1);
  return nameKernel(family, extents);
}

void tile::useConstantMemory(Kernel &kernel, const Chain &chain, unsigned axis,
                             int64_t span) {
  auto traffic = chain.getTraffic();
  for (auto [stage, access] : traffic) {
    bool isUniform = true, isWritten = false;
    for (auto [otherStage, other] : traffic) {
      if (other->buffer == access->buffer)
        isUniform &=
            otherStage->getStepping(*other, axis, span) == Stepping::None;
      isWritten |= other->isWritten && mayAlias(other->buffer, access->buffer);
    }
    if (isWritten)
      continue;
    if (kernel.getProgram().getOverride(access->buffer) == Memory::Constant)
      kernel.readFromConstant(access->buffer, "memplan.memory asks for it",
                              /*stage=*/true);
    else if (isUniform && span >= kWarpThreads)
      kernel.readFromConstant(access->buffer,
                              "a whole warp reads one address at a time",
                              /*stage=*/false);
  }
}

int64_t tile::chooseBlockSize(int64_t threads) {
  return llvm::alignTo(std::min(threads, kMapThreads), kWarpThreads);
}

bool tile::matchMap(Stage &stage) {
  stage.axes = {stage.parallelLoops, {}};
  return stage.serialLoops.empty();
}

LogicalResult tile::emitMap(const Job &job) {
  const Chain &chain = job.chain;
  const Stage &stage = chain.getAnchor();
  int64_t estimate = stage.estimateExtent(stage.axes[0]);
  int64_t width = std::min<int64_t>(chain.getWidth(0, /*withInputs=*/true),
                                    llvm::bit_floor<uint64_t>(estimate));
  // A body's own loads are of single elements, and coalesce only across
  // threads.
  if (!llvm::all_of(chain.getStages(), std::mem_fn(&Stage::hasPureBody)))
    width = 1;
  bool isLarge = estimate >= kMultiprocessors * 8 * kMapThreads;
  int64_t strips = isLarge ? llvm::divideCeil(kMapElements, width) : 1;
  int64_t threads = chooseBlockSize(llvm::divideCeil(estimate, width));
  int64_t tile = threads * width * strips;

  Kernel kernel(job.program, getPosition(chain), getLocation(chain),
                nameKernel("map", stage), threads);
  kernel.describe(
      "map", llvm::formatv("{0} elements, {1} a thread", tile, width * strips));
  useConstantMemory(kernel, chain, 0, kWarpThreads * width);
  auto compute = [&](ArrayRef<GuardedStrip> work) {
    computeStrips(kernel, chain, work, [&](size_t, Evaluator &evaluator) {
      evaluator.run(chain.getStages());
    });
  };

  Index extent = getExtent(kernel, stage, stage.axes[0]);
  Index origin = kernel.getBlock() * tile;
  SmallVector<GuardedStrip> work;
  for (int64_t strip = 0; strip < strips; ++strip) {
    Index index = origin + (kernel.getThread() + strip * threads) * width;
    work.push_back({{{index, 0}, 0, width}});
  }
  if (strips == 1 && stage.getEvenWidth(0, width) == width) {
    work[0].condition = kernel.isInside(work[0].strip.point[0], extent, tile);
    compute(work);
  } else {
    // Only the last block goes element by element.
    kernel.when(
        kernel.isInside(origin + (tile - 1), extent, tile),
        [&] { compute(work); },
        [&] {
          kernel.repeat(
              origin + kernel.getThread(), extent, threads,
              [&](Index index) { compute(GuardedStrip{{{index, 0}}}); });
        });
  }
  kernel.launch(extent.ceilDiv(tile));
  return success();
}
