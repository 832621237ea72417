//===- Simplify.cpp - The upstream rewrites that are safe -----------------===//

#include "Transforms/Bufferize/Simplify.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

static LogicalResult inlineKnownBranch(scf::IfOp op,
                                       PatternRewriter &rewriter) {
  std::optional<int64_t> condition = getConstantIntValue(op.getCondition());
  if (!condition)
    return failure();
  SmallVector<Value> results;
  if (Block *taken = *condition ? op.thenBlock() : op.elseBlock()) {
    results = taken->back().getOperands();
    rewriter.eraseOp(&taken->back());
    rewriter.inlineBlockBefore(taken, op);
  }
  rewriter.replaceOp(op, results);
  return success();
}

/// Replaces each result of `op` that has a value in `same` by that value, and
/// takes it out of the op, and of its regions' arguments and terminators.
static LogicalResult dropResults(Operation *op, ArrayRef<Value> same,
                                 PatternRewriter &rewriter) {
  if (llvm::none_of(same, [](Value value) { return value != nullptr; }))
    return failure();
  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       op->getResultTypes(), op->getAttrs());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  for (size_t index : llvm::reverse(llvm::seq(same.size()))) {
    if (!same[index])
      continue;
    state.types.erase(&state.types[index]);
    for (auto &region : state.regions)
      region->front().back().eraseOperand(index);
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      state.operands.erase(
          &state.operands[loop.getNumControlOperands() + index]);
      Block &body = state.regions.front()->front();
      rewriter.replaceAllUsesWith(body.getArgument(index + 1), same[index]);
      body.eraseArgument(index + 1);
    }
  }
  auto kept = rewriter.create(state)->result_begin();
  rewriter.replaceOp(op, llvm::map_to_vector(same, [&](Value value) -> Value {
                       return value ? value : *kept++;
                     }));
  return success();
}

/// A buffer that is updated in place need not pass through control flow.
static LogicalResult bypassBranch(scf::IfOp op, PatternRewriter &rewriter) {
  SmallVector<Value> same(op.getNumResults());
  for (auto [index, value] : llvm::enumerate(same))
    if (op.thenYield().getOperand(index) == op.elseYield().getOperand(index))
      value = op.thenYield().getOperand(index);
  return dropResults(op, same, rewriter);
}

static LogicalResult bypassLoop(scf::ForOp op, PatternRewriter &rewriter) {
  SmallVector<Value> same;
  for (auto [first, carried, next] : llvm::zip(
           op.getInitArgs(), op.getRegionIterArgs(), op.getYieldedValues()))
    same.push_back(next == carried || next == first ? first : Value());
  return dropResults(op, same, rewriter);
}

/// Inserting a slice that was updated in place copies it to itself.
static LogicalResult eraseSelfCopy(memref::CopyOp op,
                                   PatternRewriter &rewriter) {
  auto from = op.getSource().getDefiningOp<memref::SubViewOp>();
  auto to = op.getTarget().getDefiningOp<memref::SubViewOp>();
  if (!from || !to || from.getSource() != to.getSource() ||
      !from.isSameAs(to, isEqualConstantIntOrValue))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

/// A tensor's type does not depend on where a slice starts, or on its steps.
template <typename Op>
static LogicalResult foldSlicePosition(Op op, PatternRewriter &rewriter) {
  SmallVector<OpFoldResult> offsets = op.getMixedOffsets();
  SmallVector<OpFoldResult> strides = op.getMixedStrides();
  bool changed = succeeded(foldDynamicOffsetSizeList(offsets));
  changed |= succeeded(foldDynamicStrideList(strides));
  ArrayRef<int64_t> shape =
      cast<ShapedType>(
          op->getOperand(std::is_same_v<Op, tensor::InsertSliceOp>).getType())
          .getShape();
  // Code that never runs may hold a slice that would not verify.
  if (!changed ||
      !verifyInBoundsSlice(shape, offsets, op.getMixedSizes(), strides).isValid)
    return failure();
  auto [staticOffsets, dynamicOffsets] = decomposeMixedValues(offsets);
  auto [staticStrides, dynamicStrides] = decomposeMixedValues(strides);
  rewriter.modifyOpInPlace(op, [&] {
    op.setStaticOffsets(staticOffsets);
    op.getOffsetsMutable().assign(dynamicOffsets);
    op.setStaticStrides(staticStrides);
    op.getStridesMutable().assign(dynamicStrides);
  });
  return success();
}

template <typename... Ops>
static void addCanonicalizations(RewritePatternSet &patterns) {
  (Ops::getCanonicalizationPatterns(patterns, patterns.getContext()), ...);
}

void memplan::simplify(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  addCanonicalizations<affine::AffineApplyOp, affine::AffineMaxOp,
                       affine::AffineMinOp, memref::AllocOp, memref::CopyOp,
                       tensor::DimOp, tensor::ExtractOp>(patterns);
  patterns.add(inlineKnownBranch)
      .add(bypassBranch)
      .add(bypassLoop)
      .add(eraseSelfCopy)
      .add(foldSlicePosition<tensor::ExtractSliceOp>)
      .add(foldSlicePosition<tensor::InsertSliceOp>);
  // Stopping early leaves a program that is only less simple.
  (void)applyPatternsGreedily(
      module, std::move(patterns),
      GreedyRewriteConfig()
          .setUseTopDownTraversal()
          .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled));
}
