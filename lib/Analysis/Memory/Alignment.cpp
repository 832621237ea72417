//===- Alignment.cpp - Which accesses can be vectors ----------------------===//

#include "Analysis/Memory/Alignment.h"

#include "Analysis/Memory/Aliases.h"
#include "Dialect/Layout.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include <numeric>

using namespace mlir;
using namespace memplan;

bool memplan::isPackable(Type element) {
  return element.isIntOrFloat() &&
         llvm::is_contained({8U, 16U, 32U, 64U},
                            element.getIntOrFloatBitWidth());
}

int64_t memplan::getElementSize(Type elementOrMemRef) {
  if (auto memref = dyn_cast<BaseMemRefType>(elementOrMemRef))
    elementOrMemRef = memref.getElementType();
  std::optional<Request> request = getElementRequest(elementOrMemRef);
  return request ? request->size.valueOr(kVectorBytes) : kVectorBytes;
}

int64_t memplan::getStrideDivisor(MemRefType type, unsigned dim) {
  int64_t stride = type.getStridesAndOffset().first[dim];
  if (ShapedType::isStatic(stride))
    return stride;
  int64_t divisor = 1;
  if (type.getLayout().isIdentity())
    for (int64_t extent : type.getShape().drop_front(dim + 1))
      divisor *= ShapedType::isStatic(extent) ? extent : 1;
  return divisor;
}

/// A divisor of both `limit`, a power of two, and `number`.
static int64_t getDivisor(OpFoldResult number, int64_t limit) {
  if (std::optional<int64_t> constant = getConstantIntValue(number))
    return std::gcd(*constant, limit);
  auto value = cast<Value>(number);
  if (scf::ForOp loop = scf::getForInductionVarOwner(value))
    return getDivisor(loop.getStep(), getDivisor(loop.getLowerBound(), limit));
  if (auto product = value.getDefiningOp<arith::MulIOp>())
    return std::min(limit, getDivisor(product.getLhs(), limit) *
                               getDivisor(product.getRhs(), limit));
  if (auto apply = value.getDefiningOp<affine::AffineApplyOp>())
    return std::gcd(apply.getMap().getResult(0).getLargestKnownDivisor(),
                    limit);
  return 1;
}

/// The alignment, up to `limit`, that `value` keeps of its sources', or that it
/// has as an origin.
static int64_t getOwnAlignment(Value value, int64_t limit) {
  Operation *op = value.getDefiningOp();
  int64_t bytes = getElementSize(value.getType());
  if (auto view = dyn_cast_if_present<memref::SubViewOp>(op)) {
    for (auto [dim, offset] : llvm::enumerate(view.getMixedOffsets()))
      limit = std::gcd(limit, getDivisor(offset, limit) * bytes *
                                  getStrideDivisor(view.getSourceType(), dim));
    return limit;
  }
  if (auto view = dyn_cast_if_present<memref::ViewOp>(op))
    return getDivisor(view.getByteShift(), limit);
  if (isa_and_present<ViewLikeOpInterface>(op) && !keepsStart(op))
    return 1;
  auto interval = dyn_cast_if_present<IntervalOp>(op);
  if (!interval && !getSources(value).empty())
    return limit;
  if (getStaticOffset(value) != 0)
    return 1;
  if (interval && interval.getOffset())
    return std::gcd(interval.getRequest().alignment, limit);
  if (interval)
    return limit;
  // The runtime promises this much for arguments, results and weights.
  bool isPromised = isEntryArgument(value) ||
                    isa_and_present<memref::AllocOp, memref::GetGlobalOp>(op);
  return isPromised ? std::min(limit, kVectorBytes) : 1;
}

int64_t memplan::getAttainableAlignment(Value buffer, int64_t wanted) {
  for (Value value : getAncestry(buffer))
    wanted = getOwnAlignment(value, wanted);
  return wanted;
}

void memplan::raiseAlignment(Value buffer, int64_t alignment) {
  for (Value value : getAncestry(buffer))
    if (auto interval = value.getDefiningOp<IntervalOp>())
      interval.setAlignment(
          std::lcm(interval.getAlignment().value_or(1), alignment));
}
