//===- Slots.cpp - Iterations that run together do not share --------------===//
//
// A buffer that is made in a parallel loop needs a slot for each iteration,
// picked by all of the loop's counters. That the pick is one to one is trusted.
//
//===----------------------------------------------------------------------===//

#include "Verify/Checks.h"

#include "Dialect/Pools.h"
#include "Verify/Divergence.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace memplan;

namespace {
struct Counter {
  /// Null for the threads of a kernel.
  Value variable;
  std::optional<int64_t> trips;
};
} // namespace

static std::optional<int64_t> divideIntoTrips(std::optional<int64_t> length,
                                              std::optional<int64_t> step) {
  if (!length || !step || *step <= 0)
    return std::nullopt;
  return *length <= 0 ? 0 : (*length - 1) / *step + 1;
}

static SmallVector<Counter> getCounters(Operation *op) {
  SmallVector<Counter> counters;
  if (auto loop = dyn_cast<affine::AffineParallelOp>(op)) {
    auto lengths = loop.getConstantRanges();
    for (auto [axis, variable] : llvm::enumerate(loop.getIVs()))
      counters.push_back(
          {variable,
           lengths ? divideIntoTrips((*lengths)[axis], loop.getSteps()[axis])
                   : std::nullopt});
    return counters;
  }
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  if (!loop || !loop.getLoopInductionVars() || !loop.getLoopLowerBounds() ||
      !loop.getLoopUpperBounds() || !loop.getLoopSteps())
    return {Counter()};
  for (auto [variable, lower, upper, step] :
       llvm::zip_equal(*loop.getLoopInductionVars(), *loop.getLoopLowerBounds(),
                       *loop.getLoopUpperBounds(), *loop.getLoopSteps())) {
    std::optional<int64_t> first = getConstantIntValue(lower), length;
    if (std::optional<int64_t> end = getConstantIntValue(upper); first && end)
      length = (CheckedInt(*first) * -1 + *end).get();
    counters.push_back(
        {variable, divideIntoTrips(length, getConstantIntValue(step))});
  }
  return counters;
}

/// The counters of the iterations that may make `buffer` at the same time.
static SmallVector<Counter> findCounters(const Program::Buffer &buffer) {
  PoolOp pool = buffer.pool;
  SmallVector<Counter> counters;
  // All threads of a block see one local buffer, and each block has its own.
  if (isSharedSpace(pool.getSpaceAttr()))
    return counters;
  for (Operation *op = buffer.op->getParentOp(); op; op = op->getParentOp())
    if (isKernel(op) ? !isa<LocalOp>(buffer.op) : isParallelLoop(op))
      llvm::append_range(counters, getCounters(op));
  return counters;
}

static llvm::SetVector<Value> findInputs(Value value) {
  llvm::SetVector<Value> inputs;
  if (value)
    inputs.insert(value);
  for (size_t index = 0; index < inputs.size(); ++index)
    if (Operation *op = inputs[index].getDefiningOp())
      op->walk(
          [&](Operation *part) { inputs.insert_range(part->getOperands()); });
  return inputs;
}

LogicalResult memplan::checkSlots(const Program &program) {
  Verdict verdict;
  for (auto [rank, buffer] : llvm::enumerate(program.getBuffers())) {
    auto interval = dyn_cast<IntervalOp>(buffer.op);
    Value slot = interval ? interval.getSlot() : nullptr;
    int64_t slots = slot ? interval.getSlots().value_or(1) : 1;
    llvm::SetVector<Value> inputs = findInputs(slot);
    CheckedInt iterations = 1;
    bool isPicked = true;
    for (auto [variable, trips] : findCounters(buffer)) {
      iterations *= trips.value_or(1);
      isPicked &= trips.value_or(2) < 2 ||
                  (variable ? inputs.contains(variable) : slot != nullptr);
    }
    if (iterations.get() == 0 ||
        (isPicked && iterations.valueOr(kMaxBytes) <= slots))
      continue;
    InFlightDiagnostic error =
        emitRefusal(buffer.op->getLoc(), Kind::LiveOverlap);
    error << program.describe(rank)
          << " is shared by iterations that may run at once: ";
    if (isPicked)
      error << "there are " << iterations.valueOr(kMaxBytes) << ", and it has "
            << slots << " slots";
    else
      error << "they do not each pick a slot";
    verdict &= error;
  }
  return verdict;
}
