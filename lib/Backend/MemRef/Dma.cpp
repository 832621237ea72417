//===- Dma.cpp - Our transfers, in upstream's ops -------------------------===//

#include "Backend/MemRef/Dma.h"

#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace memplan;

/// How many of the outer dimensions are left once the inner ones that lie in
/// one piece in both views are taken away.
static int64_t countOuterDims(MemRefType source, MemRefType target) {
  SmallVector<int64_t> from = source.getStridesAndOffset().first,
                       to = target.getStridesAndOffset().first;
  int64_t outer = source.getRank();
  for (int64_t run = 1; outer > 0; --outer) {
    int64_t size = source.getDimSize(outer - 1);
    if (size != 1 &&
        (run < 0 || from[outer - 1] != run || to[outer - 1] != run))
      break;
    run = run < 0 || size < 0 ? -1 : run * size;
  }
  return outer;
}

static void convert(DmaStartOp start, Operation *wait) {
  auto builder = ImplicitLocOpBuilder::atBlockBegin(
      start.getLoc(), &start->getParentOfType<FunctionOpInterface>().front());
  Value tag = memref::AllocaOp::create(
      builder, MemRefType::get(1, builder.getI32Type()));
  builder.setInsertionPoint(start);
  Value zero = arith::ConstantIndexOp::create(builder, 0),
        one = arith::ConstantIndexOp::create(builder, 1);
  SmallVector<Value> sizes = getValueOrCreateConstantIndexOp(
      builder, start.getLoc(),
      memref::getMixedSizes(builder, start.getLoc(), start.getSource()));
  auto multiply = [&](ArrayRef<Value> factors) {
    Value product = one;
    for (Value factor : factors)
      product = builder.createOrFold<arith::MulIOp>(factor, product);
    return product;
  };
  size_t outer =
      countOuterDims(start.getSource().getType(), start.getTarget().getType());
  Value run = multiply(ArrayRef(sizes).drop_front(outer)),
        all = multiply(sizes);
  scf::buildLoopNest(
      builder, start.getLoc(), SmallVector<Value>(outer, zero),
      ArrayRef(sizes).take_front(outer), SmallVector<Value>(outer, one),
      [&](OpBuilder &inside, Location loc, ValueRange counters) {
        SmallVector<Value> point(counters);
        point.resize(sizes.size(), zero);
        memref::DmaStartOp::create(inside, loc, start.getSource(), point,
                                   start.getTarget(), point, run, tag, zero);
      });
  builder.setInsertionPoint(wait);
  memref::DmaWaitOp::create(builder, tag, zero, all);
  wait->erase();
  start.erase();
}

LogicalResult memplan::convertDma(Operation *root) {
  SmallVector<DmaStartOp> starts;
  root->walk([&](DmaStartOp start) { starts.push_back(start); });
  for (DmaStartOp start : starts) {
    if (!start->hasOneUse() || !isa<DmaWaitOp>(*start->user_begin()) ||
        !start->getParentOfType<FunctionOpInterface>())
      return start.emitOpError("must be waited for, inside a function");
    convert(start, *start->user_begin());
  }
  return success();
}
