//===- Transfers.cpp - Data reaches the ops in time, and whole ------------===//

#include "Dialect/Diagnostics.h"
#include "Dialect/Dma.h"
#include "Dialect/ForeignOps.h"
#include "Dialect/Pools.h"
#include "Verify/Checks.h"
#include "Verify/Effects.h"
#include "Verify/Multiples.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace memplan;

static Value skipViews(Value view) {
  while (auto op = view.getDefiningOp<ViewLikeOpInterface>())
    view = op.getViewSource();
  return view;
}

/// The values that a loop's argument has first and next, if `value` is one.
static SmallVector<Value, 2> getCarriedValues(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto loop = argument
                  ? dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp())
                  : nullptr;
  if (!loop)
    return {};
  return {loop.getTiedLoopInit(argument)->get(),
          loop.getTiedLoopYieldedValue(argument)->get()};
}

/// Whether two views may be of one buffer at one time. Arguments of a loop that
/// start apart, and are handed on apart, stay apart.
static bool mayShareBuffer(Value lhs, Value rhs,
                           DenseSet<std::pair<Value, Value>> &assumed) {
  lhs = skipViews(lhs);
  rhs = skipViews(rhs);
  if (lhs == rhs)
    return true;
  if (!assumed.insert({lhs, rhs}).second)
    return false;
  SmallVector<Value, 2> left = getCarriedValues(lhs),
                        right = getCarriedValues(rhs);
  if (!left.empty() && !right.empty() &&
      lhs.getParentBlock() == rhs.getParentBlock())
    return mayShareBuffer(left[0], right[0], assumed) ||
           mayShareBuffer(left[1], right[1], assumed);
  if (!left.empty())
    right.clear();
  return llvm::any_of(
             left,
             [&](Value it) { return mayShareBuffer(it, rhs, assumed); }) ||
         llvm::any_of(
             right, [&](Value it) { return mayShareBuffer(lhs, it, assumed); });
}

static LogicalResult checkUndisturbed(DmaStartOp start, ModuleFacts &facts) {
  if (start->use_empty() || !isa<DmaWaitOp>(*start->user_begin()))
    return emitKind(start.getLoc(), Kind::LiveOverlap)
           << "nothing waits for this transfer";
  auto disturbs = [&](Operation *op) {
    OperandEffects effects(op, facts);
    for (OpOperand &use : op->getOpOperands()) {
      if (!isa<BaseMemRefType>(use.get().getType()))
        continue;
      auto shares = [&](Value view) {
        DenseSet<std::pair<Value, Value>> assumed;
        return mayShareBuffer(use.get(), view, assumed);
      };
      auto [reads, writes] = effects.get(use);
      if (((reads || writes) && shares(start.getTarget())) ||
          (writes && shares(start.getSource()))) {
        InFlightDiagnostic error = emitKind(op->getLoc(), Kind::LiveOverlap);
        error << "this op uses a buffer that a transfer is still at work on";
        error.attachNote(start.getLoc()) << "the transfer starts here";
        return WalkResult::interrupt();
      }
    }
    return WalkResult::advance();
  };
  for (Operation *op = start->getNextNode(); op != *start->user_begin();
       op = op->getNextNode())
    if (op->walk(disturbs).wasInterrupted())
      return failure();
  return success();
}

static LogicalResult checkLimits(DmaStartOp start, ModuleFacts &facts) {
  DmaAttr dma = getDma(start);
  SmallVector<int64_t> bounds(start.getSource().getType().getShape());
  // A dynamic size is at most that of the tile which the view is a part of.
  for (Value view : {Value(start.getSource()), Value(start.getTarget())})
    while (auto slice = view.getDefiningOp<memref::SubViewOp>()) {
      view = slice.getSource();
      if (slice.getSourceType().getRank() != std::ssize(bounds))
        break;
      for (auto [bound, size] :
           llvm::zip(bounds, slice.getSourceType().getShape()))
        if (size >= 0 && (bound < 0 || size < bound))
          bound = size;
    }
  for (auto [dim, bound] : llvm::enumerate(bounds)) {
    auto slice = start.getSource().getDefiningOp<memref::SubViewOp>();
    if (slice && slice.getSourceType().getRank() == std::ssize(bounds) &&
        slice.isDynamicSize(dim))
      if (auto least =
              slice.getDynamicSize(dim).getDefiningOp<arith::MinSIOp>())
        if (std::optional<int64_t> most = getConstantIntValue(least.getRhs()))
          bound = bound < 0 ? *most : std::min(bound, *most);
    if (bound < 0)
      bound = INT32_MAX;
  }
  StringRef limit = findBrokenLimit(dma, start.getSource().getType(),
                                    start.getTarget().getType(), bounds);
  for (Value view : start->getOperands())
    if (limit.empty() && !isAlignedTo(view, dma.getAlignment(), facts))
      limit = "alignment";
  if (limit.empty())
    return success();
  return emitKind(start.getLoc(), Kind::AddressUnrepresentable)
         << "this transfer breaks the '" << limit << "' of " << dma;
}

static LogicalResult checkOperandPools(Operation *op, const Program &program,
                                       ModuleFacts &facts) {
  for (OpOperand &use : op->getOpOperands()) {
    Value operand = use.get();
    auto type = dyn_cast<MemRefType>(operand.getType());
    if (!type)
      continue;
    SmallVector<PoolOp> pools;
    for (Value origin : program.getOrigins(operand))
      if (PlaceableOpInterface placed = getPlaced(origin, facts))
        pools.push_back(getPool(placed, &facts.tables));
    if (pools.empty() &&
        !skipViews(operand).getDefiningOp<PlaceableOpInterface>())
      pools.push_back(findPool(op, type.getMemorySpace()));
    PoolOp wanted = facts.operandPools.find(use);
    for (PoolOp pool : pools) {
      if (!pool || !pool.getCompute())
        return emitKind(op->getLoc(), Kind::Unsupported)
               << "'" << op->getName() << "' touches " << type
               << ", which is in no pool that the target computes in";
      if (wanted && pool != wanted)
        return emitKind(op->getLoc(), Kind::Unsupported)
               << "operand " << use.getOperandNumber() << " of '"
               << op->getName() << "' is in pool @" << pool.getSymName()
               << ", and the target wants it in @" << wanted.getSymName();
    }
  }
  return success();
}

LogicalResult memplan::checkTransfers(const Program &program,
                                      ModuleFacts &facts) {
  Operation *function = program.getFunction();
  Verdict verdict;
  function->walk([&](Operation *op) {
    if (auto start = dyn_cast<DmaStartOp>(op)) {
      verdict &= checkUndisturbed(start, facts);
      verdict &= checkLimits(start, facts);
    } else if (facts.hasComputePools && computesOnBuffers(op)) {
      verdict &= checkOperandPools(op, program, facts);
    }
  });
  return verdict;
}
