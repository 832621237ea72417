//===- Subscript.cpp - A linear function of loop indices ------------------===//

#include "Transforms/Shrink/Subscript.h"

#include "llvm/ADT/STLExtras.h"

using namespace mlir;
using namespace memplan;

Subscript Subscript::ofLoop(unsigned loop, unsigned numLoops) {
  Subscript result(numLoops);
  result.factors[loop] = 1;
  return result;
}

std::optional<Subscript> Subscript::parse(AffineExpr expr, unsigned numLoops) {
  if (auto loop = dyn_cast<AffineDimExpr>(expr))
    return ofLoop(loop.getPosition(), numLoops);
  Subscript result(numLoops);
  if (auto constant = dyn_cast<AffineConstantExpr>(expr)) {
    result.constant = constant.getValue();
    return llvm::isUInt<31>(result.constant) ? std::optional(result)
                                             : std::nullopt;
  }
  if (expr.getKind() != AffineExprKind::Add &&
      expr.getKind() != AffineExprKind::Mul)
    return std::nullopt;
  auto binary = cast<AffineBinaryOpExpr>(expr);
  std::optional<Subscript> lhs = parse(binary.getLHS(), numLoops);
  std::optional<Subscript> rhs = parse(binary.getRHS(), numLoops);
  if (!lhs || !rhs)
    return std::nullopt;
  if (expr.getKind() == AffineExprKind::Add) {
    lhs->add(*rhs);
    return lhs;
  }
  if (!rhs->getLoops().empty())
    return std::nullopt;
  result.add(*lhs, rhs->constant);
  return result;
}

void Subscript::add(const Subscript &other, int64_t scale) {
  constant += other.constant * scale;
  for (size_t loop = 0; loop < factors.size(); ++loop)
    factors[loop] += other.factors[loop] * scale;
}

Subscript Subscript::substitute(ArrayRef<Subscript> loops,
                                unsigned numLoops) const {
  Subscript result(numLoops);
  result.constant = constant;
  for (size_t loop = 0; loop < factors.size(); ++loop)
    if (factors[loop])
      result.add(loops[loop], factors[loop]);
  return result;
}

SmallVector<unsigned> Subscript::getLoops() const {
  SmallVector<unsigned> loops;
  for (unsigned loop = 0; loop < factors.size(); ++loop)
    if (factors[loop])
      loops.push_back(loop);
  if (loops.size() > 1)
    llvm::sort(loops, [&](unsigned lhs, unsigned rhs) {
      return std::pair(factors[rhs], lhs) < std::pair(factors[lhs], rhs);
    });
  return loops;
}

std::optional<unsigned> Subscript::getPlainLoop() const {
  SmallVector<unsigned> loops = getLoops();
  if (constant != 0 || loops.size() != 1 || factors[loops.front()] != 1)
    return std::nullopt;
  return loops.front();
}

int64_t Subscript::getMax(ArrayRef<int64_t> ranges) const {
  int64_t max = constant;
  for (size_t loop = 0; loop < factors.size(); ++loop)
    if (factors[loop])
      max += factors[loop] * (ranges[loop] - 1);
  return max;
}

bool Subscript::isEvenlySpaced(ArrayRef<int64_t> ranges) const {
  SmallVector<unsigned> loops = getLoops();
  for (size_t i = 1; i < loops.size(); ++i)
    if (factors[loops[i - 1]] != factors[loops[i]] * ranges[loops[i]])
      return false;
  return true;
}
