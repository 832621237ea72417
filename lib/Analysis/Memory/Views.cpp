//===- Views.cpp - What a view is a view of -------------------------------===//

#include "Analysis/Memory/Views.h"

#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;

bool memplan::isPlainView(Operation *op) {
  if (auto slice = dyn_cast_if_present<memref::SubViewOp>(op))
    return llvm::all_of(slice.getStaticStrides(),
                        [](int64_t stride) { return stride > 0; });
  return isa_and_present<memref::ExpandShapeOp, memref::CollapseShapeOp,
                         memref::CastOp>(op);
}

Value memplan::getRoot(Value value) {
  for (int depth = 0;
       depth < kMaxViewDepth && isPlainView(value.getDefiningOp()); ++depth)
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

Value memplan::getViewRoot(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>())
    buffer = view.getViewSource();
  return buffer;
}

bool memplan::keepsStart(Operation *op) {
  return isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp, memref::TransposeOp,
                         memref::AssumeAlignmentOp>(op);
}

int64_t memplan::getStaticOffset(Value buffer) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  return type && type.isStrided() ? type.getStridesAndOffset().second
                                  : ShapedType::kDynamic;
}

static void addMultiple(ViewOffset &offset, OpFoldResult index, int64_t factor,
                        int depth = 0) {
  // Unsigned arithmetic wraps, as an index does.
  auto times = [&](int64_t value) -> int64_t {
    return static_cast<uint64_t>(value) * factor;
  };
  if (std::optional<int64_t> constant = getConstantIntValue(index)) {
    offset.constant = static_cast<uint64_t>(offset.constant) + times(*constant);
    return;
  }
  constexpr int kDeepest = 4;
  auto value = cast<Value>(index);
  Operation *op = depth < kDeepest ? value.getDefiningOp() : nullptr;
  if (isa_and_present<arith::AddIOp>(op)) {
    for (Value operand : op->getOperands())
      addMultiple(offset, operand, factor, depth + 1);
    return;
  }
  if (isa_and_present<arith::MulIOp>(op))
    if (std::optional<int64_t> scale = getConstantIntValue(op->getOperand(1)))
      return addMultiple(offset, op->getOperand(0), times(*scale), depth + 1);
  offset.factors[value] = static_cast<uint64_t>(offset.factors[value]) + factor;
}

ViewOffset memplan::getViewOffset(Value view) {
  ViewOffset offset;
  offset.base = view;
  for (; isPlainView(offset.base.getDefiningOp());
       offset.base = offset.base.getDefiningOp()->getOperand(0)) {
    auto slice = offset.base.getDefiningOp<memref::SubViewOp>();
    if (!slice)
      continue;
    SmallVector<int64_t> strides =
        slice.getSourceType().getStridesAndOffset().first;
    if (ShapedType::isDynamicShape(strides))
      break;
    for (auto [index, stride] : llvm::zip(slice.getMixedOffsets(), strides))
      addMultiple(offset, index, stride);
  }
  return offset;
}

BaseAddress memplan::getBase(Value buffer) {
  while (keepsStart(buffer.getDefiningOp()))
    buffer = buffer.getDefiningOp()->getOperand(0);
  int64_t offset = getStaticOffset(buffer);
  if (ShapedType::isDynamic(offset))
    return {buffer, 0};
  while (keepsStart(buffer.getDefiningOp()) ||
         buffer.getDefiningOp<memref::SubViewOp>())
    buffer = buffer.getDefiningOp()->getOperand(0);
  auto interval = buffer.getDefiningOp<IntervalOp>();
  if (interval && interval.getOver())
    buffer = getBase(interval.getOver()).root;
  return {buffer, offset};
}
