//===- Transpose.cpp - Transposes through a shared tile -------------------===//
//
// A block reads a tile along the input's contiguous axis, and writes it along
// the output's, so that both are coalesced. The tile is swizzled, and neither
// direction has a bank conflict.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Memory/Alignment.h"
#include "Backend/CUDA/Tile/Kernels/Families.h"

#include "Dialect/Diagnostics.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

namespace {

enum TransposeAxis : unsigned { kPlanes, kAlongInput, kAlongOutput };

struct TransposeTile {
  /// Powers of two, with at least a warp of elements between them.
  int64_t alongInput, alongOutput;

  int64_t getSize() const { return alongInput * alongOutput; }

  /// Each element has a bank to itself, however narrow it is.
  static int64_t getSpacing(Type element) {
    return std::max<int64_t>(4 / getElementSize(element), 1);
  }

  Index getOffset(Index input, Index output, Type element) const {
    // The threads that are served together, and the elements across all banks.
    int64_t line = std::max<int64_t>(
        kWarpThreads * 4 / getElementSize(element) / getSpacing(element), 1);
    int64_t rowsPerLine = std::max<int64_t>(line / alongInput, 1);
    int64_t inputsAtOnce = std::max<int64_t>(line / alongOutput, 1);
    Index twist =
        output / rowsPerLine * inputsAtOnce % std::min(alongInput, line);
    return (output * alongInput + (input ^ twist)) * getSpacing(element);
  }
};

} // namespace

bool tile::matchTranspose(Stage &stage) {
  const Access *input = stage.getWidestInput();
  if (!stage.serialLoops.empty() || stage.parallelLoops.size() < 2 || !input)
    return false;
  Axis rest = stage.parallelLoops;
  Axis alongOutput = {rest.pop_back_val()};
  if (llvm::is_contained({0, 1, -1}, input->strides[alongOutput.back()]))
    return false;

  auto takeLoopOfStride = [&](int64_t stride, Axis &axis) {
    auto *loop = llvm::find_if(
        rest, [&](unsigned it) { return input->strides[it] == stride; });
    if (loop == rest.end())
      return false;
    axis.insert(axis.begin(), *loop);
    rest.erase(loop);
    return true;
  };
  Axis alongInput;
  if (!takeLoopOfStride(1, alongInput))
    return false;
  // Short loops are lengthened by those that continue them in memory.
  for (unsigned loop : llvm::drop_begin(llvm::reverse(stage.parallelLoops))) {
    if (stage.estimateExtent(alongOutput) >= kWarpThreads || rest.empty() ||
        rest.back() != loop)
      break;
    alongOutput.insert(alongOutput.begin(), rest.pop_back_val());
  }
  while (stage.getExtent(alongInput) != kDynamic &&
         takeLoopOfStride(stage.getExtent(alongInput), alongInput))
    continue;

  stage.axes = {rest, alongInput, alongOutput, {}};
  return stage.estimateExtent(alongInput) * stage.estimateExtent(alongOutput) >=
         2 * kWarpThreads;
}

/// The tile of about `size` elements that fits the plane best.
static TransposeTile shapeTransposeTile(const Stage &stage, int64_t size) {
  auto fit = [&](unsigned axis, int64_t limit) {
    return roundUpToPowerOfTwo(stage.estimateExtent(stage.axes[axis]), limit);
  };
  int64_t side = int64_t(1) << (llvm::Log2_64(size) / 2);
  int64_t alongOutput = fit(kAlongOutput, size / fit(kAlongInput, side));
  return {fit(kAlongInput, size / alongOutput), alongOutput};
}

