//===- Normalize.cpp - Brings every kind of loop to scf.for ---------------===//

#include "Backend/CUDA/Tile/Loops/LoopNest.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

/// The outermost ops of type `Op` that are not in a user's own kernel.
template <typename... Op>
static SmallVector<Operation *> findOnHost(Operation *function) {
  SmallVector<Operation *> found;
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<Op...>(op))
      found.push_back(op);
    return isa<gpu::LaunchOp, Op...>(op) ? WalkResult::skip()
                                         : WalkResult::advance();
  });
  return found;
}

static LogicalResult lowerAffineLoops(Operation *function) {
  SmallVector<Operation *> roots =
      findOnHost<affine::AffineForOp, affine::AffineParallelOp,
                 affine::AffineIfOp, affine::AffineLoadOp,
                 affine::AffineStoreOp, affine::AffineVectorLoadOp,
                 affine::AffineVectorStoreOp>(function);
  if (roots.empty())
    return success();
  ConversionTarget target(*function->getContext());
  target.markUnknownOpDynamicallyLegal([](Operation *op) {
    return !isa_and_present<affine::AffineDialect>(op->getDialect()) ||
           isa<affine::AffineDelinearizeIndexOp,
               affine::AffineLinearizeIndexOp>(op);
  });
  RewritePatternSet patterns(function->getContext());
  populateAffineToStdConversionPatterns(patterns);
  populateAffineToVectorConversionPatterns(patterns);
  return applyPartialConversion(roots, target, std::move(patterns));
}

static void unnestParallel(IRRewriter &rewriter, scf::ParallelOp parallel,
                           DenseSet<Operation *> &declaredParallel) {
  rewriter.setInsertionPoint(parallel);
  scf::LoopNest nest =
      scf::buildLoopNest(rewriter, parallel.getLoc(), parallel.getLowerBound(),
                         parallel.getUpperBound(), parallel.getStep());
  SmallVector<Value> indices;
  for (scf::ForOp loop : nest.loops) {
    indices.push_back(loop.getInductionVar());
    declaredParallel.insert(loop);
  }
  rewriter.eraseOp(parallel.getBody()->getTerminator());
  rewriter.inlineBlockBefore(parallel.getBody(),
                             nest.loops.back().getBody()->getTerminator(),
                             indices);
  rewriter.eraseOp(parallel);
}

LogicalResult tile::normalizeLoops(Operation *function,
                                   DenseSet<Operation *> &declaredParallel) {
  if (failed(lowerAffineLoops(function)))
    return failure();
  IRRewriter rewriter(function->getContext());
  auto isOnHost = [](Operation *op) {
    return !op->getParentOfType<gpu::LaunchOp>();
  };
  function->walk([&](scf::ForallOp loop) {
    // One with results stays, and runs in order.
    if (isOnHost(loop) && loop.getNumResults() == 0)
      (void)scf::forallToParallelLoop(rewriter, loop);
  });
  function->walk([&](scf::ParallelOp loop) {
    if (isOnHost(loop) && loop.getNumResults() == 0)
      unnestParallel(rewriter, loop, declaredParallel);
  });
  return success();
}
