//===- Primitives.cpp - Down to what LLVM can express ---------------------===//

#include "Backend/Host/ExpandMath.h"
#include "Backend/Host/ExpandViews.h"
#include "Backend/Host/HostLowering.h"
#include "Backend/MemRef/ArenaViews.h"
#include "mlir/Conversion/Passes.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Passes.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace memplan;

static constexpr unsigned kWarpSize = 32, kShuffleBits = 32;

static void addBufferPasses(OpPassManager &pm) {
  pm.addPass(memref::createExpandOpsPass());
  pm.addPass(memref::createExpandReallocPass());
  pm.addPass(bufferization::createLowerDeallocationsPass());
  pm.addPass(createConvertBufferizationToMemRefPass());
}

static void addLoopPasses(OpPassManager &pm) {
  pm.addPass(createConvertLinalgToLoopsPass());
  pm.addPass(createForallToForLoopPass());
  pm.addPass(createConvertComplexToStandardPass());
  pm.addPass(createLowerAffinePass());
}

static void addBranchPasses(OpPassManager &pm) {
  pm.addPass(createConvertVectorToSCFPass(
      VectorTransferToSCFOptions().enableFullUnroll()));
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
  // Not in kernels, where a maximum is one instruction.
  pm.addNestedPass<func::FuncOp>(
      arith::createArithExpandOpsPass({.includeBf16 = true}));
  pm.addPass(createCSEPass());
  pm.addPass(createSCFToControlFlowPass());
}

void memplan::insertLoweringDialects(DialectRegistry &registry) {
  registry.insert<LLVM::LLVMDialect, NVVM::NVVMDialect, func::FuncDialect,
                  gpu::GPUDialect, linalg::LinalgDialect, math::MathDialect,
                  vector::VectorDialect>();
  OpPassManager pm(ModuleOp::getOperationName());
  addBufferPasses(pm);
  addLoopPasses(pm);
  addBranchPasses(pm);
  pm.getDependentDialects(registry);
}

static LogicalResult runPasses(ModuleOp module, PassRunner run,
                               void (*add)(OpPassManager &)) {
  OpPassManager pm(ModuleOp::getOperationName());
  add(pm);
  return run(pm, module);
}

LogicalResult memplan::simplifyBufferOps(ModuleOp module, PassRunner run) {
  serializeAsyncOps(module);
  expandTransfers(module);
  return runPasses(module, run, addBufferPasses);
}

bool memplan::lowersToMemcpy(memref::CopyOp op) {
  return !op->getParentOfType<gpu::GPUModuleOp>() &&
         llvm::all_of(op->getOperandTypes(), [](Type type) {
           auto buffer = dyn_cast<MemRefType>(type);
           return buffer &&
                  (buffer.getLayout().isIdentity() ||
                   (memref::isStaticShapeAndContiguousRowMajor(buffer) &&
                    buffer.getNumElements() > 0));
         });
}

static void expandCopies(ModuleOp module) {
  module.walk([](memref::CopyOp op) {
    if (!llvm::all_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>) ||
        lowersToMemcpy(op))
      return;
    OpBuilder builder(op);
    linalg::CopyOp::create(builder, op.getLoc(), op.getSource(),
                           op.getTarget());
    op.erase();
  });
}

static void populateVectorExpansions(RewritePatternSet &patterns) {
  using namespace mlir::vector;
  populateVectorBitCastLoweringPatterns(patterns);
  populateVectorBroadcastLoweringPatterns(patterns);
  populateVectorContractLoweringPatterns(patterns, VectorContractLowering::Dot);
  populateVectorFromElementsUnrollPatterns(patterns);
  populateVectorGatherLoweringPatterns(patterns);
  populateVectorInsertExtractStridedSliceTransforms(patterns);
  populateVectorInterleaveLoweringPatterns(patterns);
  populateVectorMaskLoweringPatternsForSideEffectingOps(patterns);
  populateVectorMaskMaterializationPatterns(patterns,
                                            /*force32BitVectorIndices=*/true);
  populateVectorMaskOpLoweringPatterns(patterns);
  populateVectorMultiReductionLoweringPatterns(
      patterns, VectorMultiReductionLowering::InnerParallel);
  populateVectorRankReducingFMAPattern(patterns);
  populateVectorScanLoweringPatterns(patterns);
  populateVectorShapeCastLoweringPatterns(patterns);
  populateVectorStepLoweringPatterns(patterns);
  populateVectorToElementsUnrollPatterns(patterns);
  populateVectorTransferLoweringPatterns(patterns, /*maxTransferRank=*/1);
  populateVectorTransferPermutationMapLoweringPatterns(patterns);
  populateVectorTransposeLoweringPatterns(patterns,
                                          VectorTransposeLowering::EltWise);
}

/// Rewrites the ops that are defined by other ops of their own level.
static void expandCompositeOps(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  populateVectorExpansions(patterns);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  populateMathExpansions(patterns);
  populateGpuGlobalIdPatterns(patterns);
  populateGpuSubgroupIdPatterns(patterns);
  populateGpuShufflePatterns(patterns);
  populateGpuBreakDownSubgroupReducePatterns(patterns, kShuffleBits,
                                             /*benefit=*/2);
  populateGpuLowerSubgroupReduceToShufflePatterns(patterns, kWarpSize);
  populateGpuLowerClusteredSubgroupReduceToShufflePatterns(patterns, kWarpSize);
  // An op that is left is reported when it fails to convert.
  (void)applyPatternsGreedily(
      module, std::move(patterns),
      GreedyRewriteConfig().setRegionSimplificationLevel(
          GreedySimplifyRegionLevel::Disabled));
}

LogicalResult memplan::lowerToPrimitives(ModuleOp module, PassRunner run) {
  expandCopies(module);
  if (failed(runPasses(module, run, addLoopPasses)))
    return failure();
  expandCompositeOps(module);
  expandReshapes(module);
  if (failed(runPasses(module, run, addBranchPasses)))
    return failure();
  // Unrolled transfers leave 1-D ones, with masks.
  auto found = module.walk(
      [](VectorTransferOpInterface) { return WalkResult::interrupt(); });
  if (found.wasInterrupted())
    expandCompositeOps(module);
  return success();
}
