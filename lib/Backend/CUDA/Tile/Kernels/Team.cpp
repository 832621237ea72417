//===- Team.cpp - Threads that share one reduction ------------------------===//

#include "Backend/CUDA/Tile/Kernels/Team.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

Values Team::getIdentities(Kernel &kernel, ArrayRef<Combiner> combiners,
                           int64_t count) {
  Values partials;
  for (const Combiner &combiner : combiners)
    partials.append(count, kernel.getConstant(combiner.getIdentity()));
  return partials;
}

Values Team::total(Kernel &kernel, ArrayRef<Combiner> combiners,
                   Values partials) const {
  size_t each = partials.size() / combiners.size();
  for (int64_t mask = spacing; mask < std::min(spacing * size, kWarpThreads);
       mask *= 2)
    for (auto [index, partial] : llvm::enumerate(partials))
      partial = combine(kernel, combiners[index / each], partial,
                        kernel.exchange(partial, mask));
  int64_t warps = spacing * size / kWarpThreads;
  if (warps <= 1)
    return partials;

  // Each warp leaves one row of `spacing` values for each partial result.
  int64_t plane = kernel.getThreadCount() / kWarpThreads * spacing;
  SmallVector<SharedArray> arrays;
  for (const Combiner &combiner : combiners)
    arrays.push_back({"warp totals", combiner.type, plane * int64_t(each)});
  Index thread = kernel.getThread(), column = thread % spacing;
  Index warp = thread / kWarpThreads;
  return kernel.withShared(arrays, /*pinned=*/false, [&](ValueRange shared) {
    auto locate = [&](size_t index, Index row) {
      return row * spacing + column + int64_t(index % each) * plane;
    };
    kernel.when(kernel.isBelow(thread % kWarpThreads, spacing), [&] {
      for (auto [index, partial] : llvm::enumerate(partials))
        kernel.store({partial}, shared[index / each], locate(index, warp));
    });
    kernel.barrier();
    Index firstWarp = warp / warps * warps;
    for (auto [index, sum] : llvm::enumerate(partials))
      for (int64_t other = 0; other < warps; ++other) {
        Value next = kernel.load(shared[index / each],
                                 locate(index, firstWarp + other))[0];
        sum =
            other ? combine(kernel, combiners[index / each], sum, next) : next;
      }
    // The next reduction may have these bytes.
    kernel.barrier();
    return partials;
  });
}
