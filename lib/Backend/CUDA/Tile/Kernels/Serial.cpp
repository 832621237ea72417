//===- Serial.cpp - Loops whose trips keep their order --------------------===//
//
//
// A search, such as an argmax, seldom changes what it carries. So a warp tries
// many trips at once, and only the first that changes something takes effect.
// That is exact whatever the body does with ties and NaNs.
//
//===----------------------------------------------------------------------===//

#include "Backend/CUDA/Tile/Kernels/Families.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

/// The trips that a warp tries at once.
static constexpr int64_t kSearchSpan = 8 * kWarpThreads;

namespace {
/// The chain at one index of the parallel axis, with the anchor's outputs in
/// registers.
class SerialRun {
public:
  SerialRun(Kernel &kernel, const Chain &chain, Index index)
      : kernel(kernel), chain(chain), stage(chain.getAnchor()), index(index),
        trips(getExtent(kernel, stage, stage.axes[1])),
        outer(kernel, chain, {{index, 0}}) {}

  Values start();
  Values walk(const Values &state);
  Values search(const Values &state, Index lane);
  void finish(const Values &state);

private:
  Values collect(Evaluator &evaluator) const;
  void distribute(Evaluator &evaluator, const Values &state) const;
  Values step(Index trip, const Values &state);
  Value findChange(Index first, Value skipped, const Values &state, Index lane);

  Kernel &kernel;
  const Chain &chain;
  const Stage &stage;
  Index index, trips;
  Evaluator outer;
};
} // namespace

Values SerialRun::collect(Evaluator &evaluator) const {
  return Values(llvm::map_range(stage.getOutputs(), [&](const Access &output) {
    return evaluator.read(stage, output).front();
  }));
}

void SerialRun::distribute(Evaluator &evaluator, const Values &state) const {
  for (auto [output, value] : llvm::zip(stage.getOutputs(), state))
    evaluator.bind(output, {value});
}

Values SerialRun::start() {
  outer.run(chain.getPrologue());
  return collect(outer);
}

void SerialRun::finish(const Values &state) {
  distribute(outer, state);
  outer.run(chain.getEpilogue());
  outer.store();
}

Values SerialRun::step(Index trip, const Values &state) {
  Evaluator inner(kernel, chain, {{index, trip}});
  distribute(inner, state);
  inner.run(stage);
  return collect(inner);
}

Values SerialRun::walk(const Values &state) {
  return kernel.carry(0, trips, 1, state, [&](Index trip, const Values &now) {
    return step(trip, now);
  });
}

static Value haveOtherBits(Kernel &kernel, Value lhs, Value rhs) {
  if (auto real = dyn_cast<FloatType>(lhs.getType()))
    for (Value *value : {&lhs, &rhs})
      *value = arith::BitcastOp::create(
          kernel, kernel.getIntegerType(real.getWidth()), *value);
  return arith::CmpIOp::create(kernel, arith::CmpIPredicate::ne, lhs, rhs);
}

/// The number, in the span from `first`, of the first trip that is not
/// `skipped` and would change `state`. The span's length, if none would.
Value SerialRun::findChange(Index first, Value skipped, const Values &state,
                            Index lane) {
  Value found = kernel.getConstant(kernel.getI32IntegerAttr(kSearchSpan));
  for (int64_t row = kSearchSpan; (row -= kWarpThreads) >= 0;) {
    Index trip = first + lane + row;
    Value number = arith::IndexCastOp::create(kernel, kernel.getI32Type(),
                                              kernel.get(lane + row));
    Value counts =
        kernel.both(kernel.isInside(trip, trips, kSearchSpan),
                    arith::CmpIOp::create(kernel, arith::CmpIPredicate::uge,
                                          number, skipped));
    for (auto [old, next] :
         llvm::zip(state, step(kernel.clamp(trip, trips, kSearchSpan), state)))
      found = kernel.select(
          kernel.both(counts, haveOtherBits(kernel, old, next)), number, found);
  }
  for (int64_t mask = 1; mask < kWarpThreads; mask *= 2)
    found = arith::MinUIOp::create(kernel, found, kernel.exchange(found, mask));
  return found;
}

