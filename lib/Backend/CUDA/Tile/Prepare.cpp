//===- Prepare.cpp - Host code, made ready for tiling ---------------------===//

#include "Backend/CUDA/Tile/Prepare.h"

#include "Analysis/Calls.h"
#include "Analysis/Lifetimes.h"
#include "Analysis/Linalg/Stage.h"
#include "Analysis/Memory/Aliases.h"
#include "Backend/CUDA/Tile/Emit/Capture.h"
#include "Dialect/Diagnostics.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

void tile::walkHostCode(Operation *function,
                        function_ref<void(Operation *)> visit) {
  for (Region &region : function->getRegions())
    for (Block &block : region)
      for (Operation &op : llvm::make_early_inc_range(block)) {
        if (!isa<gpu::LaunchOp, linalg::LinalgOp>(op))
          walkHostCode(&op, visit);
        visit(&op);
      }
}

static bool isBackward(int64_t stride) {
  return ShapedType::isStatic(stride) && stride < 0;
}

/// Completes "it ...". Empty if the op can have a kernel.
static StringRef findObstacle(Operation *op) {
  if (!isa<linalg::LinalgOp>(op))
    return "has no indexing maps; decompose it into generic ops";
  for (Type type : op->getOperandTypes()) {
    auto memref = dyn_cast<MemRefType>(type);
    if (isa<TensorType>(type))
      return "is on tensors; bufferize it first";
    if (memref && !memref.isStrided())
      return "has an operand whose layout is not strided";
    if (memref && llvm::any_of(memref.getStridesAndOffset().first, isBackward))
      return "has an operand with a negative stride";
  }
  bool hasHostWork =
      op->walk([](Operation *nested) {
          return isa<CallOpInterface, memref::AllocOp, IntervalOp>(nested)
                     ? WalkResult::interrupt()
                     : WalkResult::advance();
        }).wasInterrupted();
  return hasHostWork ? "calls a function or allocates in its body" : "";
}

LogicalResult tile::checkTileable(Operation *function) {
  bool isTileable = true;
  walkHostCode(function, [&](Operation *op) {
    if (!isa_and_present<linalg::LinalgDialect>(op->getDialect()))
      return;
    if (StringRef obstacle = findObstacle(op); !obstacle.empty()) {
      emitRefusal(op->getLoc(), Kind::Unsupported)
          << "'" << op->getName() << "' cannot become a kernel: it "
          << obstacle;
      isTileable = false;
    }
  });
  return success(isTileable);
}

static bool isDeviceBuffer(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  return memref && memref.isStrided() && !memref.getMemorySpace();
}

void tile::moveWorkToDevice(Program &program, Operation *function) {
  IRRewriter rewriter(function->getContext());
  walkHostCode(function, [&](Operation *op) {
    rewriter.setInsertionPoint(op);
    auto copy = dyn_cast<memref::CopyOp>(op);
    if (copy && llvm::all_of(op->getOperandTypes(), isDeviceBuffer))
      rewriter.replaceOpWithNewOp<linalg::CopyOp>(op, copy.getSource(),
                                                  copy.getTarget());
    else if (auto stack = dyn_cast<memref::AllocaOp>(op))
      if (isDeviceBuffer(stack.getType()) && stack.getType().hasStaticShape() &&
          stack->getParentOp() == function)
        rewriter.replaceOpWithNewOp<IntervalOp>(
            op, stack.getType(),
            FlatSymbolRefAttr::get(program.getWorkspacePool()));
  });
}

