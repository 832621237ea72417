//===- Match.cpp - Recognises a contraction by its structure --------------===//

#include "Backend/CUDA/Tile/Contraction/Contraction.h"

#include "Analysis/Memory/Alignment.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

bool tile::matchTiledContraction(Stage &stage) {
  // A block for each of many tiny matrices would be mostly idle.
  return matchContraction(stage) &&
         (stage.estimateExtent(stage.axes[kBatch]) <= kMultiprocessors ||
          stage.estimateExtent(stage.axes[kRows]) *
                  stage.estimateExtent(stage.axes[kColumns]) >=
              64);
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
  if (stage.axes[axis].empty())
    return kMaxBytes;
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
  if (!value)
    return factor;
  if (value.getType() == contraction.element)
    factor.copied = stage.findAccess(value);
  auto rank = [&](const Access *input) {
    return std::pair(stage.varies(*input, stage.axes[axis]),
                     stage.varies(*input, stage.axes[kDepth]));
  };
  for (const Access *input : getSourceInputs(stage, value))
    if (!factor.source || rank(input) >= rank(factor.source))
      factor.source = input;
  factor.runsAlongDepth = getSparseness(stage, *factor.source, kDepth) <
                          getSparseness(stage, *factor.source, axis);

  // Without tensor cores a tile's inner axis is its own, so a factor that runs
  // along the depth is turned, element by element, as it is copied.
  unsigned along = factor.runsAlongDepth ? kDepth : axis;
  int64_t limit = kVectorBytes / getElementSize(contraction.element);
  if (factor.runsAlongDepth && !contraction.usesTensorCores)
    limit = 1;
  factor.width =
      stage.getWidth(*factor.source, along, stage.getEvenWidth(along, limit));
  if (stage.getStepping(*factor.source, along, factor.width) !=
      Stepping::AlignedVector)
    factor.width = 1;
  return factor;
}

Contraction::Contraction(const Stage &stage, std::array<Value, 2> values,
                         Type element)
    : stage(stage), combiner(matchCombiners(stage).front()), element(element),
      usesTensorCores(isHalf()) {
  factors = {describeFactor(*this, values[0], kRows),
             describeFactor(*this, values[1], kColumns)};
}

Contraction::Contraction(const Stage &stage, bool allowsTF32)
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
  usesTensorCores |= allowsTF32 && element.isF32();
  factors = {describeFactor(*this, left, kRows),
             describeFactor(*this, right, kColumns)};
}
