//===- Dependence.cpp - Which explicit loops are parallel -----------------===//
//
// A subscript is read as a linear form: a multiple of the loop's index, plus
// values that the loop does not change, plus a range that covers inner loops.
// Two trips are independent if, in some dimension of each written buffer, every
// access has one form, and the ranges together are narrower than one step.
//
//===----------------------------------------------------------------------===//

#include "Backend/CUDA/Tile/Loops/Dependence.h"

#include "Analysis/Memory/Aliases.h"
#include "memplan/Range/CheckedInt.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

namespace {

struct LinearForm {
  /// Both ends are included.
  int64_t low = 0, high = 0;
  /// The loop's own index is one of the terms.
  llvm::SmallDenseMap<Value, int64_t> terms = decltype(terms)();

  bool isConstant() const { return terms.empty() && low == high; }
};

struct ElementAccess {
  Value buffer;
  /// Empty if the op's subscripts are unknown.
  ValueRange indices;
  /// The elements that it covers in the last dimension.
  int64_t length = 1;
  bool isWrite = false;
};

} // namespace

/// Keeps every sum and product of two coefficients within 64 bits.
static bool isModest(int64_t number) {
  return number > INT32_MIN && number < INT32_MAX;
}

static std::optional<LinearForm>
addScaled(std::optional<LinearForm> sum, const std::optional<LinearForm> &form,
          int64_t scale) {
  if (!sum || !form)
    return std::nullopt;
  for (auto [value, coefficient] : form->terms) {
    int64_t total = sum->terms[value] += coefficient * scale;
    if (!isModest(total))
      return std::nullopt;
    if (total == 0)
      sum->terms.erase(value);
  }
  sum->low += (scale < 0 ? form->high : form->low) * scale;
  sum->high += (scale < 0 ? form->low : form->high) * scale;
  return isModest(sum->low) && isModest(sum->high) ? sum : std::nullopt;
}

static std::optional<LinearForm> getForm(Value value, scf::ForOp loop,
                                         unsigned depth = 0) {
  constexpr unsigned kMaxDepth = 12;
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return isModest(*constant) ? std::optional(LinearForm{*constant, *constant})
                               : std::nullopt;
  if (value == loop.getInductionVar() || loop.isDefinedOutsideOfLoop(value))
    return LinearForm{0, 0, {{value, 1}}};
  if (depth == kMaxDepth)
    return std::nullopt;
  auto of = [&](Value operand) { return getForm(operand, loop, depth + 1); };

  if (scf::ForOp inner = scf::getForInductionVarOwner(value)) {
    std::optional<LinearForm> form = of(inner.getLowerBound());
    std::optional<LinearForm> span =
        addScaled(of(inner.getUpperBound()), form, -1);
    int64_t step = getConstantIntValue(inner.getStep()).value_or(1);
    if (!span || !span->terms.empty() || step <= 0)
      return std::nullopt;
    return addScaled(
        form, LinearForm{0, std::max<int64_t>(span->high - 1, 0) / step * step},
        1);
  }
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
    return std::nullopt;
  std::optional<LinearForm> lhs = of(op->getOperand(0)),
                            rhs = of(op->getOperand(1));
  if (!isa<arith::MulIOp>(op))
    return addScaled(lhs, rhs, isa<arith::AddIOp>(op) ? 1 : -1);
  if (lhs && lhs->isConstant())
    std::swap(lhs, rhs);
  if (!rhs || !rhs->isConstant())
    return std::nullopt;
  return addScaled(LinearForm(), lhs, rhs->low);
}

/// Adds what `op` itself accesses. Returns false if that is unknown.
static bool addAccesses(Operation *op,
                        SmallVectorImpl<ElementAccess> &accesses) {
  if (op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
      leavesMemoryAlone(op) || isa<cf::AssertOp>(op))
    return true;
  auto effects = getEffectsRecursively(op);
  if (!effects)
    return false;
  for (const MemoryEffects::EffectInstance &effect : *effects) {
    if (!effect.getValue())
      return false;
    ElementAccess &access = accesses.emplace_back();
    access.buffer = effect.getValue();
    access.isWrite = !isa<MemoryEffects::Read>(effect.getEffect());
    llvm::TypeSwitch<Operation *>(op)
        .Case<memref::LoadOp, memref::StoreOp>(
            [&](auto scalar) { access.indices = scalar.getIndices(); })
        .Case<vector::LoadOp, vector::StoreOp>([&](auto wide) {
          if (wide.getVectorType().getRank() != 1)
            return;
          access.indices = wide.getIndices();
          access.length = wide.getVectorType().getNumElements();
        });
  }
  return true;
}

