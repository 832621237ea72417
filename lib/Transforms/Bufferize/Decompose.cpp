//===- Decompose.cpp - Tensor ops in plainer terms ------------------------===//

#include "Transforms/Bufferize/Decompose.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace memplan;

static Value castTensor(OpBuilder &builder, Value value, Type type) {
  return builder.createOrFold<tensor::CastOp>(value.getLoc(), type, value);
}

static Value buildPadding(RewriterBase &rewriter, tensor::PadOp op,
                          ArrayRef<OpFoldResult> sizes) {
  Location loc = op.getLoc();
  auto [shape, dynamicSizes] = decomposeMixedValues(sizes);
  RankedTensorType type = op.getType().clone(shape);
  Value padding = op.getConstantPaddingValue();
  if (!padding) {
    auto generate =
        tensor::GenerateOp::create(rewriter, loc, type, dynamicSizes);
    generate.getBody().takeBody(op.getRegion());
    return generate;
  }
  if (op->isProperAncestor(padding.getParentBlock()->getParentOp()) ||
      padding.getParentBlock() == op.getBody())
    padding = rewriter.clone(*padding.getDefiningOp())->getResult(0);
  Value empty = tensor::EmptyOp::create(rewriter, loc, type, dynamicSizes);
  return linalg::FillOp::create(rewriter, loc, padding, empty).getResult(0);
}

/// A negative amount cuts elements off, and may be known only at run time.
static void decomposePad(RewriterBase &rewriter, tensor::PadOp op) {
  Location loc = op.getLoc();
  AffineExpr low, high, size, zero = rewriter.getAffineConstantExpr(0);
  bindSymbols(op.getContext(), low, high, size);
  SmallVector<OpFoldResult> sizes, skipped, kept, offsets;
  for (auto [before, after, extent, stated] :
       llvm::zip(op.getMixedLowPad(), op.getMixedHighPad(),
                 tensor::getMixedSizes(rewriter, loc, op.getSource()),
                 op.getType().getShape())) {
    auto getLeast = [&](ArrayRef<AffineExpr> terms) {
      return affine::makeComposedFoldedAffineMin(
          rewriter, loc, AffineMap::get(0, 3, terms, op.getContext()),
          {before, after, extent});
    };
    auto atLeastZero = [&](OpFoldResult value) {
      return affine::makeComposedFoldedAffineMax(
          rewriter, loc, AffineMap::get(0, 1, {low, zero}, op.getContext()),
          {value});
    };
    AffineExpr total = low + size + high;
    sizes.push_back(ShapedType::isStatic(stated)
                        ? rewriter.getIndexAttr(stated)
                        : affine::makeComposedFoldedAffineApply(
                              rewriter, loc, total, {before, after, extent}));
    bool onlyAdds = getConstantIntValue(before).value_or(-1) >= 0 &&
                    getConstantIntValue(after).value_or(-1) >= 0;
    // Even a slice of nothing must start at an element.
    skipped.push_back(onlyAdds ? rewriter.getIndexAttr(0)
                               : atLeastZero(getLeast({-low, size - 1})));
    offsets.push_back(onlyAdds ? before
                               : atLeastZero(getLeast({low, total - 1})));
    kept.push_back(onlyAdds ? extent
                            : atLeastZero(getLeast(
                                  {size, size + low, size + high, total})));
  }
  Value result = buildPadding(rewriter, op, sizes);
  if (llvm::none_of(kept, isZeroInteger)) {
    SmallVector<OpFoldResult> steps(sizes.size(), rewriter.getIndexAttr(1));
    Value part = rewriter.createOrFold<tensor::ExtractSliceOp>(
        loc, op.getSource(), skipped, kept, steps);
    result = tensor::InsertSliceOp::create(rewriter, loc, part, result, offsets,
                                           kept, steps);
  }
  rewriter.replaceOp(op, castTensor(rewriter, result, op.getType()));
}

/// Groups the dimensions of `sizes` so that each group keeps one of `reduced`.
/// All the others have one element.
static SmallVector<ReassociationIndices>
groupDroppedDims(ArrayRef<int64_t> sizes, ArrayRef<int64_t> reduced) {
  SmallVector<ReassociationIndices> groups(reduced.size());
  size_t kept = 0;
  for (auto [dim, size] : llvm::enumerate(sizes)) {
    if (!reduced.empty())
      groups[std::min(kept, reduced.size() - 1)].push_back(dim);
    kept += kept < reduced.size() && size == reduced[kept];
  }
  return groups;
}

static void keepDroppedDims(RewriterBase &rewriter, tensor::ExtractSliceOp op) {
  RankedTensorType reduced = op.getType();
  if (reduced.getRank() == op.getSourceType().getRank())
    return;
  op.getResult().setType(reduced.clone(op.getStaticSizes()));
  rewriter.setInsertionPointAfter(op);
  auto collapse = tensor::CollapseShapeOp::create(
      rewriter, op.getLoc(), reduced, op,
      groupDroppedDims(op.getStaticSizes(), reduced.getShape()));
  rewriter.replaceAllUsesExcept(op, collapse, collapse);
}

template <typename Insert>
static void restoreDroppedDims(RewriterBase &rewriter, Insert op) {
  RankedTensorType reduced = op.getSourceType();
  if (reduced.getRank() == op.getDestType().getRank())
    return;
  if (isa<tensor::ParallelInsertSliceOp>(*op))
    rewriter.setInsertionPoint(op->getParentOp());
  op.getSourceMutable().set(tensor::ExpandShapeOp::create(
      rewriter, op.getLoc(), reduced.clone(op.getStaticSizes()), op.getSource(),
      groupDroppedDims(op.getStaticSizes(), reduced.getShape()),
      op.getMixedSizes()));
}

