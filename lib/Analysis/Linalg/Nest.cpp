//===- Nest.cpp - A structured op, as data --------------------------------===//

#include "Analysis/Linalg/Nest.h"

#include "Analysis/Memory/StandIn.h"
#include "Analysis/Memory/Views.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace memplan;

//===----------------------------------------------------------------------===//
// The body
//===----------------------------------------------------------------------===//

bool Nest::isElementwise() const {
  if (outputs.size() != 1 || outputs.front().isRead)
    return false;
  SmallVector<bool> isWritten(ranges.size(), false);
  for (const Subscript &subscript : outputs.front().subscripts) {
    if (!subscript.isEvenlySpaced(ranges))
      return false;
    for (unsigned loop : subscript.getLoops())
      if (std::exchange(isWritten[loop], true))
        return false;
  }
  for (unsigned loop = 0; loop < ranges.size(); ++loop)
    if (ranges[loop] != 1 && (!isWritten[loop] || isReduction[loop]))
      return false;
  return true;
}

bool Nest::isPure() const {
  return !payload.body || llvm::all_of(*payload.body, [](Operation &op) {
    return isMemoryEffectFree(&op);
  });
}

std::optional<NestOperand> Nest::getForwardedInput() const {
  if (!isElementwise() || inlined.body)
    return std::nullopt;
  if (!payload.body)
    return inputs.front();
  if (!llvm::hasSingleElement(*payload.body))
    return std::nullopt;
  Value yielded = payload.body->back().getOperand(0);
  for (const NestOperand &input : inputs)
    if (input.argument == yielded)
      return input;
  return NestOperand{yielded};
}

int64_t Nest::countTrips(unsigned loop) const {
  if (ShapedType::isStatic(ranges[loop]))
    return ranges[loop];
  std::optional<int64_t> least;
  for (const NestOperand &operand : getOperands())
    for (auto [dim, subscript] : llvm::enumerate(operand.subscripts))
      if (subscript.factors[loop] && operand.getType().isDynamicDim(dim))
        if (std::optional<int64_t> size = getPlannedSize(operand.value, dim))
          least = std::min(least.value_or(*size), *size);
  return std::max<int64_t>(least.value_or(1), 1);
}

double Nest::countIterations() const {
  double count = 1;
  for (unsigned loop : llvm::seq(ranges.size()))
    count *= countTrips(loop);
  return count;
}

double Nest::countElements(const NestOperand &operand) const {
  double count = operand.getType() ? 1 : 0;
  for (auto [dim, subscript] : llvm::enumerate(operand.subscripts))
    if (!operand.getType().isDynamicDim(dim))
      count *= operand.getType().getDimSize(dim);
    else if (std::optional<unsigned> loop = subscript.getPlainLoop())
      count *= countTrips(*loop);
  return count;
}

Work Nest::getWork() const {
  Work work;
  if (!payload.body)
    return work;
  double iterations = countIterations();
  for (Operation &op : payload.body->without_terminator()) {
    work.operations += iterations;
    if (isa<arith::MulFOp, arith::MulIOp>(op) &&
        llvm::is_contained(isReduction, true))
      work.multiplyAdds = iterations;
  }
  return work;
}

//===----------------------------------------------------------------------===//
// Addresses
//===----------------------------------------------------------------------===//

static MemRefType getRootType(const NestOperand &operand) {
  return cast<MemRefType>(getRoot(operand.value).getType());
}

/// Whether dynamic loops and dynamic dimensions walk each other, one to one.
static bool pairsDynamic(ArrayRef<Subscript> subscripts,
                         ArrayRef<int64_t> shape, ArrayRef<int64_t> ranges) {
  llvm::SmallDenseSet<unsigned, 4> seen;
  return llvm::all_of_zip(
      subscripts, shape, [&](const Subscript &it, int64_t size) {
        auto isDynamic = [&](unsigned loop) { return ranges[loop] < 0; };
        if (ShapedType::isStatic(size))
          return llvm::none_of(it.getLoops(), isDynamic);
        std::optional<unsigned> loop = it.getPlainLoop();
        return loop && isDynamic(*loop) && seen.insert(*loop).second;
      });
}

std::optional<Subscript> Nest::getAddress(const NestOperand &operand) const {
  std::optional<StandInLayout> layout = getStandInLayout(operand.value);
  if (!layout ||
      ((!isStatic() || !operand.getType().hasStaticShape()) &&
       !pairsDynamic(operand.subscripts, operand.getType().getShape(), ranges)))
    return std::nullopt;
  Subscript address(ranges.size());
  address.constant = layout->offset;
  for (auto [subscript, stride] :
       llvm::zip(operand.subscripts, layout->strides))
    address.add(subscript, stride);
  return address;
}