Values SerialRun::search(const Values &state, Index lane) {
  auto getNumber = [&](int64_t number) {
    return kernel.getConstant(kernel.getI32IntegerAttr(number));
  };
  auto searchSpan = [&](Index first, Values carried) {
    carried.push_back(getNumber(0));
    auto types = llvm::to_vector(ValueRange(carried).getTypes());
    SmallVector<Location> locations(types.size(), kernel.getLoc());
    auto loop = scf::WhileOp::create(kernel, types, carried);
    OpBuilder::InsertionGuard guard(kernel);

    Values now(kernel.createBlock(&loop.getBefore(), {}, types, locations)
                   ->getArguments());
    Value skipped = now.pop_back_val();
    now.push_back(findChange(first, skipped, now, lane));
    scf::ConditionOp::create(
        kernel,
        arith::CmpIOp::create(kernel, arith::CmpIPredicate::ult, now.back(),
                              getNumber(kSearchSpan)),
        now);

    Values old(kernel.createBlock(&loop.getAfter(), {}, types, locations)
                   ->getArguments());
    Value found = old.pop_back_val();
    Index number = kernel.wrap(
        arith::IndexCastUIOp::create(kernel, kernel.getIndexType(), found));
    Values next = step((first + number % kSearchSpan).min(trips - 1), old);
    next.push_back(arith::AddIOp::create(kernel, found, getNumber(1)));
    scf::YieldOp::create(kernel, next);
    return Values(loop.getResults().drop_back());
  };
  return kernel.carry(0, trips, kSearchSpan, state, searchSpan);
}

bool tile::matchSerial(Stage &stage) {
  stage.axes = {stage.parallelLoops, stage.serialLoops};
  return true;
}

LogicalResult tile::emitSerial(const Job &job) {
  const Chain &chain = job.chain;
  const Stage &stage = chain.getAnchor();
  int64_t threads = chooseBlockSize(stage.estimateExtent(stage.axes[0]));
  Kernel kernel(job.program, getPosition(chain), getLocation(chain),
                nameKernel("serial", stage), threads);
  kernel.describe("serial", "one output a thread, as the trips must keep their "
                            "order");
  useConstantMemory(kernel, chain, 0, kWarpThreads);

  Index extent = getExtent(kernel, stage, stage.axes[0]);
  Index index = kernel.getBlock() * threads + kernel.getThread();
  kernel.when(kernel.isInside(index, extent, threads), [&] {
    if (stage.hasStillOutputs()) {
      SerialRun run(kernel, chain, index);
      return run.finish(run.walk(run.start()));
    }
    Index trips = getExtent(kernel, stage, stage.axes[1]);
    kernel.repeat(0, trips, 1, [&](Index trip) {
      Evaluator evaluator(kernel, chain, {{index, trip}});
      evaluator.run(stage);
      evaluator.store();
    });
  });
  kernel.launch(extent.ceilDiv(threads));
  return success();
}

bool tile::matchSearch(Stage &stage) {
  auto chooses = [](Value yielded) {
    return yielded.getType().isSignlessIntOrIndexOrFloat() &&
           isa_and_present<arith::SelectOp, arith::MaximumFOp, arith::MaxNumFOp,
                           arith::MaxSIOp, arith::MaxUIOp, arith::MinimumFOp,
                           arith::MinNumFOp, arith::MinSIOp, arith::MinUIOp>(
               yielded.getDefiningOp());
  };
  return matchSerial(stage) && stage.hasStillOutputs() && stage.hasPureBody() &&
         stage.estimateExtent(stage.serialLoops) >= 2 * kWarpThreads &&
         hasContiguousRows(stage) &&
         llvm::all_of(stage.op.getBlock()->back().getOperands(), chooses);
}

LogicalResult tile::emitSearch(const Job &job) {
  const Chain &chain = job.chain;
  const Stage &stage = chain.getAnchor();
  int64_t warps = std::min<int64_t>(stage.estimateExtent(stage.axes[0]), 4);
  Kernel kernel(job.program, getPosition(chain), getLocation(chain),
                nameKernel("search", stage), warps * kWarpThreads);
  kernel.describe("search", "one output a warp, which skips the trips that "
                            "change nothing");
  Index extent = getExtent(kernel, stage, stage.axes[0]);
  Index index = kernel.getBlock() * warps + kernel.getThread() / kWarpThreads;
  Index lane = kernel.getThread() % kWarpThreads;
  kernel.when(kernel.isInside(index, extent, warps), [&] {
    SerialRun run(kernel, chain, index);
    // The shuffles order every lane's first reads before one lane writes.
    Values state = run.search(run.start(), lane);
    kernel.when(kernel.isBelow(lane, 1), [&] { run.finish(state); });
  });
  kernel.launch(extent.ceilDiv(warps));
  return success();
}
