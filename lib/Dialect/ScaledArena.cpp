//===- ScaledArena.cpp - A workspace's offsets as functions of shapes -----===//

#include "Dialect/ScaledArena.h"

#include "Dialect/Layout.h"
#include "Dialect/Pools.h"

#include <set>

using namespace mlir;
using namespace memplan;
using Term = ScaledArena::Term;

SmallVector<std::pair<BlockArgument, int64_t>>
memplan::getDynamicDims(FunctionOpInterface function) {
  SmallVector<std::pair<BlockArgument, int64_t>> dims;
  for (BlockArgument argument : function.getArguments())
    if (auto type = dyn_cast<MemRefType>(argument.getType()))
      for (int64_t dim : llvm::seq(type.getRank()))
        if (type.isDynamicDim(dim))
          dims.emplace_back(argument, dim);
  return dims;
}

static int64_t apply(Term::Kind kind, int64_t lhs, int64_t rhs) {
  switch (kind) {
  case Term::Add:
    return (CheckedInt(lhs) + rhs).valueOr(kMaxBytes);
  case Term::Subtract:
    return std::max<int64_t>(lhs - rhs, 0);
  case Term::Multiply:
    return (CheckedInt(lhs) * rhs).valueOr(kMaxBytes);
  case Term::Divide:
    return llvm::divideCeilSigned(lhs, rhs);
  case Term::RoundUp:
    return CheckedInt(lhs).roundedUpTo(rhs).valueOr(kMaxBytes);
  case Term::Min:
    return std::min(lhs, rhs);
  default:
    return std::max(lhs, rhs);
  }
}

int64_t ScaledArena::add(Term term) {
  if (term.kind > Term::Symbol) {
    Term lhs = terms[term.lhs], rhs = terms[term.rhs];
    if (lhs.kind == Term::Constant && rhs.kind == Term::Constant)
      return addConstant(apply(term.kind, lhs.lhs, rhs.lhs));
    bool isScale = llvm::is_contained(
        {Term::Multiply, Term::Divide, Term::RoundUp}, term.kind);
    if (term.kind != Term::Min && rhs == Term{Term::Constant, isScale})
      return term.lhs;
  }
  auto [entry, isNew] = numbers.try_emplace(term, terms.size());
  if (isNew)
    terms.push_back(term);
  return entry->second;
}

/// What is not known to grow with its operands has no bound.
int64_t ScaledArena::addExtent(AffineExpr extent) {
  if (auto symbol = dyn_cast<AffineSymbolExpr>(extent))
    return add({Term::Symbol, symbol.getPosition()});
  if (auto constant = dyn_cast<AffineConstantExpr>(extent))
    return addConstant(std::max<int64_t>(constant.getValue(), 0));
  auto binary = cast<AffineBinaryOpExpr>(extent);
  auto constant = dyn_cast<AffineConstantExpr>(binary.getRHS());
  int64_t lhs = addExtent(binary.getLHS()), rhs = addExtent(binary.getRHS());
  bool isNegative = constant && constant.getValue() < 0;
  if (extent.getKind() == AffineExprKind::Add && isNegative)
    return add({Term::Subtract, lhs,
                addConstant(-std::max(constant.getValue(), -kMaxBytes))});
  if (extent.getKind() == AffineExprKind::Add)
    return add({Term::Add, lhs, rhs});
  if (extent.getKind() == AffineExprKind::Mul && !isNegative)
    return add({Term::Multiply, lhs, rhs});
  if (extent.getKind() != AffineExprKind::Mod && constant &&
      constant.getValue() > 0)
    return add({Term::Divide, lhs, rhs});
  return addConstant(kMaxBytes);
}

std::vector<int64_t> ScaledArena::evaluate(ArrayRef<int64_t> sizes) const {
  std::vector<int64_t> values;
  values.reserve(terms.size());
  for (auto [kind, lhs, rhs] : terms)
    values.push_back(kind == Term::Constant ? lhs
                     : kind == Term::Symbol
                         ? sizes[lhs]
                         : apply(kind, values[lhs], values[rhs]));
  return values;
}

