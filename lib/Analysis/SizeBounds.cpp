//===- SizeBounds.cpp - How large a dynamic size can be -------------------===//

#include "Analysis/Sizes.h"

#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/Affine/IR/ValueBoundsOpInterfaceImpl.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/IR/ValueBoundsOpInterfaceImpl.h"
#include "mlir/Dialect/GPU/IR/ValueBoundsOpInterfaceImpl.h"
#include "mlir/Dialect/Linalg/IR/ValueBoundsOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/IR/ValueBoundsOpInterfaceImpl.h"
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
