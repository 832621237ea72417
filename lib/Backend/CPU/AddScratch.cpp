//===- AddScratch.cpp - Room to pack a product's factor -------------------===//

#include "Analysis/Calls.h"
#include "Analysis/Memory/Headroom.h"
#include "Backend/CPU/Kernel.h"
#include "Dialect/Pools.h"
#include "memplan/Passes/CPU.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace memplan {
#define GEN_PASS_DEF_ADDSCRATCHPASS
#include "memplan/Passes/CPU.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;

/// The share of the peak that one thread's scratch may add to it.
static constexpr double kScratchSlack = 1.0 / 24;
static constexpr int64_t kCacheLineBytes = 64;

namespace {
struct AddScratchPass : memplan::impl::AddScratchPassBase<AddScratchPass> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (PoolOp pool = findPool(function); pool && !function.isExternal())
        addToFunction(function, pool);
  }

  void addToFunction(func::FuncOp function, PoolOp pool);
};
} // namespace

/// Whether an interval before `op` would need no slots, and have an arena.
static bool canHaveScratch(Operation *op, const Calls &calls) {
  auto function = op->getParentOfType<func::FuncOp>();
  return !isConcurrent(op) && calls.getArenaObstacle(function).empty();
}

void AddScratchPass::addToFunction(func::FuncOp function, PoolOp pool) {
  SymbolTableCollection symbols;
  SmallVector<std::pair<Operation *, int64_t>> wishes;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto structured = dyn_cast<linalg::LinalgOp>(op);
    auto group = dyn_cast<GroupOp>(op);
    if (!structured && !group)
      return WalkResult::advance();
    if (group ? !group.getScratch() : structured.getNumReductionLoops() > 0)
      if (auto kernel = cpu::Kernel::of(op, symbols))
        if (int64_t bytes = kernel->getScratchBytes())
          wishes.emplace_back(op, bytes);
    return WalkResult::skip();
  });
  if (wishes.empty())
    return;
  Calls calls(getOperation());
  DenseMap<Operation *, int64_t> headroom =
      findHeadroom(function, capacity, kScratchSlack);
  int64_t id = GroupOp::getFreeId(getOperation());
  for (auto [op, bytes] : wishes) {
    auto group = dyn_cast<GroupOp>(op);
    // What one thread needs decides, so that results do not depend on threads.
    if (bytes > headroom.lookup(
                    group ? *group.getOps<linalg::LinalgOp>().begin() : op) ||
        !canHaveScratch(op, calls))
      continue;
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    auto scratch = IntervalOp::create(
        builder, MemRefType::get(bytes * threads, builder.getI8Type()),
        FlatSymbolRefAttr::get(pool));
    scratch.setLabel("packed panels");
    scratch.setAlignment(kCacheLineBytes);
    if (!group) {
      group = GroupOp::create(builder, id++,
                              builder.getAttr<BlockScheduleAttr>(0, 0));
      op->moveBefore(group.getBody()->getTerminator());
    }
    group.getScratchMutable().assign(scratch);
    ++numPanels;
  }
}
