//===- Layout.cpp - Images with their channels innermost ------------------===//
//
// The CPU's kernels run their lanes along a filter's outputs. That dimension of
// a convolution's result is its channels, and so is each that maps, pads and
// poolings make of it. A temporary is ours to lay out, whatever the model says.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Shrink/Techniques.h"

using namespace mlir;
using namespace memplan;

/// Fewer would leave most of a vector idle.
static constexpr int64_t kLeastChannels = 4;

using ChannelDims = llvm::MapVector<const Buffer *, unsigned>;

static bool hasWindow(const Nest &nest, const NestOperand &operand) {
  return llvm::any_of(operand.subscripts, [&](const Subscript &subscript) {
    SmallVector<unsigned> loops = subscript.getLoops();
    return !llvm::all_equal(llvm::map_range(
        loops, [&](unsigned loop) { return nest.isReduction[loop]; }));
  });
}

/// The parallel loop that only a filter of the step, and its output, depend on.
static std::optional<unsigned> findFilterLoop(BlockSteps &blockSteps,
                                              const Nest &nest) {
  if (nest.getWork().multiplyAdds == 0)
    return std::nullopt;
  bool isWindowed =
      llvm::any_of(nest.inputs, [&](auto &it) { return hasWindow(nest, it); });
  std::optional<unsigned> best;
  for (const NestOperand &input : nest.inputs) {
    if (!input.getType() || hasWindow(nest, input) ||
        (!isWindowed && blockSteps.getBuffers().get(input.value).kind !=
                            Buffer::Kind::Constant))
      continue;
    for (const Subscript &subscript : input.subscripts)
      for (unsigned loop : subscript.getLoops())
        if (!nest.isReduction[loop] &&
            (!best || nest.ranges[loop] >= nest.ranges[*best]))
          best = loop;
  }
  return best;
}

static std::optional<SmallVector<Subscript, 0>>
locateInRoot(const Nest &nest, const NestOperand &operand,
             const Buffer &buffer) {
  if (!buffer.isTemporary())
    return std::nullopt;
  return nest.locate(operand,
                     cast<MemRefType>(buffer.root.getType()).getShape());
}

static std::optional<unsigned> findChannelLoop(BlockSteps &blockSteps,
                                               const Nest &nest,
                                               const ChannelDims &dims) {
  if (std::optional<unsigned> loop = findFilterLoop(blockSteps, nest))
    return loop;
  for (const NestOperand &input : nest.inputs) {
    const Buffer *buffer =
        input.getType() ? &blockSteps.getBuffers().get(input.value) : nullptr;
    if (!dims.contains(buffer))
      continue;
    if (auto subscripts = locateInRoot(nest, input, *buffer))
      if (auto loops = (*subscripts)[dims.lookup(buffer)].getLoops();
          !loops.empty())
        return loops.back();
  }
  return std::nullopt;
}

static ChannelDims findChannelDims(BlockSteps &blockSteps) {
  ChannelDims dims;
  for (int position = 0; position < blockSteps.size(); ++position) {
    const std::optional<Nest> &nest = blockSteps[position].nest;
    std::optional<unsigned> loop =
        nest ? findChannelLoop(blockSteps, *nest, dims) : std::nullopt;
    if (!loop || nest->ranges[*loop] < kLeastChannels)
      continue;
    for (const NestOperand &output : nest->outputs) {
      const Buffer &buffer = blockSteps.getBuffers().get(output.value);
      if (auto subscripts = locateInRoot(*nest, output, buffer))
        for (auto [dim, subscript] : llvm::enumerate(*subscripts))
          if (subscript.factors[*loop] == 1)
            dims.try_emplace(&buffer, dim);
    }
  }
  return dims;
}

bool shrink::putChannelsLast(BlockSteps &blockSteps, const Tradeoff &) {
  bool changed = false;
  for (auto [buffer, dim] : findChannelDims(blockSteps)) {
    SmallVector<int64_t> shape(buffer->getPlainInterval().getType().getShape());
    if (ShapedType::isDynamic(shape[dim]) ||
        llvm::all_of(llvm::drop_begin(shape, dim + 1),
                     [](int64_t size) { return size == 1; }))
      continue;
    auto moveLast = [dim](auto &list) {
      std::rotate(list.begin() + dim, list.begin() + dim + 1, list.end());
    };
    moveLast(shape);
    changed |= succeeded(
        reshapeBuffer(blockSteps, *buffer, shape, [](Nest &) {}, moveLast));
  }
  return changed;
}
