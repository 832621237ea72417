//===- Primitives.cpp - Down to what LLVM can express ---------------------===//

#include "Backend/Host/HostLowering.h"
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
  pm.addNestedPass<func::FuncOp>(arith::createArithExpandOpsPass());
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
  return runPasses(module, run, addBufferPasses);
}

/// Upstream lowers any other copy to a call into MLIR's runtime library.
static bool lowersToMemcpy(memref::CopyOp op) {
  return !op->getParentOfType<gpu::GPUModuleOp>() &&
         llvm::all_of(op->getOperandTypes(), [](Type type) {
           return cast<MemRefType>(type).getLayout().isIdentity();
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

/// Neither LLVM nor libdevice has `powi` for an exponent of another width.
static LogicalResult useInt32Exponent(math::FPowIOp op,
                                      PatternRewriter &rewriter) {
  Value exponent = op.getRhs();
  unsigned bits = getElementTypeOrSelf(exponent).getIntOrFloatBitWidth();
  if (bits == 32)
    return failure();
  Type type = rewriter.getI32Type();
  if (auto shaped = dyn_cast<ShapedType>(exponent.getType()))
    type = shaped.clone(type);
  APInt known;
  Location loc = op.getLoc();
  if (bits < 32)
    exponent = arith::ExtSIOp::create(rewriter, loc, type, exponent);
  else if (matchPattern(exponent, m_ConstantInt(&known)) &&
           known.isSignedIntN(32))
    exponent = arith::TruncIOp::create(rewriter, loc, type, exponent);
  else {
    rewriter.replaceOpWithNewOp<math::PowFOp>(
        op, op.getLhs(),
        arith::SIToFPOp::create(rewriter, loc, op.getType(), exponent));
    return success();
  }
  rewriter.replaceOpWithNewOp<math::FPowIOp>(op, op.getLhs(), exponent);
  return success();
}

/// Squares and multiplies. Upstream outlines this into a function that kernels
/// cannot call.
static LogicalResult expandIntegerPower(math::IPowIOp op,
                                        PatternRewriter &rewriter) {
  Type type = op.getType();
  if (!type.isIntOrIndex())
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  auto getConstant = [&](int64_t value) -> Value {
    return arith::ConstantOp::create(builder,
                                     builder.getIntegerAttr(type, value));
  };
  auto compare = [&](arith::CmpIPredicate predicate, Value lhs, int64_t rhs) {
    return arith::CmpIOp::create(builder, predicate, lhs, getConstant(rhs));
  };
  Value one = getConstant(1);
  auto hasBitsLeft = [&](OpBuilder &, Location, ValueRange state) {
    scf::ConditionOp::create(
        builder, compare(arith::CmpIPredicate::ne, state[2], 0), state);
  };
  auto takeBit = [&](OpBuilder &, Location, ValueRange state) {
    Value power = state[0], square = state[1], bits = state[2];
    Value isOdd = compare(arith::CmpIPredicate::ne,
                          arith::AndIOp::create(builder, bits, one), 0);
    scf::YieldOp::create(
        builder,
        ValueRange{arith::MulIOp::create(
                       builder, power,
                       arith::SelectOp::create(builder, isOdd, square, one)),
                   arith::MulIOp::create(builder, square, square),
                   arith::ShRUIOp::create(builder, bits, one)});
  };
  auto loop = scf::WhileOp::create(builder, TypeRange{type, type, type},
                                   ValueRange{one, op.getLhs(), op.getRhs()},
                                   hasBitsLeft, takeBit);
  // A negative power rounds to zero, unless the base is 1 or -1.
  Value vanishes = arith::AndIOp::create(
      builder, compare(arith::CmpIPredicate::slt, op.getRhs(), 0),
      compare(arith::CmpIPredicate::ne,
              math::AbsIOp::create(builder, op.getLhs()), 1));
  rewriter.replaceOpWithNewOp<arith::SelectOp>(op, vanishes, getConstant(0),
                                               loop.getResult(0));
  return success();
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
  populateMathAlgebraicSimplificationPatterns(patterns);
  math::populateExpansionPatterns(patterns, {"clampf"});
  patterns.add(useInt32Exponent).add(expandIntegerPower);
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
  if (failed(runPasses(module, run, addBranchPasses)))
    return failure();
  // Unrolled transfers leave 1-D ones, with masks.
  auto found = module.walk(
      [](VectorTransferOpInterface) { return WalkResult::interrupt(); });
  if (found.wasInterrupted())
    expandCompositeOps(module);
  return success();
}
