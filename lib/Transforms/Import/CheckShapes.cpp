//===- CheckShapes.cpp - Sizes that must agree ----------------------------===//
//
// An op on buffers of the wrong sizes would read or write past one of them.
// Each condition that is not proven becomes an assertion: on entry, before any
// work is done, if it follows from the arguments and the op surely runs.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Sizes.h"
#include "memplan/Dialect/MemPlan.h"
#include "memplan/Passes/Plan.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

namespace memplan {
#define GEN_PASS_DEF_CHECKSHAPESPASS
#include "memplan/Passes/Plan.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;

namespace {
class ShapeChecker {
public:
  explicit ShapeChecker(func::FuncOp function)
      : entry(OpBuilder::atBlockBegin(&function.front())) {}

  void check(Operation *op);

  unsigned added = 0;

private:
  void requireEqual(Operation *op, const Size &lhs, const Size &rhs,
                    const Twine &what);
  void checkLoops(linalg::LinalgOp op);
  void checkDims(Operation *op, Value lhs, Value rhs);
  void checkExpansion(memref::ExpandShapeOp op);
  void checkSliceOfState(memref::SubViewOp op);

  Sizes sizes;
  OpBuilder entry;
  Sizes::Built builtOnEntry;
  /// The differences that are zero once the entry's checks have passed.
  std::set<Size> checked;
  /// The room behind a slice, and its offset.
  std::set<std::pair<Size, Size>> checkedSlices;
};

struct CheckShapesPass : memplan::impl::CheckShapesPassBase<CheckShapesPass> {
  void runOnOperation() override;
};
} // namespace

void ShapeChecker::requireEqual(Operation *op, const Size &lhs, const Size &rhs,
                                const Twine &what) {
  if (lhs == rhs || checked.contains(lhs - rhs) || checked.contains(rhs - lhs))
    return;
  bool isOnEntry = op->getBlock() == entry.getBlock() &&
                   sizes.isKnownOnEntry(lhs) && sizes.isKnownOnEntry(rhs);
  if (isOnEntry)
    checked.insert(lhs - rhs);
  OpBuilder here(op);
  Sizes::Built builtHere;
  OpBuilder &builder = isOnEntry ? entry : here;
  auto build = [&](const Size &size) {
    return sizes.build(builder, op->getLoc(), size, builder.getIndexType(),
                       isOnEntry ? builtOnEntry : builtHere);
  };
  Value left = build(lhs), right = build(rhs);
  ++added;
  cf::AssertOp::create(builder, op->getLoc(),
                       arith::CmpIOp::create(builder, op->getLoc(),
                                             arith::CmpIPredicate::eq, left,
                                             right),
                       llvm::formatv("[shape-mismatch] {0} of '{1}' must agree",
                                     what, op->getName())
                           .str());
}

void ShapeChecker::checkLoops(linalg::LinalgOp op) {
  if (!op.hasPureBufferSemantics() || !op.hasDynamicShape())
    return;
  DenseMap<AffineExpr, std::pair<OpOperand *, size_t>> first;
  for (OpOperand &use : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&use);
    for (auto [dim, expr] : llvm::enumerate(map.getResults())) {
      if (!isa<AffineDimExpr>(expr))
        continue;
      auto [other, otherDim] = first.try_emplace(expr, &use, dim).first->second;
      requireEqual(op, sizes.getDim(other->get(), otherDim),
                   sizes.getDim(use.get(), dim),
                   llvm::formatv("dimension {0} of operand {1} and dimension "
                                 "{2} of operand {3}",
                                 otherDim, other->getOperandNumber(), dim,
                                 use.getOperandNumber()));
    }
  }
}

void ShapeChecker::checkDims(Operation *op, Value lhs, Value rhs) {
  auto type = dyn_cast<MemRefType>(lhs.getType());
  if (!type || !isa<MemRefType>(rhs.getType()))
    return;
  for (int64_t dim : llvm::seq(type.getRank())) {
    // A cast's result does not exist yet, and claims only its static sizes.
    if (isa<memref::CastOp>(op) &&
        cast<MemRefType>(rhs.getType()).isDynamicDim(dim))
      continue;
    requireEqual(op, sizes.getDim(lhs, dim), sizes.getDim(rhs, dim),
                 "the two sizes of dimension " + Twine(dim));
  }
}

