//===- Cooperation.cpp - Work that a block's threads share ----------------===//

#include "Backend/CUDA/ToNVVM/Kernels.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace memplan;

namespace {
/// A thread's number in its block, and how many there are.
struct BlockPosition {
  explicit BlockPosition(ImplicitLocOpBuilder &builder)
      : thread(arith::ConstantIndexOp::create(builder, 0)),
        threads(arith::ConstantIndexOp::create(builder, 1)) {
    using gpu::Dimension;
    for (Dimension axis : {Dimension::x, Dimension::y, Dimension::z}) {
      thread = arith::AddIOp::create(
          builder, thread,
          arith::MulIOp::create(builder, threads,
                                gpu::ThreadIdOp::create(builder, axis)));
      threads = arith::MulIOp::create(builder, threads,
                                      gpu::BlockDimOp::create(builder, axis));
    }
  }

  Value thread, threads;
};
} // namespace

void memplan::copyCooperatively(ImplicitLocOpBuilder &builder, Value from,
                                Value to, int64_t count) {
  auto [thread, threads] = BlockPosition(builder);
  auto loop = scf::ForOp::create(
      builder, thread, arith::ConstantIndexOp::create(builder, count), threads);
  gpu::BarrierOp::create(builder);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getBody());
  Value index = loop.getInductionVar();
  memref::StoreOp::create(builder, memref::LoadOp::create(builder, from, index),
                          to, index);
}

static Value combine(ImplicitLocOpBuilder &builder, gpu::AllReduceOp op,
                     Value lhs, Value rhs) {
  if (op.getOp())
    return vector::makeArithReduction(
        builder, op.getLoc(), gpu::convertReductionKind(*op.getOp()), lhs, rhs);
  Block &body = op.getBody().front();
  IRMapping values;
  values.map(body.getArguments(), ValueRange{lhs, rhs});
  for (Operation &step : body.without_terminator())
    builder.clone(step, values);
  return values.lookupOrDefault(body.getTerminator()->getOperand(0));
}

void memplan::expandAllReduce(gpu::AllReduceOp op) {
  auto kernel = op->getParentOfType<gpu::GPUFuncOp>();
  if (!kernel || op.getBody().getBlocks().size() > 1)
    return;
  int64_t mostThreads = Chip().threadsPerBlock;
  if (std::optional<ArrayRef<int32_t>> sizes = kernel.getKnownBlockSize())
    mostThreads = llvm::product_of(*sizes);
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value partial = kernel.addWorkgroupAttribution(
      MemRefType::get(
          mostThreads, op.getType(), AffineMap(),
          builder.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup)),
      op.getLoc());

  auto [thread, threads] = BlockPosition(builder);
  memref::StoreOp::create(builder, op.getValue(), partial, thread);
  gpu::BarrierOp::create(builder);
  // Each round folds the upper half of what is left onto the lower.
  for (int64_t half = llvm::PowerOf2Ceil(mostThreads) / 2; half > 0;
       half /= 2) {
    Value distance = arith::ConstantIndexOp::create(builder, half);
    Value partner = arith::AddIOp::create(builder, thread, distance);
    Value end = arith::MinUIOp::create(
        builder, threads, arith::ConstantIndexOp::create(builder, 2 * half));
    auto works = scf::IfOp::create(
        builder,
        arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, partner, end),
        /*withElseRegion=*/false);
    gpu::BarrierOp::create(builder);
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(works.thenBlock());
    Value own = memref::LoadOp::create(builder, partial, thread);
    Value other = memref::LoadOp::create(builder, partial, partner);
    memref::StoreOp::create(builder, combine(builder, op, own, other), partial,
                            thread);
  }
  Value first = arith::ConstantIndexOp::create(builder, 0);
  op->replaceAllUsesWith(memref::LoadOp::create(builder, partial, first));
  gpu::BarrierOp::create(builder);
  op.erase();
}
