//===- IndexRanges.cpp - The values that each integer may have ------------===//

#include "Verify/IndexRanges.h"

#include "memplan/Range/CheckedInt.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace memplan;

static ValueSpan spanning(std::initializer_list<CheckedInt> corners) {
  ValueSpan span{INT64_MAX, INT64_MIN};
  for (CheckedInt corner : corners) {
    if (corner.overflowed())
      return {};
    span = span.join({*corner.get(), *corner.get()});
  }
  return span;
}

static ValueSpan combine(AffineExprKind kind, ValueSpan lhs, ValueSpan rhs) {
  CheckedInt low = lhs.min, high = lhs.max;
  if (kind == AffineExprKind::Add)
    return spanning({low + rhs.min, high + rhs.max});
  if (kind == AffineExprKind::Mul)
    return spanning(
        {low * rhs.min, low * rhs.max, high * rhs.min, high * rhs.max});
  if (rhs.min <= 0)
    return {};
  if (kind == AffineExprKind::Mod)
    return {0, rhs.max - 1};
  auto divide = [&](int64_t numerator, int64_t denominator) {
    return kind == AffineExprKind::FloorDiv
               ? llvm::divideFloorSigned(numerator, denominator)
               : llvm::divideCeilSigned(numerator, denominator);
  };
  return spanning({divide(lhs.min, rhs.min), divide(lhs.min, rhs.max),
                   divide(lhs.max, rhs.min), divide(lhs.max, rhs.max)});
}

void IndexRanges::set(Value index, ValueSpan span) {
  if (index.getType().isIndex())
    ranges[index] = ConstantIntRanges::fromSigned(APInt(64, span.min, true),
                                                  APInt(64, span.max, true));
}

ValueSpan IndexRanges::get(Value value) const {
  IntegerValueRange range = ranges.lookup(value);
  if (range.isUninitialized() || range.getValue().smin().getBitWidth() == 0)
    return {};
  return {range.getValue().smin().trySExtValue().value_or(INT64_MIN),
          range.getValue().smax().trySExtValue().value_or(INT64_MAX)};
}

ValueSpan IndexRanges::evaluate(Operation *op, AffineExpr expr,
                                unsigned numDims, ValueRange operands) {
  ValueSpan span;
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    span = {constant.getValue(), constant.getValue()};
  else if (auto dimension = dyn_cast<AffineDimExpr>(expr))
    span = get(operands[dimension.getPosition()]);
  else if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    span = get(operands[numDims + symbol.getPosition()]);
  else if (auto binary = dyn_cast<AffineBinaryOpExpr>(expr))
    span = combine(expr.getKind(),
                   evaluate(op, binary.getLHS(), numDims, operands),
                   evaluate(op, binary.getRHS(), numDims, operands));
  if (!span.fits32Bits())
    wideSteps.insert(op);
  return span;
}

/// The smallest of a map's results, or the largest.
ValueSpan IndexRanges::evaluate(Operation *op, AffineMap map,
                                ValueRange operands, bool takesLargest) {
  auto pick = [&](int64_t lhs, int64_t rhs) {
    return takesLargest ? std::max(lhs, rhs) : std::min(lhs, rhs);
  };
  std::optional<ValueSpan> all;
  for (AffineExpr expr : map.getResults()) {
    ValueSpan span = evaluate(op, expr, map.getNumDims(), operands);
    all = all ? ValueSpan{pick(all->min, span.min), pick(all->max, span.max)}
              : span;
  }
  return all.value_or(ValueSpan());
}

void IndexRanges::setCounter(Operation *loop, Value counter, ValueSpan lower,
                             ValueSpan upper, ValueSpan step) {
  ValueSpan span{lower.min, upper.max > lower.min ? upper.max - 1 : lower.min};
  // A step that wraps around would leave the counter anywhere.
  ValueSpan next = combine(AffineExprKind::Add, span, step);
  set(counter, next.min == INT64_MIN ? next : span);
  if (counter.getType().isIndex() && !next.fits32Bits())
    wideSteps.insert(loop);
}

