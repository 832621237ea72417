//===- InsertBarriers.cpp - Barriers where shared memory changes hands ----===//
//
// Searches backward from each use of a buffer, as far as the nearest barriers,
// for a use of another in the same bytes, and puts a barrier in between. One
// that is added later may make an earlier one needless, so each is then tried
// without.
//
//===----------------------------------------------------------------------===//

#include "memplan/Passes/Kernel.h"

#include "Analysis/Calls.h"
#include "Analysis/ControlFlow.h"
#include "Analysis/Uniformity.h"
#include "Backend/CUDA/Workgroup/SharedUses.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace memplan {
#define GEN_PASS_DEF_INSERTBARRIERSPASS
#include "memplan/Passes/Kernel.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;

namespace {
class BarrierPlacer {
public:
  BarrierPlacer(Operation *kernel, const LocalSet &buffers,
                const BufferFlow &flow);

  /// Returns how many it added.
  unsigned run();

private:
  bool collide(Operation *earlier, Operation *later) const;
  bool isReachedFrom(Operation *op,
                     function_ref<bool(Operation *)> matches) const;
  bool remakes(Operation *step, Operation *use) const;
  bool isExposed(Operation *use) const;
  Operation *chooseSite(Operation *use) const;

  Operation *kernel;
  Uniformity uniformity;
  /// The steps that use a buffer which shares bytes with another, in order.
  SmallVector<Operation *> steps;
  DenseMap<Operation *, LocalSet> uses;
  /// The ops that are to get a barrier before them.
  DenseSet<Operation *> added;
};
} // namespace

static bool overlap(LocalOp lhs, LocalOp rhs) {
  if (lhs == rhs || lhs.getPool() != rhs.getPool() || !lhs.getOffset() ||
      !rhs.getOffset())
    return false;
  auto getEnd = [](LocalOp op) {
    return (op.getRequest().size + *op.getOffset()).valueOr(kMaxBytes);
  };
  return std::max(*lhs.getOffset(), *rhs.getOffset()) <
         std::min(getEnd(lhs), getEnd(rhs));
}

/// Whether a loop makes `buffer` anew, in the bytes of its last instance.
static bool isRemade(LocalOp buffer) {
  for (Operation *op = buffer; !isKernel(op); op = op->getParentOp())
    if (isa<LoopLikeOpInterface>(op) ||
        op->getBlock()->isReachable(op->getBlock()))
      return true;
  return false;
}

static LocalSet keepReused(const LocalSet &buffers) {
  LocalSet kept;
  for (LocalOp one : buffers)
    if (isRemade(one) || llvm::any_of(buffers, [&](LocalOp other) {
          return overlap(one, other);
        }))
      kept.insert(one);
  return kept;
}

BarrierPlacer::BarrierPlacer(Operation *kernel, const LocalSet &buffers,
                             const BufferFlow &flow)
    : kernel(kernel), uniformity(kernel) {
  llvm::MapVector<Operation *, LocalSet> accesses =
      findSharedUses(buffers, flow);
  kernel->getRegion(0).walk<WalkOrder::PreOrder>([&](Operation *step) {
    LocalSet used = accesses.lookup(step);
    bool hasSteps = hasStepsInside(step);
    if (!hasSteps)
      step->walk(
          [&](Operation *op) { used.insert_range(accesses.lookup(op)); });
    if (!used.empty()) {
      steps.push_back(step);
      uses[step] = std::move(used);
    }
    return hasSteps ? WalkResult::advance() : WalkResult::skip();
  });
}

bool BarrierPlacer::collide(Operation *earlier, Operation *later) const {
  auto found = uses.find(earlier);
  if (found == uses.end())
    return false;
  const LocalSet &wanted = uses.at(later);
  for (LocalOp old : found->second)
    for (LocalOp fresh : wanted)
      if (!wanted.contains(old) && overlap(old, fresh))
        return true;
  return false;
}

/// Whether a step that `matches` can reach `op` past no barrier.
bool BarrierPlacer::isReachedFrom(
    Operation *op, function_ref<bool(Operation *)> matches) const {
  llvm::SetVector<Operation *> pending;
  pending.insert(op);
  for (size_t next = 0; next < pending.size(); ++next) {
    Operation *later = pending[next];
    if (added.contains(later) || later == &kernel->getRegion(0).front().front())
      continue;
    for (Operation *step : getOpsBefore(later)) {
      if (matches(step))
        return true;
      if (!isBarrier(step))
        pending.insert(step);
    }
  }
  return false;
}

/// Whether `step` makes a buffer of `use` anew while its last instance may
/// still be in use. Threads that have parted ways cannot be ordered.
bool BarrierPlacer::remakes(Operation *step, Operation *use) const {
  auto buffer = dyn_cast<LocalOp>(step);
  return buffer && uses.at(use).contains(buffer) &&
         !uniformity.getSplit(step) &&
         isReachedFrom(step, [&](Operation *earlier) {
           return uses.lookup(earlier).contains(buffer);
         });
}

bool BarrierPlacer::isExposed(Operation *use) const {
  return isReachedFrom(use, [&](Operation *step) {
    return collide(step, use) || remakes(step, use);
  });
}

/// The op before which a barrier for `use` goes.
Operation *BarrierPlacer::chooseSite(Operation *use) const {
  Operation *split = uniformity.getSplit(use);
  Operation *site = split ? split : use;
  for (Operation *around = site->getParentOp(); around != kernel;
       around = around->getParentOp()) {
    if (llvm::any_of(steps,
                     [&](Operation *other) {
                       return collide(other, use) && around->isAncestor(other);
                     }) ||
        llvm::any_of(uses.at(use), [&](LocalOp buffer) {
          return around->isAncestor(buffer) && remakes(buffer, use);
        }))
      break;
    if (isa<LoopLikeOpInterface>(around))
      site = around;
  }
  return site;
}

unsigned BarrierPlacer::run() {
  SmallVector<Operation *> sites;
  SmallVector<Operation *> covered;
  for (Operation *use : steps) {
    if (isExposed(use)) {
      Operation *site = chooseSite(use);
      if (added.insert(site).second)
        sites.push_back(site);
    }
    // No barrier helps two uses in one divergent run; the verifier says so.
    if (!isExposed(use))
      covered.push_back(use);
  }
  for (Operation *site : sites) {
    added.erase(site);
    if (llvm::none_of(covered, [&](Operation *use) { return isExposed(use); }))
      continue;
    added.insert(site);
    OpBuilder builder(site);
    gpu::BarrierOp::create(builder, site->getLoc());
  }
  return added.size();
}

namespace {
struct InsertBarriers : memplan::impl::InsertBarriersPassBase<InsertBarriers> {
  void runOnOperation() override {
    std::optional<Calls> calls;
    for (const auto &[function, kernels] : findSharedBuffers(getOperation())) {
      std::optional<BufferFlow> flow;
      for (const auto &[kernel, buffers] : kernels) {
        LocalSet reused = keepReused(buffers);
        if (reused.empty())
          continue;
        if (!calls)
          calls.emplace(getOperation());
        if (!flow)
          flow.emplace(function, *calls);
        numBarriers += BarrierPlacer(kernel, reused, *flow).run();
      }
    }
    if (!calls)
      markAllAnalysesPreserved();
  }
};
} // namespace