/// Whether subscript `dim` keeps the trips of `loop` apart.
static bool separatesTrips(ArrayRef<const ElementAccess *> accesses, size_t dim,
                           scf::ForOp loop) {
  std::optional<LinearForm> hull;
  for (const ElementAccess *access : accesses) {
    std::optional<LinearForm> form = getForm(access->indices[dim], loop);
    if (!form || (hull && hull->terms != form->terms))
      return false;
    if (dim + 1 == access->indices.size())
      form->high += access->length - 1;
    if (!hull)
      hull = form;
    hull->low = std::min(hull->low, form->low);
    hull->high = std::max(hull->high, form->high);
  }
  CheckedInt distance =
      CheckedInt(std::abs(hull->terms.lookup(loop.getInductionVar()))) *
      getConstantIntValue(loop.getStep()).value_or(1);
  return hull->high - hull->low < distance.valueOr(0);
}

static bool isWrittenApart(const ElementAccess &write,
                           ArrayRef<ElementAccess> accesses, scf::ForOp loop) {
  SmallVector<const ElementAccess *> rivals;
  for (const ElementAccess &other : accesses) {
    if (!mayAlias(write.buffer, other.buffer))
      continue;
    auto type = dyn_cast<MemRefType>(other.buffer.getType());
    bool isSameView = other.buffer == write.buffer ||
                      (type == write.buffer.getType() && type &&
                       type.hasStaticShape() && type.getLayout().isIdentity() &&
                       getBase(other.buffer) == getBase(write.buffer));
    if (!isSameView || other.indices.empty())
      return false;
    rivals.push_back(&other);
  }
  // A view that is made inside the loop may move with each trip.
  return loop.isDefinedOutsideOfLoop(write.buffer) &&
         llvm::any_of(llvm::seq(write.indices.size()), [&](size_t dim) {
           return separatesTrips(rivals, dim, loop);
         });
}

bool tile::hasIndependentTrips(scf::ForOp loop, bool sharesOwnBuffers) {
  SmallVector<ElementAccess> accesses;
  bool isKnown = true;
  loop.getBody()->walk(
      [&](Operation *op) { isKnown &= addAccesses(op, accesses); });
  if (!isKnown || loop.getNumResults() != 0)
    return false;
  return llvm::all_of(accesses, [&](const ElementAccess &access) {
    Operation *owner = getViewRoot(access.buffer).getDefiningOp();
    bool isOwn = owner && loop->isAncestor(owner) &&
                 hasSingleEffect<MemoryEffects::Allocate>(owner);
    return !access.isWrite || (isOwn && !sharesOwnBuffers) ||
           isWrittenApart(access, accesses, loop);
  });
}

bool tile::overwrites(Operation *op, Value buffer) {
  auto inside = llvm::filter_to_vector(
      buffer.getUsers(), [&](Operation *user) { return op->isAncestor(user); });
  auto store =
      inside.size() == 1 ? dyn_cast<memref::StoreOp>(inside[0]) : nullptr;
  if (!store)
    return false;
  // Each loop around the store must sweep one dimension, and each be swept.
  SmallVector<int64_t> unswept(store.getMemRefType().getShape());
  for (Operation *around = store; around != op;) {
    around = around->getParentOp();
    auto loop = dyn_cast<scf::ForOp>(around);
    if (!loop || !isZeroInteger(loop.getLowerBound()) ||
        !isOneInteger(loop.getStep()))
      return false;
    size_t dim = llvm::find(store.getIndices(), loop.getInductionVar()) -
                 store.getIndices().begin();
    if (dim == unswept.size() ||
        getConstantIntValue(loop.getUpperBound()) != unswept[dim])
      return false;
    unswept[dim] = 1;
  }
  return llvm::all_of(unswept, [](int64_t extent) { return extent == 1; });
}
