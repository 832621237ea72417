//===- ViewBuilder.cpp - Rebuilding views ---------------------------------===//

#include "Transforms/Utils/ViewBuilder.h"

#include "Analysis/Memory/StandIn.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace memplan;

namespace {
/// The shortest runs of dimensions that hold equally many elements in two
/// shapes. There are none if the shapes hold one element.
struct MatchingRuns {
  MatchingRuns(ArrayRef<int64_t> fromShape, ArrayRef<int64_t> toShape);
  SmallVector<ReassociationIndices> from, to;
};
} // namespace

MatchingRuns::MatchingRuns(ArrayRef<int64_t> fromShape,
                           ArrayRef<int64_t> toShape) {
  int64_t total = ShapedType::getNumElements(fromShape);
  int64_t i = 0, j = 0, fromSeen = 1, toSeen = 1;
  while (fromSeen < total) {
    from.emplace_back();
    to.emplace_back();
    for (int64_t start = fromSeen; fromSeen == start || fromSeen != toSeen;) {
      if (fromSeen <= toSeen) {
        from.back().push_back(i);
        fromSeen *= fromShape[i++];
      } else {
        to.back().push_back(j);
        toSeen *= toShape[j++];
      }
    }
  }
  if (from.empty())
    return;
  llvm::append_range(from.back(), llvm::seq<int64_t>(i, fromShape.size()));
  llvm::append_range(to.back(), llvm::seq<int64_t>(j, toShape.size()));
}

OpFoldResult memplan::createSize(OpBuilder &builder, Value view, int64_t dim) {
  auto type = cast<MemRefType>(view.getType());
  if (!type.isDynamicDim(dim))
    return builder.getIndexAttr(type.getDimSize(dim));
  if (auto interval = view.getDefiningOp<IntervalOp>())
    return Value(interval.getDynamicSizes()[type.getDynamicDimIndex(dim)]);
  if (auto expand = view.getDefiningOp<memref::ExpandShapeOp>())
    return expand.getMixedOutputShape()[dim];
  if (auto collapse = view.getDefiningOp<memref::CollapseShapeOp>()) {
    auto parts = llvm::filter_to_vector(
        collapse.getReassociationIndices()[dim], [&](int64_t part) {
          return collapse.getSrcType().getDimSize(part) != 1;
        });
    if (parts.size() == 1)
      return createSize(builder, collapse.getSrc(), parts.front());
  }
  return builder.createOrFold<memref::DimOp>(view.getLoc(), view, dim);
}

IntervalOp memplan::cloneWithShape(OpBuilder &builder, IntervalOp model,
                                   ArrayRef<int64_t> shape) {
  auto clone = cast<IntervalOp>(builder.clone(*model));
  Value(clone).setType(model.getType().clone(shape));
  if (!model.getBounds())
    return clone;
  SmallVector<int64_t> bounds(shape);
  for (auto [size, bound] :
       llvm::zip(model.getType().getShape(), *model.getBounds()))
    if (ShapedType::isDynamic(size))
      *llvm::find(bounds, ShapedType::kDynamic) = bound;
  clone.setBounds(ArrayRef(bounds));
  return clone;
}

/// The number of elements before, between and after the dynamic dimensions.
static SmallVector<int64_t> getStaticBlocks(ArrayRef<int64_t> shape) {
  SmallVector<int64_t> blocks = {1};
  for (int64_t size : shape)
    if (ShapedType::isDynamic(size))
      blocks.push_back(1);
    else
      blocks.back() *= size;
  return blocks;
}

Value memplan::createReshape(OpBuilder &builder, Value view,
                             ArrayRef<int64_t> shape) {
  auto type = cast<MemRefType>(view.getType());
  if (type.getShape() == shape)
    return view;
  if (getStaticBlocks(type.getShape()) != getStaticBlocks(shape) ||
      llvm::is_contained(shape, 0))
    return nullptr;
  SmallVector<OpFoldResult> sizes =
      getAsIndexOpFoldResult(builder.getContext(), shape);
  const int64_t *next = shape.begin();
  for (int64_t dim : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dim)) {
      next = std::find(next, shape.end(), ShapedType::kDynamic);
      sizes[next++ - shape.begin()] = createSize(builder, view, dim);
    }
  MatchingRuns runs(withStandIns(type.getShape()), withStandIns(shape));
  if (std::ssize(runs.from) < type.getRank()) {
    if (!memref::CollapseShapeOp::isGuaranteedCollapsible(type, runs.from))
      return nullptr;
    view = memref::CollapseShapeOp::create(builder, view.getLoc(), view,
                                           runs.from);
  }
  if (runs.to.size() < shape.size())
    view = memref::ExpandShapeOp::create(builder, view.getLoc(), shape, view,
                                         runs.to, sizes);
  return view;
}

/// Builds for `user` the view of `replacement` that `view` is of its root.
static Value rebuildView(Value view, Value replacement, Operation *user) {
  Operation *old = view.getDefiningOp();
  if (!isPlainView(old))
    return replacement;
  Value source = rebuildView(old->getOperand(0), replacement, user);
  if (!source)
    return nullptr;
  OpBuilder builder(user->isProperAncestor(old) ? old : user);
  if (source.getType() == old->getOperand(0).getType()) {
    Operation *clone = builder.clone(*old);
    clone->setOperand(0, source);
    return clone->getResult(0);
  }
  if (isa<memref::CastOp>(old))
    return nullptr;
  ArrayRef<int64_t> shape = cast<MemRefType>(view.getType()).getShape();
  if (auto slice = dyn_cast<memref::SubViewOp>(old))
    source = memref::SubViewOp::create(
        builder, old->getLoc(), source, slice.getMixedOffsets(),
        slice.getMixedSizes(), slice.getMixedStrides());
  return createReshape(builder, source, shape);
}

