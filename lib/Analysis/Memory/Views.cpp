//===- Views.cpp - What a view is a view of -------------------------------===//

#include "Analysis/Memory/Views.h"

#include "memplan/Dialect/MemPlan.h"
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
