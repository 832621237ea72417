//===- Stage.cpp - A linalg op as strides over a few axes -----------------===//

#include "Analysis/Linalg/Stage.h"

#include "Analysis/Memory/Aliases.h"
#include "Analysis/Memory/Alignment.h"
#include "memplan/Range/CheckedInt.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

#include <numeric>

using namespace mlir;
using namespace memplan;

/// What a dynamic extent is taken to be when a tile is chosen.
static constexpr int64_t kAssumedExtent = 512;

static bool addTerms(AffineExpr expr, int64_t scale,
                     MutableArrayRef<int64_t> terms) {
  if (auto dim = dyn_cast<AffineDimExpr>(expr)) {
    terms[dim.getPosition()] += scale;
    return true;
  }
  if (auto constant = dyn_cast<AffineConstantExpr>(expr)) {
    terms.back() += scale * constant.getValue();
    return true;
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (expr.getKind() == AffineExprKind::Add)
    return addTerms(binary.getLHS(), scale, terms) &&
           addTerms(binary.getRHS(), scale, terms);
  if (expr.getKind() != AffineExprKind::Mul)
    return false;
  auto factor = dyn_cast<AffineConstantExpr>(binary.getRHS());
  return factor && addTerms(binary.getLHS(), scale * factor.getValue(), terms);
}

std::optional<SmallVector<int64_t>> memplan::getCoefficients(AffineExpr expr,
                                                             unsigned loops) {
  SmallVector<int64_t> terms(loops + 1, 0);
  return addTerms(expr, 1, terms) ? std::optional(terms) : std::nullopt;
}

static void findStrides(Access &access, ArrayRef<int64_t> extents) {
  unsigned loops = extents.size();
  SmallVector<int64_t> layout = access.getType().getStridesAndOffset().first;
  SmallVector<int64_t> sums(loops + 1, 0);
  for (auto [dim, expr] : llvm::enumerate(access.map.getResults())) {
    if (access.getType().getDimSize(dim) == 1)
      continue;
    auto terms = getCoefficients(expr, loops);
    for (auto [loop, sum] : llvm::enumerate(sums)) {
      bool isUsed = terms ? (*terms)[loop] != 0
                          : loop == loops || expr.isFunctionOfDim(loop);
      if (!isUsed || (loop < loops && extents[loop] == 1))
        continue;
      if (terms && layout[dim] != kDynamic && sum != kDynamic) {
        sum += (*terms)[loop] * layout[dim];
        continue;
      }
      access.isStatic = false;
      access.dynamicDivisor =
          std::gcd(std::gcd(access.dynamicDivisor, sum == kDynamic ? 0 : sum),
                   getStrideDivisor(access.getType(), dim));
      sum = kDynamic;
    }
  }
  access.shift = sums.pop_back_val();
  access.strides = std::move(sums);
}

/// Unlike linalg's own ranges, takes a static size from any operand.
static SmallVector<int64_t> findExtents(linalg::LinalgOp op) {
  SmallVector<int64_t> extents(op.getNumLoops(), kDynamic);
  for (OpOperand &operand : op->getOpOperands())
    for (auto [expr, size] :
         llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                   op.getShape(&operand)))
      if (auto dim = dyn_cast<AffineDimExpr>(expr))
        if (extents[dim.getPosition()] == kDynamic)
          extents[dim.getPosition()] = size;
  return extents;
}

void memplan::sortByStride(Axis &loops, const Access &access) {
  auto getDistance = [&](unsigned loop) {
    int64_t stride = access.strides[loop];
    return stride == kDynamic || stride == 0 ? kMaxBytes : std::abs(stride);
  };
  llvm::sort(loops, [&](unsigned lhs, unsigned rhs) {
    return std::pair(-getDistance(lhs), lhs) <
           std::pair(-getDistance(rhs), rhs);
  });
}

Stage::Stage(linalg::LinalgOp op) : op(op), extents(findExtents(op)) {
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    Access &access = accesses.emplace_back();
    access.buffer = operand.get();
    access.map = op.getMatchingIndexingMap(&operand);
    access.argument = op.getMatchingBlockArgument(&operand);
    access.isRead = !access.argument.use_empty();
    access.isWritten = op.isDpsInit(&operand);
    findStrides(access, extents);
  }

  // Trips that may write one element are not independent, whatever is declared.
  for (auto [loop, kind] : llvm::enumerate(op.getIteratorTypesArray())) {
    if (extents[loop] == 1)
      continue;
    AffineExpr dim = getAffineDimExpr(loop, op.getContext());
    bool isParallel = kind == utils::IteratorType::parallel &&
                      llvm::all_of(getOutputs(), [&](const Access &output) {
                        return llvm::is_contained(output.map.getResults(), dim);
                      });
    (isParallel ? parallelLoops : serialLoops).push_back(loop);
  }
  if (!getOutputs().empty())
    sortByStride(parallelLoops, getOutputs().front());
}

ArrayRef<Access> Stage::getInputs() const {
  return ArrayRef(accesses).drop_back(op.getNumDpsInits());
}

ArrayRef<Access> Stage::getOutputs() const {
  return ArrayRef(accesses).take_back(op.getNumDpsInits());
}

const Access *Stage::getWidestInput() const {
  const Access *widest = nullptr;
  int64_t most = 0;
  for (const Access &input : getInputs()) {
    Axis crossed;
    for (auto [loop, stride] : llvm::enumerate(input.strides))
      if (stride != 0)
        crossed.push_back(loop);
    if (input.isRead && estimateExtent(crossed) > most) {
      most = estimateExtent(crossed);
      widest = &input;
    }
  }
  return widest;
}