/// A shape tensor would be a buffer, and hide the sizes that it holds.
static void decomposeReshape(RewriterBase &rewriter, tensor::ReshapeOp op) {
  auto from = dyn_cast<RankedTensorType>(op.getSource().getType());
  auto to = dyn_cast<RankedTensorType>(op.getType());
  if (!from || !to)
    return;
  Location loc = op.getLoc();
  SmallVector<OpFoldResult> sizes;
  for (auto [dim, size] : llvm::enumerate(to.getShape())) {
    if (ShapedType::isStatic(size)) {
      sizes.push_back(rewriter.getIndexAttr(size));
      continue;
    }
    Value index = arith::ConstantIndexOp::create(rewriter, loc, dim);
    sizes.push_back(getValueOrCreateCastToIndexLike(
        rewriter, loc, rewriter.getIndexType(),
        rewriter.createOrFold<tensor::ExtractOp>(loc, op.getShape(), index)));
  }
  auto getFlatType = [](RankedTensorType type) {
    return type.clone(
        {type.hasStaticShape() ? type.getNumElements() : ShapedType::kDynamic});
  };
  auto groupAll = [](RankedTensorType type) {
    return SmallVector<ReassociationIndices>(
        type.getRank() > 0, llvm::to_vector<2>(llvm::seq(type.getRank())));
  };
  Value flat = op.getSource();
  if (from.getRank() == 0)
    flat = tensor::ExpandShapeOp::create(rewriter, loc, getFlatType(from), flat,
                                         groupAll(from));
  else if (from.getRank() > 1)
    flat = tensor::CollapseShapeOp::create(rewriter, loc, flat, groupAll(from));
  flat = castTensor(rewriter, flat, getFlatType(to));
  if (to.getRank() == 0)
    flat =
        tensor::CollapseShapeOp::create(rewriter, loc, to, flat, groupAll(to));
  else if (to.getRank() > 1)
    flat = tensor::ExpandShapeOp::create(rewriter, loc, to, flat, groupAll(to),
                                         sizes);
  rewriter.replaceOp(op, flat);
}

/// Upstream takes a map never to read its output.
static void generalizeMap(RewriterBase &rewriter, linalg::MapOp op) {
  if (op.getBody()->getArguments().back().use_empty())
    return;
  auto generic = linalg::GenericOp::create(
      rewriter, op.getLoc(), op->getResultTypes(), op.getInputs(), op.getInit(),
      op.getIndexingMapsArray(), op.getIteratorTypesArray());
  generic.getRegion().takeBody(op.getMapper());
  generic->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  rewriter.replaceOp(op, generic);
}

void memplan::decomposeTensorOps(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  // One that cannot be decomposed is reported by bufferization.
  module.walk([&](DestinationStyleOpInterface op) {
    if (!op.hasPureTensorSemantics())
      return;
    rewriter.setInsertionPoint(op);
    TypeSwitch<Operation *>(op)
        .Case([&](linalg::PackOp pack) {
          (void)lowerPack(rewriter, pack,
                          /*lowerPadLikeWithInsertSlice=*/false);
        })
        .Case([&](linalg::UnPackOp unpack) {
          (void)lowerUnPack(rewriter, unpack,
                            /*lowerUnpadLikeWithExtractSlice=*/false);
        })
        .Case([&](linalg::MapOp map) { generalizeMap(rewriter, map); })
        .Case([&](linalg::SoftmaxOp softmax) {
          if (auto results = softmax.decomposeOperation(rewriter);
              succeeded(results))
            rewriter.replaceOp(softmax, *results);
        });
  });
  module.walk([&](Operation *op) {
    rewriter.setInsertionPoint(op);
    TypeSwitch<Operation *>(op)
        .Case([&](tensor::PadOp pad) { decomposePad(rewriter, pad); })
        .Case([&](tensor::ConcatOp concat) {
          if (auto parts = concat.decomposeOperation(rewriter);
              succeeded(parts))
            rewriter.replaceOp(concat, *parts);
        })
        .Case([&](tensor::ReshapeOp view) { decomposeReshape(rewriter, view); })
        .Case([&](tensor::ExtractSliceOp slice) {
          keepDroppedDims(rewriter, slice);
        })
        .Case<tensor::InsertSliceOp, tensor::ParallelInsertSliceOp>(
            [&](auto insert) { restoreDroppedDims(rewriter, insert); });
  });
}

void memplan::expandSplats(ModuleOp module) {
  module.walk([](arith::ConstantOp constant) {
    auto splat = dyn_cast<SplatElementsAttr>(constant.getValue());
    auto type = dyn_cast<RankedTensorType>(constant.getType());
    if (!splat || !type || type.getEncoding())
      return;
    for (OpOperand &use : llvm::make_early_inc_range(constant->getUses())) {
      Operation *user = use.getOwner();
      while (user->getParentOfType<linalg::LinalgOp>() ||
             isa<scf::InParallelOp>(user->getParentOp()))
        user = user->getParentOp();
      if (!constant->getBlock()->findAncestorOpInBlock(*user) ||
          user->isAncestor(constant))
        user = constant;
      ImplicitLocOpBuilder builder(constant.getLoc(), user);
      Attribute value = splat.getSplatValue<Attribute>();
      Type element = type.getElementType();
      Value number =
          isa<ComplexType>(element)
              ? Value(complex::ConstantOp::create(builder, element,
                                                  cast<ArrayAttr>(value)))
              : arith::ConstantOp::create(builder, cast<TypedAttr>(value));
      Value empty = tensor::EmptyOp::create(builder, type, ValueRange());
      use.set(linalg::FillOp::create(builder, number, empty).getResult(0));
    }
    constant.erase();
  });
}