int64_t memplan::evaluateExtent(AffineExpr extent, ArrayRef<int64_t> sizes) {
  ScaledArena arithmetic;
  int64_t term = arithmetic.addExtent(extent);
  return arithmetic.evaluate(sizes)[term];
}

int64_t ScaledArena::addSize(IntervalOp interval, ArrayRef<int64_t> planned) {
  SmallVector<int64_t, 2> &room = rooms[interval];
  if (!interval.getExtents())
    return addConstant(interval.getRequest().size.valueOr(kMaxBytes));
  MemRefType type = interval.getType();
  CheckedInt fixed = getElementRequest(type.getElementType())->size;
  for (auto [size, bound] : llvm::zip(type.getShape(), *interval.getBounds())) {
    if (ShapedType::isStatic(size)) {
      fixed *= size;
      continue;
    }
    AffineExpr extent = interval.getExtents()->getResult(room.size());
    room.push_back(addExtent(extent));
    if (bound < evaluateExtent(extent, planned))
      room.back() = add({Term::Min, room.back(), addConstant(bound)});
  }
  int64_t size = addConstant(fixed.valueOr(kMaxBytes));
  for (int64_t extent : room)
    size = add({Term::Multiply, extent, size});
  return size;
}

int64_t ScaledArena::getAddressLimit() const {
  int64_t limit = pool.getRules().format.getEndLimit();
  return limit == kMaxBytes ? limit : limit - pool.getRules().base;
}

namespace {
struct Cut {
  int64_t alignment = 1;
  SmallVector<IntervalOp> starts;
  /// Of the ranges that end here.
  std::set<int64_t> ends;
};
} // namespace

std::optional<ScaledArena> ScaledArena::of(FunctionOpInterface entry) {
  ScalingAttr record = kScalingAttr.get(entry);
  ScaledArena arena;
  arena.pool = findPool(entry);
  if (!record || !arena.pool ||
      std::ssize(getDynamicDims(entry)) < record.getSizes().size())
    return std::nullopt;

  // What cannot move stays where it is, below all that does.
  int64_t fixedEnd = 0, granule = arena.pool.getRules().granule;
  std::map<int64_t, Cut> cuts;
  auto getEnd = [&](PlaceableOpInterface op) {
    return (op.getRequest().size + *op.getOffset()).valueOr(kMaxBytes);
  };
  WalkResult found = entry->getParentOp()->walk([&](PlaceableOpInterface op) {
    auto interval = dyn_cast<IntervalOp>(*op);
    if (op.getPoolAttr().getValue() != arena.pool.getSymName() ||
        (isa<IntervalOp, FrameOp>(op) && !entry->isAncestor(op)))
      return WalkResult::advance();
    if (!op.getOffset())
      return WalkResult::interrupt();
    if (!interval) {
      fixedEnd = std::max(fixedEnd, getEnd(op));
      return WalkResult::advance();
    }
    Cut &cut = cuts[*op.getOffset()];
    cut.alignment = commonAlignment(std::lcm(cut.alignment, granule),
                                    interval.getRequest().alignment)
                        .valueOr(kMaxBytes);
    cut.starts.push_back(interval);
    return WalkResult::advance();
  });
  if (found.wasInterrupted() || cuts.empty() ||
      (fixedEnd > 0 && !record.getOpen()))
    return std::nullopt;

  arena.bytes = arena.addConstant(fixedEnd);
  // Ends are added ahead of the cut that is being visited.
  for (auto at = cuts.begin(); at != cuts.end(); ++at) {
    Cut &cut = at->second;
    for (int64_t end : cut.ends)
      arena.bytes = arena.add({Term::Max, end, arena.bytes});
    arena.bytes = arena.add(
        {Term::RoundUp, arena.bytes, arena.addConstant(cut.alignment)});
    for (IntervalOp interval : cut.starts) {
      arena.offsets[interval] = arena.bytes;
      int64_t size = arena.addSize(interval, record.getSizes());
      cuts[std::max(getEnd(interval), at->first + 1)].ends.insert(
          arena.add({Term::Add, size, arena.bytes}));
    }
  }
  arena.bytes =
      arena.add({Term::RoundUp, arena.bytes, arena.addConstant(granule)});
  return arena;
}
