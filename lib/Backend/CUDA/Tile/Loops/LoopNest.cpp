//===- LoopNest.cpp - Kernels for explicit loops --------------------------===//
//
// The outer loops whose trips are independent become the grid. Then either
//
//   - each thread runs one trip; or
//   - each block runs one trip, if there are few, or each has buffers of its
//     own, which go to shared memory. All threads run the scalar code, and so
//     agree on control flow. They share out the inner parallel loops, and one
//     makes the other stores, with barriers around both.
//
// A serial loop around much parallel work stays on the host.
//
//===----------------------------------------------------------------------===//

#include "Backend/CUDA/Tile/Loops/LoopNest.h"

#include "Analysis/Memory/Aliases.h"
#include "Backend/CUDA/Tile/Emit/Kernel.h"
#include "Backend/CUDA/Tile/Loops/Dependence.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

/// The trips that are worth a launch of their own, or that occupy the chip.
static constexpr int64_t kManyTrips = 4096;
static constexpr int64_t kNestThreads = 128;

namespace {

/// Perfectly nested parallel loops, outermost first.
using Band = SmallVector<scf::ForOp>;

class NestKernel {
public:
  NestKernel(Program &program, Operation *root,
             const DenseSet<Operation *> &declaredParallel)
      : program(program), root(root), declaredParallel(declaredParallel) {}

  /// Returns false if the nest is better run, or can only be run, by the host.
  bool plan();
  void emit();

private:
  Band findBand(Operation *outermost, bool sharesOwnBuffers) const;
  int64_t findMostInnerTrips() const;
  bool claimBuffers();
  void enterBand(Kernel &kernel, const Band &band, Index trip);
  void copyWork(Kernel &kernel, bool isShared);
  void copyForBlock(Kernel &kernel, Operation *op);
  void returnResults(Kernel &kernel);

  Program &program;
  Operation *root;
  const DenseSet<Operation *> &declaredParallel;
  Band grid;
  SmallVector<IntervalOp> ownBuffers;
  SmallVector<SharedArray> arrays;
  bool isTripPerBlock = false;
  IRMapping mapping;
};

} // namespace

/// Whether `test` holds for `root` or an op in it.
static bool containsOp(Operation *root, function_ref<bool(Operation *)> test) {
  WalkResult walk = root->walk([&](Operation *op) {
    return test(op) ? WalkResult::interrupt() : WalkResult::advance();
  });
  return walk.wasInterrupted();
}

static bool writesMemory(Operation *root) {
  return containsOp(root, [](Operation *op) {
    return hasEffect<MemoryEffects::Write>(op) && !isa<cf::AssertOp>(op);
  });
}

/// The product of the trip counts, with each unknown one taken to be large.
static int64_t estimateTrips(const Band &band) {
  CheckedInt trips = 1;
  for (scf::ForOp loop : band) {
    std::optional<APInt> count = loop.getStaticTripCount();
    trips *= count ? count->getLimitedValue(kMaxBytes) : kManyTrips;
  }
  return trips.valueOr(kMaxBytes);
}

/// The only op of `body` that is a loop or writes, if it is a loop.
static scf::ForOp getOnlyLoop(Block *body) {
  auto work = llvm::make_filter_range(*body, [](Operation &op) {
    return op.getNumRegions() > 0 || writesMemory(&op) || isa<cf::AssertOp>(op);
  });
  return llvm::hasSingleElement(work) ? dyn_cast<scf::ForOp>(*work.begin())
                                      : nullptr;
}

