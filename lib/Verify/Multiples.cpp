//===- Multiples.cpp - What an address is sure to divide by ---------------===//

#include "Verify/Multiples.h"

#include "Dialect/Pools.h"
#include "Verify/Views.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <numeric>

using namespace mlir;
using namespace memplan;

namespace {

/// Each answer is the greatest divisor of `alignment` that is sure to divide
/// the value.
class Multiples {
public:
  Multiples(int64_t alignment, ModuleFacts &facts)
      : alignment(alignment), facts(facts) {}

  int64_t ofAddress(Value view);

private:
  int64_t ofNumber(int64_t number) const {
    return ShapedType::isDynamic(number) ? 1 : std::gcd(number, alignment);
  }
  int64_t multiply(int64_t lhs, int64_t rhs) const {
    return lhs * std::gcd(rhs, alignment / lhs);
  }
  int64_t ofIndex(OpFoldResult index);
  int64_t ofResult(Operation *op);
  int64_t ofExpression(AffineExpr expression, affine::AffineApplyOp apply);

  int64_t alignment;
  ModuleFacts &facts;
  DenseMap<Value, int64_t> indices;
  DenseSet<Value> views;
};

} // namespace

int64_t Multiples::ofExpression(AffineExpr expression,
                                affine::AffineApplyOp apply) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expression))
    return ofNumber(constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expression))
    return ofIndex(apply.getDimOperands()[dim.getPosition()]);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expression))
    return ofIndex(apply.getSymbolOperands()[symbol.getPosition()]);
  auto binary = cast<AffineBinaryOpExpr>(expression);
  int64_t lhs = ofExpression(binary.getLHS(), apply),
          rhs = ofExpression(binary.getRHS(), apply);
  if (binary.getKind() == AffineExprKind::Mul)
    return multiply(lhs, rhs);
  bool keeps = llvm::is_contained({AffineExprKind::Add, AffineExprKind::Mod},
                                  binary.getKind());
  return keeps ? std::gcd(lhs, rhs) : 1;
}

int64_t Multiples::ofResult(Operation *op) {
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return ofExpression(apply.getMap().getResult(0), apply);
  if (!isa<arith::MulIOp, arith::AddIOp, arith::SubIOp, arith::MinSIOp,
           arith::MaxSIOp, arith::SelectOp>(op))
    return 1;
  OperandRange pair = op->getOperands().take_back(2);
  int64_t lhs = ofIndex(pair[0]), rhs = ofIndex(pair[1]);
  return isa<arith::MulIOp>(op) ? multiply(lhs, rhs) : std::gcd(lhs, rhs);
}

int64_t Multiples::ofIndex(OpFoldResult index) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return ofNumber(*constant);
  auto value = cast<Value>(index);
  if (int64_t known = indices.lookup(value))
    return known;
  int64_t found = 1;
  if (scf::ForOp loop = scf::getForInductionVarOwner(value))
    found = std::gcd(ofIndex(loop.getLowerBound()), ofIndex(loop.getStep()));
  else if (Operation *op = value.getDefiningOp())
    found = ofResult(op);
  return indices[value] = found;
}

int64_t Multiples::ofAddress(Value view) {
  // The first visit has counted already.
  if (!views.insert(view).second)
    return alignment;
  Operation *op = view.getDefiningOp();
  if (auto slice = dyn_cast_if_present<memref::SubViewOp>(op)) {
    MemRefType type = slice.getSourceType();
    int64_t element = ofNumber(getElementBytes(type).value_or(1));
    int64_t found = ofAddress(slice.getSource());
    for (auto [offset, stride] :
         llvm::zip(slice.getMixedOffsets(), type.getStridesAndOffset().first))
      found = std::gcd(found, multiply(multiply(element, ofNumber(stride)),
                                       ofIndex(offset)));
    return found;
  }
  if (auto bytes = dyn_cast_if_present<memref::ViewOp>(op))
    return std::gcd(ofAddress(bytes.getSource()),
                    ofIndex(bytes.getByteShift()));
  if (isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                      memref::ExpandShapeOp, memref::TransposeOp,
                      memref::MemorySpaceCastOp>(op))
    return ofAddress(op->getOperand(0));
  if (auto select = dyn_cast_if_present<arith::SelectOp>(op))
    return std::gcd(ofAddress(select.getTrueValue()),
                    ofAddress(select.getFalseValue()));
  if (auto placed = dyn_cast_if_present<PlaceableOpInterface>(op)) {
    PoolRules rules = getPool(placed, &facts.tables).getRules();
    return ofNumber(std::gcd(rules.granule, rules.base));
  }
  if (auto loop = dyn_cast_if_present<scf::ForOp>(op))
    return ofAddress(
        loop.getRegionIterArg(cast<OpResult>(view).getResultNumber()));
  Operation *owner = view.getParentBlock()->getParentOp();
  if (auto loop = dyn_cast<scf::ForOp>(owner); loop && !op) {
    auto argument = cast<BlockArgument>(view);
    return std::gcd(ofAddress(loop.getTiedLoopInit(argument)->get()),
                    ofAddress(loop.getTiedLoopYieldedValue(argument)->get()));
  }
  auto type = cast<BaseMemRefType>(view.getType());
  bool isWhole = op ? isa<memref::GetGlobalOp, memref::AllocOp>(op)
                    : isa<FunctionOpInterface>(owner) &&
                          isa<MemRefType>(type) &&
                          cast<MemRefType>(type).getLayout().isIdentity();
  PoolOp pool = isWhole ? findPool(owner, type.getMemorySpace()) : nullptr;
  return ofNumber(pool ? pool.getRules().granule
                       : getElementBytes(type).value_or(1));
}

bool memplan::isAlignedTo(Value view, int64_t alignment, ModuleFacts &facts) {
  return alignment == 1 ||
         Multiples(alignment, facts).ofAddress(view) == alignment;
}
