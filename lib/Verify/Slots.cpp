//===- Slots.cpp - Iterations that run together do not share --------------===//
//
// A buffer that is made in a parallel loop needs a slot for each iteration,
// picked by all of the loop's counters. The pick is worked out for every one.
//
//===----------------------------------------------------------------------===//

#include "Verify/Checks.h"

#include "Dialect/Pools.h"
#include "Verify/Divergence.h"
#include "Verify/Slots.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace memplan;

namespace {
struct Counter {
  /// Null for the threads of a kernel.
  Value variable;
  std::optional<int64_t> trips;
  int64_t first = 0, step = 1;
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
    for (auto [axis, variable] : llvm::enumerate(loop.getIVs())) {
      AffineMap lower = loop.getLowerBoundMap(axis);
      int64_t step = loop.getSteps()[axis];
      if (lengths && lower.isSingleConstant())
        counters.push_back({variable, divideIntoTrips((*lengths)[axis], step),
                            lower.getSingleConstantResult(), step});
      else
        counters.push_back({variable});
    }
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
        {variable, divideIntoTrips(length, getConstantIntValue(step)),
         first.value_or(0), getConstantIntValue(step).value_or(1)});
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

/// What `value` is, by its ops' own folders, given the `known` values.
static Attribute evaluateSlot(Value value, DenseMap<Value, Attribute> &known) {
  Attribute result = known.lookup(value);
  Operation *op = value.getDefiningOp();
  if (result || matchPattern(value, m_Constant(&result)) || !op ||
      op->getNumRegions() != 0 || op->getNumResults() != 1)
    return result;
  SmallVector<Attribute> operands;
  for (Value operand : op->getOperands())
    if (!operands.emplace_back(evaluateSlot(operand, known)))
      return nullptr;
  // A folder may change the op that it is given.
  OwningOpRef<Operation *> copy = op->clone();
  SmallVector<OpFoldResult> folded;
  if (failed(copy->fold(operands, folded)) || folded.empty())
    return nullptr;
  auto same = dyn_cast<Value>(folded.front());
  result = same ? evaluateSlot(same, known) : cast<Attribute>(folded.front());
  return known[value] = result;
}

/// The slot of iteration number `number`, if it is known and is one of them.
static std::optional<int64_t>
pickSlot(IntervalOp interval, ArrayRef<Counter> counters, int64_t number) {
  DenseMap<Value, Attribute> known;
  for (const Counter &counter : counters) {
    int64_t trips = counter.trips.value_or(kMaxBytes);
    if (!counter.variable)
      return std::nullopt;
    known[counter.variable] =
        IntegerAttr::get(counter.variable.getType(),
                         counter.first + number % trips * counter.step);
    number /= trips;
  }
  auto slot =
      dyn_cast_if_present<IntegerAttr>(evaluateSlot(interval.getSlot(), known));
  if (slot && slot.getInt() >= 0 && slot.getInt() < interval.getSlots())
    return slot.getInt();
  return std::nullopt;
}

bool memplan::changesSlot(Operation *op) {
  constexpr int64_t kMostTripsTried = 4096;
  auto interval = dyn_cast<IntervalOp>(op);
  if (!interval || !interval.getSlot())
    return interval && !interval.getAvoiding().empty();
  Operation *loop = op->getParentOfType<LoopLikeOpInterface>();
  if (!loop || isParallelLoop(loop))
    return true;
  SmallVector<Counter> counters = getCounters(loop);
  int64_t trips =
      std::min(counters.front().trips.value_or(kMaxBytes), kMostTripsTried);
  std::optional<int64_t> last;
  for (int64_t trip = 0; trip < trips; ++trip) {
    std::optional<int64_t> slot = pickSlot(interval, counters, trip);
    if (!slot || slot == std::exchange(last, slot))
      return false;
  }
  return true;
}

static bool picksDistinctSlots(IntervalOp interval, ArrayRef<Counter> counters,
                               int64_t iterations) {
  constexpr int64_t kMostIterations = 1 << 20;
  DenseSet<int64_t> taken;
  for (int64_t number = 0; number < iterations; ++number) {
    std::optional<int64_t> slot = pickSlot(interval, counters, number);
    if (!slot || !taken.insert(*slot).second || number == kMostIterations)
      return false;
  }
  return true;
}

LogicalResult memplan::checkSlots(const Program &program) {
  Verdict verdict;
  for (auto [rank, buffer] : llvm::enumerate(program.getBuffers())) {
    auto interval = dyn_cast<IntervalOp>(buffer.op);
    Value slot = interval ? interval.getSlot() : nullptr;
    int64_t slots = slot ? interval.getSlots().value_or(1) : 1;
    SmallVector<Counter> counters = findCounters(buffer);
    CheckedInt iterations = 1;
    bool isPicked = true;
    for (const Counter &counter : counters) {
      iterations *= counter.trips.value_or(1);
      isPicked &= counter.trips && (*counter.trips < 2 || slot);
    }
    if (int64_t count = iterations.valueOr(kMaxBytes);
        isPicked && count > 1 && count <= slots)
      isPicked = picksDistinctSlots(interval, counters, count);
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
      error << "they do not each pick a slot of their own";
    verdict &= error;
  }
  return verdict;
}