Band NestKernel::findBand(Operation *outermost, bool sharesOwnBuffers) const {
  Band band;
  for (auto loop = dyn_cast<scf::ForOp>(outermost); loop;
       loop = getOnlyLoop(loop.getBody())) {
    bool isRectangular = llvm::all_of(loop->getOperands(), [&](Value bound) {
      return bound.getType().isIndex() &&
             (getConstantIntValue(bound) ||
              cast<scf::ForOp>(outermost).isDefinedOutsideOfLoop(bound));
    });
    // What lies between two loops is repeated for each trip of the inner one.
    bool isRepeatable =
        band.empty() || llvm::all_of(*loop->getBlock(), [&](Operation &op) {
          auto load = dyn_cast<memref::LoadOp>(op);
          return &op == loop || isMemoryEffectFree(&op) ||
                 (load && !mayWrite(loop, load.getMemRef()));
        });
    bool hasOwnBuffers = llvm::any_of(ownBuffers, [&](IntervalOp buffer) {
      return loop->isAncestor(buffer);
    });
    if (loop.getNumResults() != 0 || !isRectangular || !isRepeatable)
      break;
    if (estimateTrips({loop}) > 1 &&
        (!declaredParallel.contains(loop) ||
         (hasOwnBuffers && sharesOwnBuffers)) &&
        !hasIndependentTrips(loop, sharesOwnBuffers))
      break;
    band.push_back(loop);
  }
  return band;
}

int64_t NestKernel::findMostInnerTrips() const {
  int64_t most = 0;
  root->walk([&](scf::ForOp loop) {
    if (!llvm::is_contained(grid, loop) && writesMemory(loop))
      most = std::max(most, estimateTrips(findBand(loop, true)));
  });
  return most;
}

/// Moves `buffer` into the innermost loop whose every trip overwrites it before
/// reading it, which lets each trip have its own.
static void privatize(IntervalOp buffer, Operation *root) {
  for (auto loop = dyn_cast<scf::ForOp>(root); loop;) {
    auto uses = [&](Operation &op) {
      return llvm::any_of(buffer->getUsers(),
                          [&](Operation *user) { return op.isAncestor(user); });
    };
    auto users = llvm::make_filter_range(*loop.getBody(), uses);
    if (users.empty())
      return;
    Operation &first = *users.begin();
    if (!llvm::hasSingleElement(users)) {
      if (overwrites(&first, buffer))
        buffer->moveBefore(&first);
      return;
    }
    loop = dyn_cast<scf::ForOp>(first);
  }
}

static std::optional<SharedArray> describeOwnBuffer(IntervalOp buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  if (!type.hasStaticShape() || !type.getLayout().isIdentity() ||
      buffer.getOver() || !buffer.getAvoiding().empty() || buffer.getOffset() ||
      llvm::any_of(buffer->getUsers(), [&](Operation *user) {
        return !accessesDirectly(user, buffer);
      }))
    return std::nullopt;
  return SharedArray{buffer.getLabel().value_or("a trip's buffer"),
                     type.getElementType(), type.getNumElements()};
}

/// Whether device code can do what `op` itself does.
static bool runsOnDevice(Operation *op) {
  if (isa<linalg::LinalgOp, memref::CopyOp, memref::AllocOp, memref::DeallocOp,
          gpu::LaunchOp>(op) ||
      llvm::any_of(op->getOperandTypes(), [](Type type) {
        auto memref = dyn_cast<BaseMemRefType>(type);
        return memref && (memref.getMemorySpace() || !memref.hasRank());
      }))
    return false;
  if (isa<cf::AssertOp, SampleOp>(op) || leavesMemoryAlone(op) ||
      op->hasTrait<OpTrait::HasRecursiveMemoryEffects>())
    return true;
  auto effects = getEffectsRecursively(op);
  return effects && !isa<gpu::GPUDialect>(op->getDialect()) &&
         llvm::all_of(*effects, [](auto &it) { return bool(it.getValue()); });
}

/// Whether a block can run the nest together: each op can be either repeated by
/// every thread or left to one.
static bool canBeShared(Operation *root) {
  return !containsOp(root, [](Operation *op) {
    return isa<memref::AllocaOp>(op) ||
           (!isa<scf::ForOp, scf::IfOp>(op) && op->getNumResults() > 0 &&
            writesMemory(op));
  });
}