std::optional<SmallVector<Subscript, 0>>
Nest::locate(const NestOperand &operand, ArrayRef<int64_t> shape) const {
  std::optional<Subscript> rest = getAddress(operand);
  if (!rest)
    return std::nullopt;
  SmallVector<Subscript, 0> subscripts;
  SmallVector<int64_t> sizes = withStandIns(shape);
  for (auto [extent, stride] : llvm::zip(sizes, computeStrides(sizes))) {
    Subscript &subscript = subscripts.emplace_back(ranges.size());
    subscript.constant = rest->constant / stride;
    for (unsigned loop = 0; loop < ranges.size(); ++loop)
      subscript.factors[loop] = rest->factors[loop] / stride;
    rest->add(subscript, -stride);
    if (subscript.getMax(ranges) >= extent)
      return std::nullopt;
  }
  if ((!isStatic() || ShapedType::isDynamicShape(shape)) &&
      !pairsDynamic(subscripts, shape, ranges))
    return std::nullopt;
  return subscripts;
}

std::optional<SmallVector<unsigned>>
Nest::getCoveringLoops(const NestOperand &operand) const {
  if (std::optional<Subscript> address = getAddress(operand)) {
    SmallVector<unsigned> loops = address->getLoops();
    bool isDense = loops.empty() || address->factors[loops.back()] == 1;
    if (isDense && address->constant == 0 && address->isEvenlySpaced(ranges) &&
        address->getMax(ranges) + 1 ==
            llvm::product_of(withStandIns(getRootType(operand).getShape())))
      return loops;
    return std::nullopt;
  }
  return operand.value == getRoot(operand.value) ? getLoopsOfView(operand)
                                                 : std::nullopt;
}

std::optional<SmallVector<unsigned>>
Nest::getLoopsOfView(const NestOperand &operand) const {
  SmallVector<unsigned> loops;
  for (auto [subscript, extent] :
       llvm::zip(operand.subscripts, operand.getType().getShape())) {
    if (extent == 1)
      continue;
    std::optional<unsigned> loop = subscript.getPlainLoop();
    if (!loop || llvm::is_contained(loops, *loop) ||
        (ShapedType::isStatic(extent) && ranges[*loop] != extent))
      return std::nullopt;
    loops.push_back(*loop);
  }
  return loops;
}

bool Nest::covers(const NestOperand &operand) const {
  std::optional<SmallVector<unsigned>> loops = getCoveringLoops(operand);
  // Any other dynamic loop may have no trips.
  return loops && llvm::all_of(llvm::seq<unsigned>(ranges.size()), [&](auto i) {
           return ranges[i] > 0 || llvm::is_contained(*loops, i);
         });
}

bool Nest::visitsOnce(const NestOperand &operand) const {
  std::optional<SmallVector<unsigned>> loops = getCoveringLoops(operand);
  return loops && loops->size() + llvm::count(ranges, 1) == ranges.size();
}

bool Nest::areInStep(const NestOperand &lhs, const NestOperand &rhs) const {
  // With no strides to go by, the verifier follows only dense views.
  auto isPlain = [&](const NestOperand &operand) {
    return getRootType(operand).hasStaticShape() ||
           (operand.getType().getLayout().isIdentity() &&
            getLoopsOfView(operand));
  };
  return visitsOnce(lhs) && getCoveringLoops(lhs) == getCoveringLoops(rhs) &&
         isPlain(lhs) && isPlain(rhs);
}

//===----------------------------------------------------------------------===//
// Changing the loops
//===----------------------------------------------------------------------===//

void Nest::reindex(ArrayRef<Subscript> oldLoops, ArrayRef<int64_t> newRanges,
                   ArrayRef<bool> newIsReduction) {
  auto update = [&](MutableArrayRef<Subscript> subscripts) {
    for (Subscript &subscript : subscripts) {
      subscript = subscript.substitute(oldLoops, newRanges.size());
      for (size_t loop = 0; loop < newRanges.size(); ++loop)
        if (newRanges[loop] == 1)
          subscript.factors[loop] = 0;
    }
  };
  for (NestOperand &operand : getOperands())
    update(operand.subscripts);
  update(payload.indices);
  update(inlined.indices);
  ranges.assign(newRanges);
  isReduction.assign(newIsReduction);
}

void Nest::splitLoop(unsigned loop, int64_t inner) {
  unsigned count = ranges.size() + 1;
  SmallVector<Subscript> oldLoops;
  for (unsigned old = 0; old < ranges.size(); ++old)
    oldLoops.push_back(Subscript::ofLoop(old + (old >= loop), count));
  oldLoops[loop].factors[loop] = inner;
  SmallVector<int64_t> newRanges = ranges;
  newRanges.insert(&newRanges[loop], ranges[loop] / inner);
  newRanges[loop + 1] = inner;
  SmallVector<bool> newIsReduction = isReduction;
  newIsReduction.insert(&newIsReduction[loop], isReduction[loop]);
  reindex(oldLoops, newRanges, newIsReduction);
}

void Nest::restrictLoop(unsigned loop, int64_t first, int64_t count) {
  SmallVector<Subscript> oldLoops;
  for (unsigned old = 0; old < ranges.size(); ++old)
    oldLoops.push_back(Subscript::ofLoop(old, ranges.size()));
  oldLoops[loop].constant = first;
  SmallVector<int64_t> newRanges = ranges;
  newRanges[loop] = count;
  reindex(oldLoops, newRanges, SmallVector<bool>(isReduction));
}