static void sinkReduction(linalg::LinalgOp reduction) {
  // Their results then live through the reduction, and must be negligible.
  constexpr int64_t kSizeRatio = 32, kMaxPassed = 4;
  auto countTrips = [](linalg::LinalgOp op) {
    Stage stage(op);
    return stage.estimateExtent(stage.parallelLoops);
  };
  int64_t passed = 0;
  for (Operation *op = reduction->getNextNode(); op && passed <= kMaxPassed;
       op = op->getNextNode()) {
    // A new slot of a carried buffer may be one that the reduction has read.
    auto interval = dyn_cast<IntervalOp>(op);
    if (leavesMemoryAlone(op) && !(interval && interval.getSlots()))
      continue;
    auto next = dyn_cast<linalg::LinalgOp>(op);
    if (!next || next.getNumReductionLoops() != 0)
      return;
    if (llvm::any_of(reduction.getDpsInits(),
                     [&](Value it) { return mayAccess(next, it); })) {
      if (passed > 0)
        reduction->moveBefore(next);
      return;
    }
    if (countTrips(next) > countTrips(reduction) / kSizeRatio ||
        llvm::any_of(reduction.getDpsInputs(), [&](Value it) {
          return isa<MemRefType>(it.getType()) && mayWrite(next, it);
        }))
      return;
    ++passed;
  }
}

void tile::sinkReductions(Operation *function) {
  SmallVector<linalg::LinalgOp> reductions;
  walkHostCode(function, [&](Operation *op) {
    auto reduction = dyn_cast<linalg::LinalgOp>(op);
    if (reduction && reduction.getNumReductionLoops() != 0 &&
        Stage(reduction).hasPureBody())
      reductions.push_back(reduction);
  });
  llvm::for_each(reductions, sinkReduction);
}

static void sinkInitializer(linalg::LinalgOp reduction, Value output) {
  constexpr unsigned kMaxDistance = 64;
  SmallVector<Operation *> between;
  Operation *op = reduction->getPrevNode();
  for (; op && between.size() < kMaxDistance; op = op->getPrevNode()) {
    if (leavesMemoryAlone(op))
      continue;
    if (mayAccess(op, output))
      break;
    between.push_back(op);
  }
  auto initializer = dyn_cast_if_present<linalg::LinalgOp>(op);
  if (!initializer || initializer.getNumReductionLoops() != 0 ||
      initializer.getNumDpsInits() != 1 ||
      initializer.getDpsInits()[0] != output ||
      !llvm::all_of(*initializer.getBlock(),
                    [](Operation &it) { return isMemoryEffectFree(&it); }))
    return;
  // A temporary that it reads would have to live longer.
  for (Value input : initializer.getDpsInputs())
    if (isa<MemRefType>(input.getType()) &&
        (getViewRoot(input).getDefiningOp<IntervalOp>() ||
         llvm::any_of(between,
                      [&](Operation *it) { return mayWrite(it, input); })))
      return;
  initializer->moveBefore(reduction);
}

void tile::sinkInitializers(Operation *function) {
  walkHostCode(function, [](Operation *op) {
    auto reduction = dyn_cast<linalg::LinalgOp>(op);
    if (reduction && reduction.getNumReductionLoops() != 0)
      for (Value output : reduction.getDpsInits())
        sinkInitializer(reduction, output);
  });
}

/// An interval that lay over `dead` lies over what that did, if anything.
static bool releaseSuccessors(IntervalOp dead) {
  auto liesOver = [&](Operation *user) {
    auto successor = dyn_cast<IntervalOp>(user);
    return successor && successor.getOver() == dead.getResult() &&
           !llvm::is_contained(successor.getAvoiding(), dead.getResult());
  };
  if (!llvm::all_of(dead->getUsers(), liesOver))
    return false;
  for (Operation *user : llvm::to_vector(dead->getUsers())) {
    MutableOperandRange over = cast<IntervalOp>(user).getOverMutable();
    if (dead.getOver())
      over.assign(dead.getOver());
    else
      over.clear();
  }
  return true;
}

void tile::eraseLeftovers(Operation *function) {
  SmallVector<Operation *> ops;
  walkHostCode(function, [&](Operation *op) {
    if (op->getNumRegions() == 0)
      ops.push_back(op);
  });
  for (Operation *op : llvm::reverse(ops)) {
    auto interval = dyn_cast<IntervalOp>(op);
    if (interval ? !interval.getOffset() && releaseSuccessors(interval)
                 : isOpTriviallyDead(op))
      op->erase();
  }
}