/// Finds the buffers that each trip has to itself. Returns false if one that
/// the nest allocates cannot be in shared memory.
bool NestKernel::claimBuffers() {
  SetVector<Operation *> intervals;
  root->walk([&](Operation *op) {
    for (Value operand : op->getOperands())
      if (auto buffer = operand.getDefiningOp<IntervalOp>())
        intervals.insert(buffer);
  });
  auto isInside = [&](Operation *op) { return root->isAncestor(op); };
  bool isShareable = canBeShared(root);
  for (Operation *op : intervals) {
    auto buffer = cast<IntervalOp>(op);
    std::optional<SharedArray> array = describeOwnBuffer(buffer);
    SmallVector<SharedArray> trial = arrays;
    if (array)
      trial.push_back(*array);
    bool isEligible = array && isShareable && program.tryShared(trial);
    if (isEligible && !isInside(buffer) &&
        llvm::all_of(buffer->getUsers(), isInside))
      privatize(buffer, root);
    if (!isInside(buffer))
      continue;
    if (!isEligible)
      return false;
    ownBuffers.push_back(buffer);
    arrays = std::move(trial);
  }
  return true;
}

bool NestKernel::plan() {
  bool hasScalarResults = llvm::all_of(
      root->getResultTypes(), [](Type it) { return it.isIntOrIndexOrFloat(); });
  bool accessesMemory = containsOp(root, [](Operation *op) {
    return llvm::any_of(op->getOperands(),
                        [&](Value it) { return accessesDirectly(op, it); });
  });
  if (!hasScalarResults || !accessesMemory ||
      containsOp(root, std::not_fn(runsOnDevice)) || !claimBuffers())
    return false;

  grid = findBand(root, /*sharesOwnBuffers=*/false);
  int64_t trips = estimateTrips(grid), innerTrips = findMostInnerTrips();
  isTripPerBlock =
      !ownBuffers.empty() || (innerTrips >= kWarpThreads / 2 &&
                              trips < 16 * kManyTrips && canBeShared(root));
  return trips != 1 || innerTrips < kManyTrips;
}

static Index getBound(Kernel &kernel, const IRMapping &mapping, Value bound) {
  return kernel.wrap(mapping.lookupOrDefault(bound));
}

static SmallVector<Index> countTrips(Kernel &kernel, const IRMapping &mapping,
                                     const Band &band) {
  return llvm::map_to_vector(band, [&](scf::ForOp loop) -> Index {
    if (std::optional<APInt> count = loop.getStaticTripCount())
      return count->getZExtValue();
    Index lower = getBound(kernel, mapping, loop.getLowerBound());
    Index upper = getBound(kernel, mapping, loop.getUpperBound());
    // The difference is a value of its own, as division takes no negative part.
    Index span = kernel.wrap(kernel.get(upper - lower.min(upper)));
    return span.ceilDiv(getBound(kernel, mapping, loop.getStep()));
  });
}

/// Sets the band's indices, and copies what lies between its loops.
void NestKernel::enterBand(Kernel &kernel, const Band &band, Index trip) {
  SmallVector<Index> digits =
      delinearize(trip, countTrips(kernel, mapping, band));
  for (auto [depth, digit] : llvm::enumerate(digits)) {
    scf::ForOp loop = band[depth];
    mapping.map(loop.getInductionVar(),
                kernel.get(getBound(kernel, mapping, loop.getLowerBound()) +
                           digit * getBound(kernel, mapping, loop.getStep())));
    if (loop != band.back())
      for (Operation &op : *loop.getBody())
        if (&op != band[depth + 1] && !op.hasTrait<OpTrait::IsTerminator>() &&
            op.isBeforeInBlock(band[depth + 1]))
          kernel.clone(op, mapping);
  }
}

void NestKernel::copyForBlock(Kernel &kernel, Operation *op) {
  if (!writesMemory(op)) {
    kernel.clone(*op, mapping);
    return;
  }
  Band band = findBand(op, /*sharesOwnBuffers=*/true);
  if (estimateTrips(band) == 0)
    return;
  if (estimateTrips(band) == 1 && isa<scf::ForOp, scf::IfOp>(op)) {
    Operation *copy = kernel.cloneWithoutRegions(*op, mapping);
    OpBuilder::InsertionGuard guard(kernel);
    for (auto [from, to] : llvm::zip(op->getRegions(), copy->getRegions()))
      for (Block &block : from) {
        kernel.createBlock(&to);
        for (BlockArgument argument : block.getArguments())
          mapping.map(argument,
                      to.addArgument(argument.getType(), argument.getLoc()));
        for (Operation &nested : block)
          copyForBlock(kernel, &nested);
      }
    return;
  }

  kernel.barrier();
  Index trips = llvm::product_of(countTrips(kernel, mapping, band), Index(1));
  kernel.repeat(
      kernel.getThread(), trips, kernel.getThreadCount(), [&](Index trip) {
        if (band.empty()) {
          kernel.clone(*op, mapping);
          return;
        }
        enterBand(kernel, band, trip);
        for (Operation &nested : band.back().getBody()->without_terminator())
          kernel.clone(nested, mapping);
      });
  kernel.barrier();
}

