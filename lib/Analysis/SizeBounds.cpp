//===- SizeBounds.cpp - How large a dynamic size can be -------------------===//

#include "Analysis/Sizes.h"

#include "Dialect/ScaledArena.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/IR/ValueBoundsOpInterfaceImpl.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/IR/ValueBoundsOpInterfaceImpl.h"
#include "mlir/Dialect/GPU/IR/ValueBoundsOpInterfaceImpl.h"
#include "mlir/Dialect/Linalg/IR/ValueBoundsOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/IR/ValueBoundsOpInterfaceImpl.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/IR/ValueBoundsOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/IR/ValueBoundsOpInterfaceImpl.h"
#include "mlir/Dialect/Vector/IR/ValueBoundsOpInterfaceImpl.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace mlir;
using namespace memplan;

/// Upstream's solver multiplies bounds in 64 bits, and does not check.
static constexpr int64_t kLargestTrustedBound = int64_t(1) << 48;

std::optional<int64_t> memplan::getDeclaredBound(Value shaped, int64_t dim) {
  if (auto interval = shaped.getDefiningOp<IntervalOp>())
    return interval.getBounds() ? std::optional((*interval.getBounds())[dim])
                                : std::nullopt;
  auto argument = dyn_cast<BlockArgument>(shaped);
  if (!argument || !argument.getOwner()->isEntryBlock())
    return std::nullopt;
  auto function =
      dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
  if (!function || argument.getArgNumber() >= function.getNumArguments())
    return std::nullopt;
  auto bounds = kBoundsAttr.get(function, argument.getArgNumber());
  return bounds ? std::optional(bounds[dim]) : std::nullopt;
}

/// The bound from an op with a constant operand that value bounds does not
/// model.
static std::optional<int64_t> getClampBound(Value value) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<arith::IndexCastOp, arith::IndexCastUIOp>(op)) {
    // A negative number would grow under zero extension.
    Operation *source = op->getOperand(0).getDefiningOp();
    bool keepsBound = isa<arith::IndexCastOp>(op) ||
                      !isa_and_present<arith::MinSIOp, arith::RemSIOp>(source);
    return keepsBound && source && source->getNumOperands() == 2
               ? getClampBound(op->getOperand(0))
               : std::nullopt;
  }
  bool isRemainder = isa_and_present<arith::RemUIOp, arith::RemSIOp>(op);
  if (!isRemainder &&
      !isa_and_present<arith::MinSIOp, arith::MinUIOp, arith::AndIOp>(op))
    return std::nullopt;
  for (Value operand : op->getOperands().drop_front(isRemainder))
    if (std::optional<int64_t> limit = getConstantIntValue(operand);
        limit && *limit >= 0)
      return *limit - isRemainder;
  return std::nullopt;
}

std::optional<int64_t> memplan::findUpperBound(Value size, Sizes &sizes) {
  if (int64_t most = sizes.getRange(sizes.get(size)).most; most != INT64_MAX)
    return std::max<int64_t>(most, 0);
  // Upstream's solver is slower, but knows affine ops and loop counters.
  auto addKnownBound = [](Value value, std::optional<int64_t> dim,
                          ValueBoundsConstraintSet &constraints) {
    std::optional<int64_t> bound =
        dim ? getDeclaredBound(value, *dim) : getClampBound(value);
    if (!bound || *bound > kLargestTrustedBound)
      return false;
    if (dim)
      constraints.bound(value)[*dim] <= *bound;
    else
      constraints.bound(value) <= *bound;
    return false;
  };
  FailureOr<int64_t> bound = ValueBoundsConstraintSet::computeConstantBound(
      presburger::BoundType::UB, size, addKnownBound, /*closedUB=*/true);
  if (failed(bound) || *bound > kLargestTrustedBound)
    return std::nullopt;
  return std::max<int64_t>(*bound, 0);
}

/// At least as large as both. Each stands for zero where it is negative.
static AffineExpr cover(AffineExpr lhs, AffineExpr rhs) {
  if (!lhs || !rhs)
    return {};
  auto split = [](AffineExpr expr) -> std::pair<AffineExpr, int64_t> {
    auto sum = dyn_cast<AffineBinaryOpExpr>(expr);
    bool isSum = expr.getKind() == AffineExprKind::Add;
    auto constant = dyn_cast<AffineConstantExpr>(isSum ? sum.getRHS() : expr);
    if (!constant)
      return {expr, 0};
    return {isSum ? sum.getLHS() : expr * 0, constant.getValue()};
  };
  auto [left, more] = split(lhs);
  auto [right, other] = split(rhs);
  return (left == right ? left : left + right) + std::max(more, other);
}

