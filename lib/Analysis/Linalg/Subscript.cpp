//===- Subscript.cpp - A linear function of loop indices ------------------===//

#include "Analysis/Linalg/Subscript.h"

#include "Analysis/Memory/StandIn.h"
#include "mlir/IR/BuiltinTypeInterfaces.h"
#include "llvm/ADT/STLExtras.h"

using namespace mlir;
using namespace memplan;

Subscript Subscript::ofLoop(unsigned loop, unsigned numLoops) {
  Subscript result(numLoops);
  result.factors[loop] = 1;
  return result;
}

/// The quotient or remainder of a division, if each term belongs to just one.
static std::optional<Subscript> divide(Subscript rest, int64_t divisor,
                                       bool wantsQuotient,
                                       ArrayRef<int64_t> ranges) {
  if (divisor == 0 || llvm::any_of(rest.getLoops(), [&](unsigned loop) {
        return ranges[loop] < 0;
      }))
    return std::nullopt;
  Subscript quotient = rest;
  quotient.constant /= divisor;
  for (int64_t &factor : quotient.factors)
    factor /= divisor;
  rest.add(quotient, -divisor);
  if (rest.getMax(ranges) >= divisor)
    return std::nullopt;
  return wantsQuotient ? quotient : rest;
}

std::optional<Subscript> Subscript::parse(AffineExpr expr,
                                          ArrayRef<Subscript> dims,
                                          ArrayRef<int64_t> ranges) {
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return dims[dim.getPosition()];
  Subscript result(ranges.size());
  if (auto constant = dyn_cast<AffineConstantExpr>(expr)) {
    result.constant = constant.getValue();
    return llvm::isUInt<31>(result.constant) ? std::optional(result)
                                             : std::nullopt;
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return std::nullopt;
  std::optional<Subscript> lhs = parse(binary.getLHS(), dims, ranges);
  std::optional<Subscript> rhs = parse(binary.getRHS(), dims, ranges);
  AffineExprKind kind = expr.getKind();
  if (!lhs || !rhs || kind == AffineExprKind::CeilDiv ||
      (kind != AffineExprKind::Add && !rhs->getLoops().empty()))
    return std::nullopt;
  if (kind == AffineExprKind::FloorDiv || kind == AffineExprKind::Mod)
    return divide(*lhs, rhs->constant, kind == AffineExprKind::FloorDiv,
                  ranges);
  if (kind == AffineExprKind::Add)
    result = *rhs;
  result.add(*lhs, kind == AffineExprKind::Mul ? rhs->constant : 1);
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

static int64_t getTrips(int64_t range) {
  return ShapedType::isDynamic(range) ? kStandIn : range;
}

int64_t Subscript::getMax(ArrayRef<int64_t> ranges) const {
  int64_t max = constant;
  for (size_t loop = 0; loop < factors.size(); ++loop)
    if (factors[loop])
      max += factors[loop] * (getTrips(ranges[loop]) - 1);
  return max;
}

bool Subscript::isEvenlySpaced(ArrayRef<int64_t> ranges) const {
  SmallVector<unsigned> loops = getLoops();
  for (size_t i = 1; i < loops.size(); ++i)
    if (factors[loops[i - 1]] != factors[loops[i]] * getTrips(ranges[loops[i]]))
      return false;
  return true;
}