void NestKernel::copyWork(Kernel &kernel, bool isShared) {
  SmallVector<Operation *> work = {root};
  if (!grid.empty())
    work = llvm::to_vector(
        llvm::make_pointer_range(grid.back().getBody()->without_terminator()));
  for (Operation *op : work) {
    if (isShared)
      copyForBlock(kernel, op);
    else
      kernel.clone(*op, mapping);
  }
  if (root->getNumResults() > 0)
    kernel.when(kernel.isBelow(kernel.getThread(), 1),
                [&] { returnResults(kernel); });
}

/// Passes each result through memory. Kernels that need it load it themselves.
void NestKernel::returnResults(Kernel &kernel) {
  ImplicitLocOpBuilder host(root->getLoc(), root->getNextNode());
  for (Value result : root->getResults()) {
    Value value = mapping.lookup(result);
    if (result.getType().isIndex())
      value = arith::IndexCastOp::create(kernel, kernel.getI64Type(), value);
    Value cell =
        program.createScratch(root, "a loop's result", value.getType(), 1);
    kernel.store({value}, cell, 0);
    Value loaded =
        memref::LoadOp::create(host, cell, Index(0).materialize(host));
    if (result.getType().isIndex())
      loaded = arith::IndexCastOp::create(host, result.getType(), loaded);
    result.replaceAllUsesWith(loaded);
  }
}

/// Puts `shared` in the place of `buffer`, with its shape.
static void moveToShared(Kernel &kernel, IntervalOp buffer, Value shared) {
  auto type = cast<MemRefType>(buffer.getType());
  MemRefType shaped = MemRefType::Builder(type).setMemorySpace(
      cast<MemRefType>(shared.getType()).getMemorySpace());
  buffer.replaceAllUsesWith(memref::ReinterpretCastOp::create(
                                kernel, shaped, shared, 0, type.getShape(),
                                type.getStridesAndOffset().first)
                                .getResult());
  kernel.explain(
      buffer.getLabel().value_or("a trip's buffer"), Memory::Shared,
      "each trip overwrites it, and the block's threads exchange it");
}

void NestKernel::emit() {
  int64_t trips = estimateTrips(grid);
  int64_t threads =
      isTripPerBlock ? kNestThreads : std::min(trips, kNestThreads);
  if (trips > 0) {
    Kernel kernel(program, root, root->getLoc(), "loops", threads);
    kernel.describe(
        "loops", isTripPerBlock ? "one parallel trip a block"
                 : trips > 1    ? "one parallel trip a thread"
                             : "one thread, as no loop is provably parallel");
    Index total = llvm::product_of(countTrips(kernel, mapping, grid), Index(1));
    if (isTripPerBlock) {
      kernel.withShared(arrays, /*pinned=*/true, [&](ValueRange shared) {
        for (auto [buffer, array] : llvm::zip(ownBuffers, shared))
          moveToShared(kernel, buffer, array);
        enterBand(kernel, grid, kernel.getBlock());
        copyWork(kernel, /*isShared=*/true);
        return Values();
      });
    } else {
      Index trip = kernel.getBlock() * threads + kernel.getThread();
      kernel.when(kernel.isInside(trip, total, threads), [&] {
        enterBand(kernel, grid, trip);
        copyWork(kernel, /*isShared=*/false);
      });
    }
    // The nest may refer to the kernel's shared arrays, which must outlive it.
    for (Region &region : root->getRegions())
      region.dropAllReferences();
    kernel.launch(isTripPerBlock ? total : total.ceilDiv(threads));
  }
  root->erase();
}

bool tile::tileLoopNest(Program &program, Operation *op,
                        const DenseSet<Operation *> &declaredParallel) {
  NestKernel nest(program, op, declaredParallel);
  if (!nest.plan())
    return false;
  nest.emit();
  return true;
}