AffineExpr Sizes::computeExtent(unsigned index, FunctionOpInterface function) {
  // Below this, a constant is a closer bound than a size is likely to be.
  constexpr int64_t kSmall = 16;
  Variable variable = variables[index];
  MLIRContext *context = function.getContext();
  for (auto [symbol, dim] : llvm::enumerate(getDynamicDims(function)))
    if (dim.first == variable.value && dim.second == variable.dim)
      return getAffineSymbolExpr(symbol, context);
  AffineExpr constant =
      variable.range.most == INT64_MAX
          ? AffineExpr()
          : getAffineConstantExpr(variable.range.most, context);
  Operation *op = variable.value.getDefiningOp();
  if (!variable.isDerived || variable.range.most <= kSmall)
    return constant;

  auto of = [&](unsigned operand) {
    return getExtent(get(op->getOperand(operand)), function);
  };
  AffineExpr extent;
  if (isa<arith::MinSIOp>(op)) {
    extent = of(0);
    if (!extent || isa<AffineConstantExpr>(extent))
      extent = of(1) ? of(1) : extent;
  } else if (isa<arith::MaxSIOp, arith::SelectOp>(op)) {
    extent = cover(of(op->getNumOperands() - 2), of(op->getNumOperands() - 1));
  } else if (isa<arith::DivSIOp, arith::FloorDivSIOp, arith::CeilDivSIOp>(op) ||
             (isa<arith::DivUIOp, arith::CeilDivUIOp>(op) &&
              variable.range.least >= 0)) {
    int64_t divisor = getRange(get(op->getOperand(1))).least;
    if (divisor >= 0 && of(0))
      extent = of(0).ceilDiv(std::max<int64_t>(divisor, 1));
  } else if (auto apply = dyn_cast<affine::AffineApplyOp>(op)) {
    SmallVector<AffineExpr> operands =
        llvm::map_to_vector(llvm::seq(op->getNumOperands()), of);
    AffineMap map = apply.getAffineMap();
    bool grows = !llvm::is_contained(operands, AffineExpr());
    map.getResult(0).walk([&](AffineExpr expr) {
      if (expr.getKind() == AffineExprKind::Mod ||
          (isa<AffineBinaryOpExpr>(expr) &&
           expr.getKind() != AffineExprKind::Add))
        grows &=
            expr.getKind() != AffineExprKind::Mod &&
            isa<AffineConstantExpr>(cast<AffineBinaryOpExpr>(expr).getRHS()) &&
            cast<AffineConstantExpr>(cast<AffineBinaryOpExpr>(expr).getRHS())
                    .getValue() > 0;
    });
    if (grows)
      extent = map.getResult(0).replaceDimsAndSymbols(
          ArrayRef(operands).take_front(map.getNumDims()),
          ArrayRef(operands).drop_front(map.getNumDims()));
  }
  return extent ? extent : constant;
}

AffineExpr Sizes::getExtent(const Size &size, FunctionOpInterface function) {
  AffineExpr sum = getAffineConstantExpr(0, function.getContext());
  int64_t constant = 0;
  for (const auto &[factors, coefficient] : size.getTerms()) {
    // What is taken away counts with its least.
    Size term = coefficient;
    for (unsigned factor : factors)
      term = term * Size::ofVariable(factor);
    if (factors.empty() || coefficient < 0) {
      std::optional<int64_t> next =
          (CheckedInt(constant) + getRange(term).most).get();
      if (!next || *next == INT64_MAX)
        return {};
      constant = *next;
      continue;
    }
    AffineExpr product =
        getAffineConstantExpr(coefficient, function.getContext());
    for (unsigned factor : factors) {
      if (!extents.contains(factor)) {
        AffineExpr extent = computeExtent(factor, function);
        extents[factor] = extent;
      }
      if (!extents[factor] ||
          (factors.size() > 1 && variables[factor].range.least < 0))
        return {};
      product = extents[factor] * product;
    }
    sum = sum + product;
  }
  return sum + constant;
}

void memplan::registerSizeBoundModels(DialectRegistry &registry) {
  affine::registerValueBoundsOpInterfaceExternalModels(registry);
  arith::registerValueBoundsOpInterfaceExternalModels(registry);
  gpu::registerValueBoundsOpInterfaceExternalModels(registry);
  linalg::registerValueBoundsOpInterfaceExternalModels(registry);
  memref::registerValueBoundsOpInterfaceExternalModels(registry);
  scf::registerValueBoundsOpInterfaceExternalModels(registry);
  tensor::registerValueBoundsOpInterfaceExternalModels(registry);
  vector::registerValueBoundsOpInterfaceExternalModels(registry);
}
