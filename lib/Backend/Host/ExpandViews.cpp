//===- ExpandViews.cpp - Reshapes as sizes and strides --------------------===//

#include "Backend/Host/ExpandViews.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;

namespace {
/// Works out a reshape's result from its source's sizes and strides.
class ReshapeExpander {
public:
  explicit ReshapeExpander(Operation *op)
      : op(op), builder(op->getLoc(), op),
        source(memref::ExtractStridedMetadataOp::create(builder,
                                                        op->getOperand(0))) {}

  void expand(memref::ExpandShapeOp view);
  void collapse(memref::CollapseShapeOp view);
  void finish();

private:
  Value get(OpFoldResult index) {
    return getValueOrCreateConstantIndexOp(builder, op->getLoc(), index);
  }

  Operation *op;
  ImplicitLocOpBuilder builder;
  memref::ExtractStridedMetadataOp source;
  SmallVector<OpFoldResult> sizes, strides;
};
} // namespace

void ReshapeExpander::expand(memref::ExpandShapeOp view) {
  sizes = view.getMixedOutputShape();
  strides.assign(sizes.size(), builder.getIndexAttr(1));
  for (auto [group, inner] : llvm::zip(view.getReassociationIndices(),
                                       source.getConstifiedMixedStrides())) {
    Value stride = get(inner);
    for (int64_t part : llvm::reverse(group)) {
      strides[part] = stride;
      stride = builder.createOrFold<arith::MulIOp>(stride, get(sizes[part]));
    }
  }
}

void ReshapeExpander::collapse(memref::CollapseShapeOp view) {
  SmallVector<OpFoldResult> partSizes = source.getConstifiedMixedSizes();
  SmallVector<OpFoldResult> partStrides = source.getConstifiedMixedStrides();
  Value one = get(builder.getIndexAttr(1));
  for (const ReassociationIndices &group : view.getReassociationIndices()) {
    Value size = one, stride = get(partStrides[group.front()]);
    for (int64_t part : group) {
      Value extent = get(partSizes[part]);
      size = builder.createOrFold<arith::MulIOp>(size, extent);
      stride = builder.createOrFold<arith::SelectOp>(
          builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, extent,
                                              one),
          stride, get(partStrides[part]));
    }
    sizes.push_back(size);
    strides.push_back(stride);
  }
}

void ReshapeExpander::finish() {
  auto type = cast<MemRefType>(op->getResultTypes()[0]);
  auto [statedStrides, statedOffset] = type.getStridesAndOffset();
  // The cast must be static exactly where its type is.
  auto match = [&](OpFoldResult &index, int64_t stated) {
    if (ShapedType::isStatic(stated))
      index = builder.getIndexAttr(stated);
    else
      index = get(index);
  };
  OpFoldResult offset = source.getOffset();
  match(offset, statedOffset);
  for (size_t dim = 0; dim < sizes.size(); ++dim) {
    match(sizes[dim], type.getDimSize(dim));
    match(strides[dim], statedStrides[dim]);
  }
  IRRewriter(builder).replaceOpWithNewOp<memref::ReinterpretCastOp>(
      op, type, source.getBaseBuffer(), offset, sizes, strides);
}

void memplan::expandReshapes(ModuleOp module) {
  module.walk([](Operation *op) {
    if (!isa<memref::ExpandShapeOp, memref::CollapseShapeOp>(op))
      return;
    auto from = cast<MemRefType>(op->getOperandTypes()[0]);
    if (!from.isStrided() ||
        (from.hasStaticShape() && from.getLayout().isIdentity()))
      return;
    ReshapeExpander expander(op);
    if (auto view = dyn_cast<memref::ExpandShapeOp>(op))
      expander.expand(view);
    else
      expander.collapse(cast<memref::CollapseShapeOp>(op));
    expander.finish();
  });
}
