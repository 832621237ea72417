//===- InPlace.cpp - When one op may overwrite what it reads --------------===//

#include "Verify/InPlace.h"

#include "Verify/Effects.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;

/// The stride of `use`'s operand along each loop that has more than one trip,
/// and zero along the others. Nothing, if one is not constant.
static std::optional<SmallVector<int64_t>> getLoopStrides(linalg::LinalgOp op,
                                                          OpOperand &use) {
  auto type = cast<MemRefType>(use.get().getType());
  SmallVector<int64_t> strides, result(op.getNumLoops());
  int64_t offset = 0;
  if (failed(type.getStridesAndOffset(strides, offset)))
    return std::nullopt;
  for (auto [index, extent, stride] :
       llvm::zip_equal(op.getMatchingIndexingMap(&use).getResults(),
                       type.getShape(), strides)) {
    if (extent == 1)
      continue;
    auto loop = dyn_cast<AffineDimExpr>(index);
    if (!loop || ShapedType::isDynamic(stride) || result[loop.getPosition()])
      return std::nullopt;
    result[loop.getPosition()] = stride;
  }
  return result;
}

/// Whether every iteration of `op` finds an element of its own at one address
/// in both operands, given that they start together.
static bool visitsInStep(linalg::LinalgOp op, OpOperand &written,
                         OpOperand &read) {
  AffineMap map = op.getMatchingIndexingMap(&written);
  for (auto [loop, trips] : llvm::enumerate(op.getStaticLoopRanges()))
    if (trips != 1 &&
        !map.getResultPosition(getAffineDimExpr(loop, op.getContext())))
      return false;
  // The loops that walk a dense operand, outermost first.
  auto getOrder =
      [&](OpOperand &use) -> std::optional<SmallVector<AffineExpr>> {
    auto type = cast<MemRefType>(use.get().getType());
    SmallVector<AffineExpr> loops;
    for (auto [index, extent] : llvm::zip_equal(
             op.getMatchingIndexingMap(&use).getResults(), type.getShape()))
      if (extent != 1)
        loops.push_back(index);
    if (type.getLayout().isIdentity() &&
        llvm::all_of(loops, llvm::IsaPred<AffineDimExpr>))
      return loops;
    return std::nullopt;
  };
  if (getOrder(written) && getOrder(written) == getOrder(read))
    return true;
  std::optional<SmallVector<int64_t>> strides = getLoopStrides(op, written);
  return strides && strides == getLoopStrides(op, read);
}

/// Whether a kernel's threads each load elements of one parameter, and then
/// store the same elements of the other. Each access must stand outside any
/// loop, or in a loop whose counter is among its indices.
static bool kernelWorksInStep(gpu::LaunchFuncOp launch, OpOperand &written,
                              OpOperand &read) {
  auto kernel = SymbolTable::lookupNearestSymbolFrom<gpu::GPUFuncOp>(
      launch, launch.getKernel());
  // The op that a generated kernel stands for has been judged as such.
  if (!kernel || kKernelAttr.get(kernel))
    return kernel != nullptr;
  unsigned first = launch.getKernelOperands().getBeginOperandIndex();
  Value target = kernel.getArgument(written.getOperandNumber() - first);
  Value source = kernel.getArgument(read.getOperandNumber() - first);
  auto store = target.hasOneUse()
                   ? dyn_cast<memref::StoreOp>(*target.user_begin())
                   : nullptr;
  if (!store || source.getType() != target.getType())
    return false;
  for (auto loop = store->getParentOfType<LoopLikeOpInterface>(); loop;
       loop = loop->getParentOfType<LoopLikeOpInterface>())
    if (!llvm::is_contained(store.getIndices(),
                            loop.getSingleInductionVar().value_or(Value())))
      return false;
  return llvm::all_of(source.getUsers(), [&](Operation *user) {
    auto load = dyn_cast<memref::LoadOp>(user);
    return load && load->getBlock() == store->getBlock() &&
           load->isBeforeInBlock(store) &&
           llvm::equal(load.getIndices(), store.getIndices());
  });
}

bool memplan::replacesInPlace(OpOperand &written, OpOperand &read,
                              Views &views) {
  Type newType = written.get().getType(), oldType = read.get().getType();
  if (written.getOwner() != read.getOwner() || !isa<MemRefType>(newType) ||
      !isa<MemRefType>(oldType))
    return false;
  Views::Position target = views.get(written.get());
  auto interval = target.root.getDefiningOp<IntervalOp>();
  if (!interval || !interval.getOver())
    return false;
  Views::Position source = views.get(read.get());
  if (source.root != interval.getOver() ||
      source.root.getDefiningOp<IntervalOp>().getOffset() !=
          interval.getOffset())
    return false;
  if (auto launch = dyn_cast<gpu::LaunchFuncOp>(written.getOwner()))
    return target.first == source.first &&
           kernelWorksInStep(launch, written, read);
  auto op = dyn_cast<linalg::LinalgOp>(written.getOwner());
  return op && target.first && target.first == source.first &&
         getElementBytes(newType) == getElementBytes(oldType) &&
         !isReadByBody(written) && visitsInStep(op, written, read);
}