void ShapeChecker::checkExpansion(memref::ExpandShapeOp op) {
  SmallVector<OpFoldResult> shape = op.getMixedOutputShape();
  for (auto [dim, group] : llvm::enumerate(op.getReassociationIndices())) {
    Size product = 1;
    for (int64_t part : group)
      product = product * sizes.get(shape[part]);
    requireEqual(op, sizes.getDim(op.getSrc(), dim), product,
                 "dimension " + Twine(dim) + " and its parts in the result");
  }
}

/// Whether `buffer` outlives the call, and holds what the next one starts from.
static bool isState(Value buffer) {
  if (auto argument = dyn_cast<BlockArgument>(buffer))
    return kDonatedAttr.isSet(
        cast<FunctionOpInterface>(argument.getOwner()->getParentOp()),
        argument.getArgNumber());
  return buffer.getDefiningOp<memref::GetGlobalOp>();
}

/// A position past a cache is refused as soon as it is known, and so before any
/// other cache is written at it.
void ShapeChecker::checkSliceOfState(memref::SubViewOp op) {
  Block *block = entry.getBlock();
  if (op->getBlock() != block || !isState(op.getSource()))
    return;
  for (auto [dim, offset, size, stride] : llvm::enumerate(
           op.getMixedOffsets(), op.getMixedSizes(), op.getStaticStrides())) {
    Size room =
        sizes.getDim(op.getSource(), dim) - sizes.get(offset) - sizes.get(size);
    if (stride != 1 ||
        (sizes.getRange(room).least >= 0 &&
         sizes.getRange(sizes.get(offset)).least >= 0) ||
        !checkedSlices.emplace(room, sizes.get(offset)).second)
      continue;
    Operation *last = nullptr;
    for (OpFoldResult part : {offset, size})
      if (Operation *own =
              isa<Value>(part) ? cast<Value>(part).getDefiningOp() : nullptr;
          own && (!last || last->isBeforeInBlock(own)))
        last = own;
    ImplicitLocOpBuilder builder(op.getLoc(),
                                 last ? last->getNextNode() : &block->front());
    auto build = [&](OpFoldResult part) {
      return getValueOrCreateConstantIndexOp(builder, op.getLoc(), part);
    };
    auto isAtMost = [&](Value lhs, Value rhs) {
      return arith::CmpIOp::create(builder, arith::CmpIPredicate::ule, lhs,
                                   rhs);
    };
    Value extent =
        build(memref::getMixedSize(builder, op.getLoc(), op.getSource(), dim));
    Value left = arith::SubIOp::create(builder, extent, build(offset));
    ++added;
    cf::AssertOp::create(
        builder,
        arith::AndIOp::create(builder, isAtMost(build(offset), extent),
                              isAtMost(build(size), left)),
        llvm::formatv(
            "[out-of-bounds] a position is outside dimension {0} of {1}", dim,
            op.getSource().getType())
            .str());
  }
}

void ShapeChecker::check(Operation *op) {
  TypeSwitch<Operation *>(op)
      .Case([&](linalg::LinalgOp structured) { checkLoops(structured); })
      .Case([&](memref::CopyOp copy) {
        checkDims(op, copy.getSource(), copy.getTarget());
      })
      .Case([&](memref::CastOp view) { checkDims(op, view.getSource(), view); })
      .Case([&](memref::SubViewOp view) { checkSliceOfState(view); })
      .Case([&](memref::ExpandShapeOp view) { checkExpansion(view); });
}

void CheckShapesPass::runOnOperation() {
  getOperation().walk([&](func::FuncOp function) {
    if (function.isExternal())
      return;
    ShapeChecker checker(function);
    function.walk<WalkOrder::PreOrder>([&](Operation *op) {
      checker.check(op);
      return isa<gpu::LaunchOp>(op) ? WalkResult::skip()
                                    : WalkResult::advance();
    });
    numChecks += checker.added;
  });
}