LogicalResult tile::emitTranspose(const Job &job) {
  const Chain &chain = job.chain;
  const Stage &anchor = chain.getAnchor();
  auto turned = chain.getTraffic();
  llvm::erase_if(turned, [](auto it) {
    auto [stage, access] = it;
    return access->isWritten ||
           access->strides[stage->axes[kAlongInput].back()] != 1 ||
           access->strides[stage->axes[kAlongOutput].back()] == 0;
  });

  TransposeTile tile;
  SmallVector<SharedArray> arrays;
  bool isLarge = anchor.estimateExtent(anchor.parallelLoops) >=
                 kMultiprocessors * 4 * 4096;
  for (int64_t size = isLarge && turned.size() == 1 ? 4096 : 1024;; size /= 2) {
    tile = shapeTransposeTile(anchor, size);
    arrays.clear();
    for (const Access *access : llvm::make_second_range(turned)) {
      Type element = access->getType().getElementType();
      arrays.push_back({"transposed tile", element,
                        tile.getSize() * TransposeTile::getSpacing(element)});
    }
    RangeResult fit = job.program.tryShared(arrays);
    if (fit)
      break;
    if (size == kWarpThreads)
      return emitViolation(getLocation(chain), "the smallest tile",
                           fit.getViolation(), job.program.getSharedPool());
  }

  int64_t threads = std::min<int64_t>(tile.getSize(), 256);
  Kernel kernel(job.program, getPosition(chain), getLocation(chain),
                nameKernel("transpose", anchor), threads);
  kernel.describe("transpose",
                  llvm::formatv("{0}x{1}, {2} a thread", tile.alongInput,
                                tile.alongOutput, tile.getSize() / threads));
  Index inputs = getExtent(kernel, anchor, anchor.axes[kAlongInput]);
  Index outputs = getExtent(kernel, anchor, anchor.axes[kAlongOutput]);
  Index grid[] = {getExtent(kernel, anchor, anchor.axes[kPlanes]),
                  inputs.ceilDiv(tile.alongInput),
                  outputs.ceilDiv(tile.alongOutput)};
  SmallVector<Index> block = delinearize(kernel.getBlock(), grid);
  Index firstInput = block[1] * tile.alongInput;
  Index firstOutput = block[2] * tile.alongOutput;

  auto fill = [&](const Stage &stage, const Access &access, Value shared) {
    kernel.explain(access.buffer, Memory::Shared,
                   "read along one axis and written along another, through a "
                   "swizzled tile");
    for (int64_t first = 0; first < tile.getSize(); first += threads) {
      Index input = (kernel.getThread() + first) % tile.alongInput;
      Index output = (kernel.getThread() + first) / tile.alongInput;
      Strip strip = {
          {block[0], kernel.clamp(firstInput + input, inputs, tile.alongInput),
           kernel.clamp(firstOutput + output, outputs, tile.alongOutput), 0}};
      kernel.store(
          Evaluator(kernel, chain, strip).read(stage, access), shared,
          tile.getOffset(input, output, access.getType().getElementType()));
    }
  };
  auto drain = [&](ValueRange shared) {
    SmallVector<GuardedStrip> work;
    SmallVector<std::pair<Index, Index>> places;
    for (int64_t first = 0; first < tile.getSize(); first += threads) {
      auto [input, output] =
          places.emplace_back((kernel.getThread() + first) / tile.alongOutput,
                              (kernel.getThread() + first) % tile.alongOutput);
      Strip strip = {{block[0], firstInput + input, firstOutput + output, 0}};
      Value isInside = kernel.isInside(strip.point[1], inputs, tile.alongInput);
      work.push_back(
          {strip, kernel.both(isInside, kernel.isInside(strip.point[2], outputs,
                                                        tile.alongOutput))});
    }
    computeStrips(kernel, chain, work, [&](size_t index, Evaluator &evaluator) {
      auto [input, output] = places[index];
      for (auto [source, array, buffer] : llvm::zip(turned, arrays, shared))
        evaluator.bind(
            *source.second,
            kernel.load(buffer, tile.getOffset(input, output, array.element)));
      evaluator.run(chain.getStages());
    });
  };
  kernel.withShared(arrays, /*pinned=*/false, [&](ValueRange shared) {
    for (auto [source, buffer] : llvm::zip(turned, shared))
      fill(*source.first, *source.second, buffer);
    kernel.barrier();
    drain(shared);
    return Values();
  });
  kernel.launch(grid[0] * grid[1] * grid[2]);
  return success();
}
