//===- Match.cpp - Recognises a contraction by its structure --------------===//

#include "Backend/CUDA/Tile/Contraction/Contraction.h"

#include "Backend/CUDA/Tile/Analysis/Buffers.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

/// The inputs that a value of the body comes from.
static SmallVector<const Access *> getSourceInputs(const Stage &stage,
                                                   Value value) {
  DenseSet<Value> used = {value};
  for (Operation *op : stage.getSlice(value))
    op->walk([&](Operation *nested) {
      used.insert(nested->operand_begin(), nested->operand_end());
    });
  SmallVector<const Access *> inputs;
  for (const Access &input : stage.getInputs())
    if (used.contains(input.argument))
      inputs.push_back(&input);
  return inputs;
}

static bool dependsOn(const Stage &stage, Value value,
                      ArrayRef<unsigned> loops) {
  return llvm::any_of(getSourceInputs(stage, value), [&](const Access *input) {
    return stage.varies(*input, loops);
  });
}

/// Orders the depth as the input that is most contiguous along it does. For a
/// convolution that is the filter.
static void sortDepth(Stage &stage) {
  Axis best = stage.serialLoops;
  int64_t longest = 0;
  for (const Access &input : stage.getInputs()) {
    Axis loops = stage.serialLoops;
    sortByStride(loops, input);
    Run inner = stage.getRuns(input, loops).back();
    int64_t length =
        stage.estimateExtent(inner.loops) * (inner.stride == 1 ? 8 : 1);
    if (inner.stride != 0 && length > longest) {
      longest = length;
      best = loops;
    }
  }
  stage.axes[kDepth] = best;
}

bool tile::matchContraction(Stage &stage) {
  SmallVector<Combiner, 1> combiners = matchCombiners(stage);
  if (stage.serialLoops.empty() || combiners.size() != 1 ||
      combiners[0].factors.size() != 2 || !stage.hasPureBody() ||
      stage.op.hasIndexSemantics() || getElementBytes(combiners[0].type) < 4)
    return false;

  stage.axes.assign(4, {});
  unsigned fastest = kColumns;
  for (unsigned loop : stage.parallelLoops) {
    bool inLeft = dependsOn(stage, combiners[0].factors[0], loop);
    bool inRight = dependsOn(stage, combiners[0].factors[1], loop);
    fastest = inLeft == inRight ? kBatch : inLeft ? kRows : kColumns;
    stage.axes[fastest].push_back(loop);
  }
  if (stage.axes[kRows].empty() || stage.axes[kColumns].empty())
    return false;
  if (fastest == kRows)
    std::swap(stage.axes[kRows], stage.axes[kColumns]);
  sortDepth(stage);

  // A block for each of many tiny matrices would be mostly idle.
  return stage.estimateExtent(stage.axes[kBatch]) <= kMultiprocessors ||
         stage.estimateExtent(stage.axes[kRows]) *
                 stage.estimateExtent(stage.axes[kColumns]) >=
             64;
}

/// The f16 or bf16 value that `value` is, or extends. Null if there is none.
static Value getHalfPrecision(Value value) {
  auto extension = value.getDefiningOp<arith::ExtFOp>();
  if (extension)
    value = extension.getIn();
  return isa<Float16Type, BFloat16Type>(value.getType()) ? value : nullptr;
}

/// The memory that neighbouring threads span along `axis`, for each element.
static int64_t getSparseness(const Stage &stage, const Access &input,
                             unsigned axis) {
  Run inner = stage.getRuns(input, stage.axes[axis]).back();
  if (inner.stride == kDynamic || inner.stride == 0)
    return kMaxBytes;
  int64_t shortfall =
      8 / std::min<int64_t>(stage.estimateExtent(inner.loops), 8);
  return std::abs(inner.stride) * shortfall;
}

static Factor describeFactor(const Contraction &contraction, Value value,
                             unsigned axis) {
  const Stage &stage = contraction.stage;
  Factor factor = {value, nullptr, nullptr, axis};
  if (value.getType() == contraction.element)
    factor.copied = stage.findAccess(value);
  for (const Access *input : getSourceInputs(stage, value))
    if (stage.varies(*input, stage.axes[axis]) &&
        (!factor.source || stage.varies(*input, stage.axes[kDepth])))
      factor.source = input;
  factor.runsAlongDepth = getSparseness(stage, *factor.source, kDepth) <
                          getSparseness(stage, *factor.source, axis);

  // Without tensor cores a tile's inner axis is its own, so a factor that runs
  // along the depth is turned, element by element, as it is copied.
  unsigned along = factor.runsAlongDepth ? kDepth : axis;
  int64_t limit = kVectorBytes / getElementBytes(contraction.element);
  if (factor.runsAlongDepth && !contraction.usesTensorCores)
    limit = 1;
  factor.width =
      stage.getWidth(*factor.source, along, stage.getEvenWidth(along, limit));
  if (stage.getStep(*factor.source, along, factor.width) != Step::AlignedVector)
    factor.width = 1;
  return factor;
}

Contraction::Contraction(const Stage &stage)
    : stage(stage), combiner(matchCombiners(stage).front()),
      element(combiner.type) {
  Value left = combiner.factors[0], right = combiner.factors[1];
  if (!dependsOn(stage, left, stage.axes[kRows]))
    std::swap(left, right);
  Value leftHalf = getHalfPrecision(left), rightHalf = getHalfPrecision(right);
  usesTensorCores = leftHalf && rightHalf && combiner.type.isF32() &&
                    leftHalf.getType() == rightHalf.getType();
  if (usesTensorCores) {
    left = leftHalf;
    right = rightHalf;
    element = left.getType();
  }
  factors = {describeFactor(*this, left, kRows),
             describeFactor(*this, right, kColumns)};
}