static bool takesAnyLayout(Operation *op) {
  if (auto structured = dyn_cast<linalg::GenericOp>(op))
    return !structured.getLibraryCall();
  return isa<linalg::LinalgOp, memref::CopyOp, memref::LoadOp, memref::StoreOp,
             affine::AffineLoadOp, affine::AffineStoreOp>(op) &&
         !op->hasAttr("alignment");
}

LogicalResult memplan::redirectAccesses(ArrayRef<Operation *> users, Value root,
                                        Value replacement) {
  // Only a twin of the root is sure to be as well aligned.
  auto old = root.getDefiningOp<IntervalOp>();
  auto twin = replacement.getDefiningOp<IntervalOp>();
  bool isTwin = old && twin && old.getType() == twin.getType() &&
                old.getAlignment() == twin.getAlignment();

  SmallVector<std::pair<OpOperand *, Value>> edits;
  for (Operation *user : users) {
    SmallVector<OpOperand *> uses;
    user->walk([&](Operation *op) {
      if (isPlainView(op) || isa<memref::DimOp>(op))
        return;
      for (OpOperand &use : op->getOpOperands())
        if (getRoot(use.get()) == root)
          uses.push_back(&use);
    });
    for (OpOperand *use : uses) {
      Value view = rebuildView(use->get(), replacement, user);
      if (!view || (!isTwin && !takesAnyLayout(use->getOwner())))
        return failure();
      edits.emplace_back(use, view);
    }
  }
  for (auto [use, view] : edits)
    use->set(view);
  return success();
}

LogicalResult memplan::hoistAbove(Value value, Operation *point) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getBlock() != point->getBlock() || op->isBeforeInBlock(point))
    return success();
  // A dynamic size may be guarded by an assertion on the way.
  auto interval = dyn_cast<IntervalOp>(op);
  bool isFixedAllocation =
      isa<IntervalOp, memref::AllocOp>(op) &&
      op->getNumOperands() == (interval && interval.getExtents()
                                   ? interval.getDynamicSizes().size()
                                   : 0);
  if (op->getNumRegions() ||
      !(isFixedAllocation || isPlainView(op) || isPure(op)))
    return failure();
  for (Value operand : op->getOperands())
    if (failed(hoistAbove(operand, point)))
      return failure();
  op->moveBefore(point);
  return success();
}

void memplan::eraseUnusedViews(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->use_empty() &&
        (isPlainView(op) ||
         isa<IntervalOp, memref::DimOp, memref::GetGlobalOp, arith::ConstantOp>(
             op)))
      op->erase();
  });
}

IntervalOp memplan::renewInterval(IntervalOp interval,
                                  ArrayRef<Operation *> users) {
  auto twin = cast<IntervalOp>(OpBuilder(users.front()).clone(*interval));
  if (failed(redirectAccesses(users, interval, twin)))
    llvm::report_fatal_error("an op refused the twin of its interval");
  return twin;
}

/// Storage with the layout of `source`, for a type that no dense buffer has.
static Value allocateWithSameLayout(OpBuilder &builder, Value source) {
  Location loc = source.getLoc();
  auto type = cast<MemRefType>(source.getType());
  auto layout = memref::ExtractStridedMetadataOp::create(builder, loc, source);
  Value one = arith::ConstantIndexOp::create(builder, loc, 1);
  Value span = arith::AddIOp::create(builder, loc, layout.getOffset(), one);
  for (auto [size, stride] : llvm::zip(layout.getSizes(), layout.getStrides()))
    span = arith::AddIOp::create(
        builder, loc, span, arith::MulIOp::create(builder, loc, size, stride));
  Value storage =
      memref::AllocOp::create(builder, loc, OpFoldResult(span),
                              type.getElementType(), type.getMemorySpace());
  return memref::ReinterpretCastOp::create(
      builder, loc, type, storage, layout.getConstifiedMixedOffset(),
      layout.getConstifiedMixedSizes(), layout.getConstifiedMixedStrides());
}

Value memplan::createHeapCopy(OpBuilder &builder, Value source,
                              MemRefType type) {
  Location loc = source.getLoc();
  MemRefType dense = MemRefType::Builder(type).setLayout({});
  bool canBeDense = type.getLayout().isIdentity() ||
                    llvm::all_of_zip(type.getStridesAndOffset().first,
                                     dense.getStridesAndOffset().first,
                                     [](int64_t stated, int64_t stride) {
                                       return ShapedType::isDynamic(stated) ||
                                              stated == stride;
                                     });
  Value copy =
      canBeDense && memref::CastOp::areCastCompatible({dense}, {type})
          ? memref::AllocOp::create(
                builder, loc, memref::getMixedSizes(builder, loc, source),
                type.getElementType(), type.getMemorySpace())
          : allocateWithSameLayout(builder, source);
  memref::CopyOp::create(builder, loc, source, copy);
  return builder.createOrFold<memref::CastOp>(loc, type, copy);
}
