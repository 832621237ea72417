//===- StandIn.cpp - Addresses in buffers of dynamic shape ----------------===//

#include "Analysis/Memory/StandIn.h"

#include "Analysis/Memory/Views.h"
#include "Analysis/Sizes.h"
#include "Dialect/ScaledArena.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace memplan;

SmallVector<int64_t> memplan::withStandIns(ArrayRef<int64_t> shape) {
  SmallVector<int64_t> sizes(shape);
  llvm::replace(sizes, ShapedType::kDynamic, kStandIn);
  return sizes;
}

/// Whether each group that has a dynamic size has only ones beside it.
static bool keepsDynamicApart(ArrayRef<ReassociationIndices> groups,
                              ArrayRef<int64_t> fine,
                              ArrayRef<int64_t> coarse) {
  return llvm::all_of(llvm::zip(groups, coarse), [&](auto pair) {
    const auto &[group, whole] = pair;
    auto count = [&](int64_t size) {
      return llvm::count_if(group,
                            [&](int64_t dim) { return fine[dim] == size; });
    };
    return count(ShapedType::kDynamic) == ShapedType::isDynamic(whole) &&
           (ShapedType::isStatic(whole) || count(1) + 1 == std::ssize(group));
  });
}

static LogicalResult applySlice(memref::SubViewOp slice,
                                StandInLayout &layout) {
  llvm::SmallBitVector dropped = slice.getDroppedDims();
  SmallVector<int64_t> strides;
  Sizes sizes;
  for (auto [dim, offset, size, step] :
       llvm::enumerate(slice.getStaticOffsets(), slice.getMixedSizes(),
                       slice.getStaticStrides())) {
    bool isDynamic = slice.getSourceType().isDynamicDim(dim);
    if (ShapedType::isDynamic(offset) || isa<Value>(size) != isDynamic ||
        (isDynamic &&
         (offset != 0 || step != 1 ||
          sizes.get(size) != sizes.getDim(slice.getSource(), dim))))
      return failure();
    layout.offset += offset * layout.strides[dim];
    if (!dropped[dim])
      strides.push_back(step * layout.strides[dim]);
  }
  layout.strides = std::move(strides);
  return success();
}

static LogicalResult applyView(Operation *op, StandInLayout &layout) {
  ArrayRef<int64_t> from =
      cast<ShapedType>(op->getOperand(0).getType()).getShape();
  ArrayRef<int64_t> to = cast<ShapedType>(op->getResultTypes()[0]).getShape();
  if (auto slice = dyn_cast<memref::SubViewOp>(op))
    return applySlice(slice, layout);
  if (isa<memref::CastOp>(op))
    return success(from == to);

  SmallVector<int64_t> strides(to.size(), 1);
  if (auto expand = dyn_cast<memref::ExpandShapeOp>(op)) {
    SmallVector<ReassociationIndices, 4> groups =
        expand.getReassociationIndices();
    if (!keepsDynamicApart(groups, to, from))
      return failure();
    SmallVector<int64_t> sizes = withStandIns(to);
    for (auto [group, stride] : llvm::zip(groups, layout.strides))
      for (int64_t dim : llvm::reverse(group))
        stride = (strides[dim] = stride) * sizes[dim];
  } else {
    auto groups = cast<memref::CollapseShapeOp>(op).getReassociationIndices();
    if (!keepsDynamicApart(groups, from, to))
      return failure();
    for (auto [group, stride] : llvm::zip(groups, strides))
      for (int64_t dim : group)
        stride = from[dim] == 1 ? stride : layout.strides[dim];
  }
  layout.strides = std::move(strides);
  return success();
}

std::optional<StandInLayout> memplan::getStandInLayout(Value view) {
  Value root = getRoot(view);
  auto type = dyn_cast<MemRefType>(root.getType());
  if (!type || !type.getLayout().isIdentity())
    return std::nullopt;
  if (type.hasStaticShape()) {
    auto own = cast<MemRefType>(view.getType());
    auto [strides, offset] = own.getStridesAndOffset();
    if (!own.hasStaticShape() || ShapedType::isDynamic(offset) ||
        ShapedType::isDynamicShape(strides))
      return std::nullopt;
    return StandInLayout{std::move(strides), offset};
  }
  SmallVector<Operation *> views;
  for (; view != root; view = views.back()->getOperand(0)) {
    if (!isa<MemRefType>(view.getType()))
      return std::nullopt;
    views.push_back(view.getDefiningOp());
  }
  StandInLayout layout{computeStrides(withStandIns(type.getShape()))};
  for (Operation *op : llvm::reverse(views))
    if (failed(applyView(op, layout)))
      return std::nullopt;
  return layout;
}

std::optional<int64_t> memplan::getPlannedSize(Value view, int64_t dim) {
  Value root = getRoot(view);
  auto type = cast<MemRefType>(view.getType());
  auto whole = dyn_cast<MemRefType>(root.getType());
  if (!whole || whole.getNumDynamicDims() != type.getNumDynamicDims())
    return std::nullopt;
  // A view's dynamic dimensions are taken to be its root's, in order.
  int64_t own = 0;
  while (!whole.isDynamicDim(own) ||
         whole.getDynamicDimIndex(own) != type.getDynamicDimIndex(dim))
    ++own;
  auto function =
      dyn_cast<FunctionOpInterface>(root.getParentBlock()->getParentOp());
  if (ScalingAttr scaling = function ? kScalingAttr.get(function) : nullptr)
    for (auto [symbol, size] :
         llvm::zip(getDynamicDims(function), scaling.getSizes().asArrayRef()))
      if (symbol.first == root && symbol.second == own)
        return size;
  return getDeclaredBound(root, own);
}
