//===- Nest.cpp - A structured op, as data --------------------------------===//

#include "Analysis/Linalg/Nest.h"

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

double Nest::countIterations() const {
  double count = 1;
  for (int64_t range : ranges)
    count *= std::max<int64_t>(range, 1);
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

std::optional<Subscript> Nest::getAddress(const NestOperand &operand) const {
  MemRefType root = getRootType(operand), type = operand.getType();
  auto [strides, offset] = type.getStridesAndOffset();
  if (!root.getLayout().isIdentity() || !root.hasStaticShape() ||
      !type.hasStaticShape() || ShapedType::isDynamic(offset) ||
      ShapedType::isDynamicShape(strides))
    return std::nullopt;
  Subscript address(ranges.size());
  address.constant = offset;
  for (auto [subscript, stride] : llvm::zip(operand.subscripts, strides))
    address.add(subscript, stride);
  return address;
}

std::optional<SmallVector<Subscript, 0>>
Nest::locate(const NestOperand &operand, ArrayRef<int64_t> shape) const {
  std::optional<Subscript> rest = getAddress(operand);
  if (!rest)
    return std::nullopt;
  SmallVector<Subscript, 0> subscripts;
  for (auto [extent, stride] : llvm::zip(shape, computeStrides(shape))) {
    Subscript &subscript = subscripts.emplace_back(ranges.size());
    subscript.constant = rest->constant / stride;
    for (unsigned loop = 0; loop < ranges.size(); ++loop)
      subscript.factors[loop] = rest->factors[loop] / stride;
    rest->add(subscript, -stride);
    if (subscript.getMax(ranges) >= extent)
      return std::nullopt;
  }
  return subscripts;
}

std::optional<SmallVector<unsigned>>
Nest::getCoveringLoops(const NestOperand &operand) const {
  if (std::optional<Subscript> address = getAddress(operand)) {
    SmallVector<unsigned> loops = address->getLoops();
    bool isDense = loops.empty() || address->factors[loops.back()] == 1;
    if (isDense && address->constant == 0 && address->isEvenlySpaced(ranges) &&
        address->getMax(ranges) + 1 == getRootType(operand).getNumElements())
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
  return visitsOnce(lhs) && getCoveringLoops(lhs) == getCoveringLoops(rhs);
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
