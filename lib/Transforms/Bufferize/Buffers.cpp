//===- Buffers.cpp - Mending what One-Shot leaves -------------------------===//

#include "Transforms/Bufferize/Buffers.h"

#include "Analysis/Sizes.h"
#include "Transforms/Utils/ViewBuilder.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace memplan;

void memplan::copyIfNotDense(memref::CastOp cast) {
  auto from = dyn_cast<MemRefType>(cast.getSource().getType());
  auto to = dyn_cast<MemRefType>(cast.getType());
  if (!from || !to || from.getLayout().isIdentity() ||
      !to.getLayout().isIdentity())
    return;
  auto [strides, offset] = from.getStridesAndOffset();
  if (offset == 0 && ShapedType::isStaticShape(strides) &&
      strides == to.getStridesAndOffset().first)
    return;
  IRRewriter rewriter(cast);
  rewriter.replaceOp(cast, createHeapCopy(rewriter, cast.getSource(), to));
}

void memplan::computeSizesOnEntry(FunctionOpInterface function) {
  if (function.isExternal())
    return;
  Sizes sizes;
  SmallVector<std::pair<Value, Size>> known;
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<gpu::LaunchOp>(op))
      return WalkResult::skip();
    for (Value result : op->getResults())
      if (Sizes::isSizeType(result.getType()) &&
          !op->hasTrait<OpTrait::ConstantLike>())
        if (Size size = sizes.get(result); sizes.isKnownOnEntry(size))
          known.emplace_back(result, size);
    return WalkResult::advance();
  });
  auto builder = OpBuilder::atBlockBegin(&function.front());
  Sizes::Built built;
  SmallVector<Value> computed = llvm::map_to_vector(known, [&](auto &entry) {
    auto &[value, size] = entry;
    return sizes.build(builder, value.getLoc(), size, value.getType(), built);
  });
  for (auto [entry, value] : llvm::zip(known, computed))
    entry.first.replaceAllUsesWith(value);

  // Nothing moves past an assertion, so those on the shapes come first.
  Operation *start = &*builder.getInsertionPoint();
  DenseSet<Value> onEntry(computed.begin(), computed.end()), checked;
  SmallVector<cf::AssertOp> idle;
  for (auto check : llvm::to_vector(function.front().getOps<cf::AssertOp>()))
    if (matchPattern(check.getArg(), m_One()) ||
        (onEntry.contains(check.getArg()) &&
         !checked.insert(check.getArg()).second))
      idle.push_back(check);
    else if (onEntry.contains(check.getArg()) && check != start)
      check->moveBefore(start);
  for (cf::AssertOp check : idle)
    check.erase();
}

void memplan::shortenReshapes(FunctionOpInterface function) {
  Sizes sizes;
  auto getDynamicSizes = [&](Value view) {
    SmallVector<Size> found;
    auto type = cast<MemRefType>(view.getType());
    for (int64_t dim : llvm::seq(type.getRank()))
      if (type.isDynamicDim(dim))
        found.push_back(sizes.getDim(view, dim));
    return found;
  };
  function->walk([&](memref::ExpandShapeOp view) {
    MemRefType type = view.getResultType();
    Value source = view.getSrc();
    while (!type.hasStaticShape() &&
           isa_and_present<memref::CollapseShapeOp, memref::ExpandShapeOp>(
               source.getDefiningOp())) {
      source = source.getDefiningOp()->getOperand(0);
      if (getDynamicSizes(source) != getDynamicSizes(view))
        continue;
      OpBuilder builder(view);
      Value direct = createReshape(builder, source, type.getShape());
      if (direct && direct.getType() == type)
        return view.replaceAllUsesWith(direct);
    }
  });
}
