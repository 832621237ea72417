//===- NestReader.cpp - From an op to a nest ------------------------------===//

#include "Analysis/Linalg/Nest.h"
#include "Analysis/Memory/Views.h"
#include "memplan/Range/CheckedInt.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;

/// Below this many elements, no arithmetic on subscripts can overflow.
static constexpr int64_t kMaxElements = int64_t(1) << 48;

static bool hasTameShape(Value value) {
  auto type = dyn_cast<MemRefType>(value.getType());
  if (!type || !type.isStrided())
    return false;
  CheckedInt elements = 1;
  for (int64_t extent : type.getShape())
    elements *= ShapedType::isDynamic(extent) ? 1 : extent;
  return elements.valueOr(0) > 0 && elements.valueOr(0) < kMaxElements;
}

static bool isTameOperand(Value value) {
  return !isa<ShapedType>(value.getType()) ||
         (hasTameShape(value) && hasTameShape(getRoot(value)));
}

/// Takes the range of each of the op's loops from a dimension that it walks.
static void readLoops(Nest &nest, ArrayRef<AffineMap> maps) {
  unsigned count = nest.isReduction.size();
  nest.ranges.assign(count, ShapedType::kDynamic);
  for (auto [value, map] : llvm::zip(nest.op->getOperands(), maps))
    for (auto [dim, expr] : llvm::enumerate(map.getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(expr))
        nest.ranges[loop.getPosition()] =
            std::max(nest.ranges[loop.getPosition()],
                     cast<MemRefType>(value.getType()).getDimSize(dim));
  for (unsigned loop = 0; loop < count; ++loop) {
    Subscript &index = nest.payload.indices.emplace_back(count);
    index.factors[loop] = nest.ranges[loop] != 1;
  }
}

/// Splits each loop that a subscript divides, as upsampling does, so that the
/// quotient and the remainder are loops of their own.
static void splitDividedLoops(Nest &nest, AffineExpr subscript) {
  subscript.walk([&](AffineExpr expr) {
    if (expr.getKind() != AffineExprKind::FloorDiv &&
        expr.getKind() != AffineExprKind::Mod)
      return;
    auto dim = dyn_cast<AffineDimExpr>(cast<AffineBinaryOpExpr>(expr).getLHS());
    auto by =
        dyn_cast<AffineConstantExpr>(cast<AffineBinaryOpExpr>(expr).getRHS());
    if (!dim || !by || by.getValue() < 2)
      return;
    std::optional<unsigned> loop =
        nest.payload.indices[dim.getPosition()].getPlainLoop();
    if (loop && nest.ranges[*loop] > by.getValue() &&
        nest.ranges[*loop] % by.getValue() == 0)
      nest.splitLoop(*loop, by.getValue());
  });
}

/// Whatever is dynamic must be a whole loop over a whole dimension. A window
/// that has one place looks like such a loop, but its dimension may be longer.
static bool isTameSubscript(const Nest &nest, AffineExpr expr,
                            const Subscript &subscript, int64_t extent) {
  return subscript.isZero() ||
         (isa<AffineDimExpr>(expr) && subscript.getPlainLoop()) ||
         (ShapedType::isStatic(extent) &&
          llvm::all_of(subscript.getLoops(),
                       [&](unsigned loop) { return nest.ranges[loop] > 0; }));
}

static LogicalResult readSubscripts(Nest &nest, ArrayRef<AffineMap> maps) {
  readLoops(nest, maps);
  for (AffineMap map : maps)
    for (AffineExpr expr : map.getResults())
      if (isa<AffineBinaryOpExpr>(expr))
        splitDividedLoops(nest, expr);
  for (NestOperand &operand : nest.getOperands()) {
    for (auto [dim, expr] :
         llvm::enumerate(maps.consume_front().getResults())) {
      std::optional<Subscript> subscript =
          Subscript::parse(expr, nest.payload.indices, nest.ranges);
      if (!subscript || !isTameSubscript(nest, expr, *subscript,
                                         operand.getType().getDimSize(dim)))
        return failure();
      operand.subscripts.push_back(std::move(*subscript));
    }
  }
  return success();
}

static LogicalResult readCopy(Nest &nest, memref::CopyOp copy) {
  int64_t rank = copy.getSource().getType().getRank();
  nest.isReduction.assign(rank, false);
  nest.inputs.push_back({copy.getSource()});
  nest.outputs.push_back({.value = copy.getTarget(), .isRead = false});
  auto map = AffineMap::getMultiDimIdentityMap(rank, copy.getContext());
  return readSubscripts(nest, {map, map});
}

static LogicalResult readStructured(Nest &nest, linalg::LinalgOp op) {
  auto isNested = [&](linalg::LinalgOp other) {
    return other == op ? WalkResult::advance() : WalkResult::interrupt();
  };
  if (op->hasAttr("library_call") || op.getNumDpsInits() == 0 ||
      op->walk(isNested).wasInterrupted())
    return failure();
  nest.payload.body = op.getBlock();
  for (utils::IteratorType kind : op.getIteratorTypesArray())
    nest.isReduction.push_back(kind != utils::IteratorType::parallel);
  for (OpOperand &use : op->getOpOperands()) {
    BlockArgument argument = op.getMatchingBlockArgument(&use);
    (op.isDpsInit(&use) ? nest.outputs : nest.inputs)
        .push_back({use.get(), {}, argument, !argument.use_empty()});
  }
  return readSubscripts(nest, op.getIndexingMapsArray());
}

std::optional<Nest> Nest::of(Operation *op) {
  if (!isa<memref::CopyOp, linalg::LinalgOp>(op) ||
      !llvm::all_of(op->getOperands(), isTameOperand))
    return std::nullopt;
  Nest nest{op};
  auto copy = dyn_cast<memref::CopyOp>(op);
  if (failed(copy ? readCopy(nest, copy)
                  : readStructured(nest, cast<linalg::LinalgOp>(op))))
    return std::nullopt;
  return nest;
}