const Access *Stage::findAccess(Value value) const {
  const Access *found = llvm::find_if(
      accesses, [&](const Access &access) { return access.argument == value; });
  return found == accesses.end() ? nullptr : found;
}

bool Stage::hasStillOutputs() const {
  if (serialLoops.empty())
    return true;
  return llvm::none_of(getOutputs(), [&](const Access &output) {
    return varies(output, serialLoops) ||
           llvm::any_of(getInputs(), [&](const Access &input) {
             return input.isRead &&
                    getBase(input.buffer) == getBase(output.buffer);
           });
  });
}

bool Stage::hasPureBody() const {
  return llvm::all_of(*op.getBlock(),
                      [](Operation &it) { return isMemoryEffectFree(&it); });
}

std::optional<SmallVector<Value>> Stage::getGathered() const {
  SmallVector<Value> gathered;
  for (Operation &it : *op.getBlock()) {
    if (isa<cf::AssertOp>(it))
      continue;
    auto effects = getEffectsRecursively(&it);
    if (!effects)
      return std::nullopt;
    for (const MemoryEffects::EffectInstance &effect : *effects) {
      if (!isa<MemoryEffects::Read>(effect.getEffect()) || !effect.getValue())
        return std::nullopt;
      gathered.push_back(effect.getValue());
    }
  }
  return gathered;
}

SmallVector<Operation *> Stage::getSlice(ValueRange values) const {
  DenseSet<Value> needed(values.begin(), values.end());
  SmallVector<Operation *> slice;
  for (Operation &it : llvm::reverse(op.getBlock()->without_terminator())) {
    if (wouldOpBeTriviallyDead(&it) &&
        llvm::none_of(it.getResults(),
                      [&](Value result) { return needed.contains(result); }))
      continue;
    slice.push_back(&it);
    it.walk([&](Operation *nested) {
      needed.insert(nested->operand_begin(), nested->operand_end());
    });
  }
  std::ranges::reverse(slice);
  return slice;
}

int64_t Stage::getExtent(ArrayRef<unsigned> loops) const {
  bool isDynamic = llvm::any_of(
      loops, [&](unsigned loop) { return extents[loop] == kDynamic; });
  return isDynamic ? kDynamic : getStaticFactor(loops);
}

int64_t Stage::getStaticFactor(ArrayRef<unsigned> loops) const {
  CheckedInt product = 1;
  for (unsigned loop : loops)
    product *= extents[loop] == kDynamic ? 1 : extents[loop];
  return product.valueOr(kMaxBytes);
}

int64_t Stage::estimateExtent(ArrayRef<unsigned> loops) const {
  CheckedInt product = 1;
  for (unsigned loop : loops)
    product *= extents[loop] == kDynamic ? kAssumedExtent : extents[loop];
  return product.valueOr(kMaxBytes);
}

SmallVector<Run, 4> Stage::getRuns(const Access &access,
                                   ArrayRef<unsigned> loops) const {
  SmallVector<Run, 4> runs;
  for (auto [position, loop] : llvm::enumerate(loops)) {
    int64_t stride = access.strides[loop], extent = extents[loop];
    if (runs.empty() || stride == kDynamic || extent == kDynamic ||
        runs.back().stride != stride * extent) {
      runs.push_back({loops.slice(position, 1), extent, stride});
      continue;
    }
    size_t count = runs.back().loops.size() + 1;
    ArrayRef<unsigned> merged = loops.slice(position + 1 - count, count);
    runs.back() = {merged, getExtent(merged), stride};
  }
  return runs;
}

bool Stage::varies(const Access &access, ArrayRef<unsigned> loops) const {
  return llvm::any_of(loops,
                      [&](unsigned loop) { return access.strides[loop] != 0; });
}

Stepping Stage::getStepping(const Access &access, unsigned axis,
                            int64_t width) const {
  if (!varies(access, axes[axis]))
    return Stepping::None;
  SmallVector<Run, 4> runs = getRuns(access, axes[axis]);
  Run inner = runs.back();
  if (runs.size() > 1 && getStaticFactor(inner.loops) % width != 0)
    return Stepping::Other;
  if (inner.stride == 0)
    return Stepping::None;
  Type element = access.getType().getElementType();
  if (inner.stride != 1 || !isPackable(element))
    return Stepping::Other;

  int64_t divisor = std::gcd(access.dynamicDivisor,
                             access.shift == kDynamic ? 0 : access.shift);
  for (auto [loop, stride] : llvm::enumerate(access.strides))
    if (stride != kDynamic && !llvm::is_contained(inner.loops, loop))
      divisor = std::gcd(divisor, stride);
  int64_t bytes = std::min(width * getElementSize(element), kVectorBytes);
  bool isAligned = divisor % width == 0 &&
                   getAttainableAlignment(access.buffer, bytes) == bytes;
  return isAligned ? Stepping::AlignedVector : Stepping::Other;
}

int64_t Stage::getWidth(const Access &access, unsigned axis,
                        int64_t limit) const {
  if (axes[axis].empty() || access.strides[axes[axis].back()] == 0)
    return limit;
  int64_t width = std::min<int64_t>(
      limit, llvm::bit_floor<uint64_t>(std::max<int64_t>(
                 kVectorBytes / getElementSize(access.getType()), 1)));
  while (width > 1 && getStepping(access, axis, width) == Stepping::Other)
    width /= 2;
  return width;
}

int64_t Stage::getEvenWidth(unsigned axis, int64_t limit) const {
  return std::gcd(getStaticFactor(axes[axis]), limit);
}