bool IndexRanges::inferLaunchValue(Operation *op) {
  if (!geometry)
    return false;
  auto [grid, block] = *geometry;
  auto getAxis = [](auto id) { return static_cast<size_t>(id.getDimension()); };
  std::optional<ValueSpan> span =
      TypeSwitch<Operation *, std::optional<ValueSpan>>(op)
          .Case([&](gpu::ThreadIdOp id) {
            return ValueSpan{0, block[getAxis(id)] - 1};
          })
          .Case([&](gpu::BlockIdOp id) {
            return ValueSpan{0, grid[getAxis(id)] - 1};
          })
          .Case([&](gpu::BlockDimOp id) {
            return ValueSpan{1, block[getAxis(id)]};
          })
          .Case([&](gpu::GridDimOp id) {
            return ValueSpan{1, grid[getAxis(id)]};
          })
          .Case([&](gpu::GlobalIdOp id) {
            return ValueSpan{0, grid[getAxis(id)] * block[getAxis(id)] - 1};
          })
          .Case<gpu::SubgroupIdOp, gpu::NumSubgroupsOp>([&](auto) {
            return ValueSpan{0, block[0] * block[1] * block[2]};
          })
          .Default(std::nullopt);
  if (span)
    set(op->getResult(0), *span);
  return span.has_value();
}

bool IndexRanges::inferAffine(Operation *op) {
  if (isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(
          op)) {
    AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
    set(op->getResult(0),
        evaluate(op, map, op->getOperands(), isa<affine::AffineMaxOp>(op)));
  } else if (auto load = dyn_cast<affine::AffineReadOpInterface>(op)) {
    evaluate(op, load.getAffineMap(), load.getMapOperands());
  } else if (auto store = dyn_cast<affine::AffineWriteOpInterface>(op)) {
    evaluate(op, store.getAffineMap(), store.getMapOperands());
  } else if (auto loop = dyn_cast<affine::AffineForOp>(op)) {
    setCounter(
        op, loop.getInductionVar(),
        evaluate(op, loop.getLowerBoundMap(), loop.getLowerBoundOperands(),
                 /*takesLargest=*/true),
        evaluate(op, loop.getUpperBoundMap(), loop.getUpperBoundOperands()),
        {loop.getStepAsInt(), loop.getStepAsInt()});
  } else {
    return false;
  }
  return true;
}

bool IndexRanges::inferMetadata(Operation *op) {
  auto metadata = dyn_cast<memref::ExtractStridedMetadataOp>(op);
  if (!metadata)
    return false;
  MemRefType type = metadata.getSource().getType();
  auto [strides, offset] = type.getStridesAndOffset();
  SmallVector<int64_t> values = {offset};
  llvm::append_range(values, type.getShape());
  llvm::append_range(values, strides);
  for (auto [result, value] :
       llvm::zip_equal(op->getResults().drop_front(), values))
    if (ShapedType::isStatic(value))
      set(result, {value, value});
  return true;
}

void IndexRanges::inferByInterface(Operation *op) {
  auto inferrable = dyn_cast<InferIntRangeInterface>(op);
  if (!inferrable)
    return;
  auto inputs = llvm::map_to_vector(op->getOperands(), [&](Value value) {
    auto known = ranges.find(value);
    return known != ranges.end() ? known->second
                                 : IntegerValueRange::getMaxRange(value);
  });
  inferrable.inferResultRangesFromOptional(
      inputs, [&](Value value, const IntegerValueRange &range) {
        if (!range.isUninitialized())
          ranges[value] = range;
      });
}

void IndexRanges::infer(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op); loop && !loop.getUnsignedCmp())
    setCounter(op, loop.getInductionVar(), get(loop.getLowerBound()),
               get(loop.getUpperBound()), get(loop.getStep()));
  else if (!inferLaunchValue(op) && !inferAffine(op) && !inferMetadata(op))
    inferByInterface(op);

  for (Region &region : op->getRegions())
    infer(region);
  if (auto branch = dyn_cast<scf::IfOp>(op))
    for (auto [index, result] : llvm::enumerate(branch.getResults()))
      set(result, get(branch.thenYield().getOperand(index))
                      .join(get(branch.elseYield().getOperand(index))));
}

void IndexRanges::infer(Region &region) {
  for (Operation &op : region.getOps())
    infer(&op);
}
