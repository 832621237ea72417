//===- Residency.cpp - Which buffers stay in the fast pools ---------------===//

#include "Transforms/Schedule/Residency.h"

#include "Analysis/Memory/Alignment.h"
#include "Analysis/Memory/Views.h"
#include "Dialect/ForeignOps.h"
#include "Dialect/Layout.h"
#include "Dialect/Pools.h"
#include "Dialect/Runs.h"
#include "Transforms/Schedule/Transfers.h"
#include "Transforms/Utils/ViewBuilder.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::schedule;

/// Above any pool or buffer that matters here, and far from overflow in sums.
static constexpr int64_t kAmple = int64_t{1} << 44;

static int64_t getViewBytes(Value view) {
  auto type = cast<MemRefType>(view.getType());
  std::optional<Request> request =
      getRequest(MemRefType::get(type.getShape(), type.getElementType()));
  return request ? std::min(request->size.valueOr(kAmple), kAmple) : kAmple;
}

/// `root` and all its views, sources first.
static SmallVector<Value> collectPlainViews(Value root) {
  SmallVector<Value> views = {root};
  for (size_t index = 0; index < views.size(); ++index)
    for (Operation *user : views[index].getUsers())
      if (isPlainView(user))
        views.push_back(user->getResult(0));
  return views;
}

PoolOp Residency::getPoolOf(Value view) {
  if (auto placed = getViewRoot(view).getDefiningOp<PlaceableOpInterface>())
    return getPool(placed, &symbols);
  Attribute space = cast<MemRefType>(view.getType()).getMemorySpace();
  auto [usual, isNew] = usualPools.try_emplace(space);
  if (isNew)
    usual->second = findPool(function, space);
  return usual->second;
}

bool Residency::isInside(Value view) {
  PoolOp pool = getPoolOf(view);
  return pool && pool.getCompute();
}

bool Residency::isInside(OpOperand &use) {
  PoolOp pool = wanted.find(use);
  return pool ? pool == getPoolOf(use.get()) : isInside(use.get());
}

Residency::Residency(FunctionOpInterface function, const Calls &calls,
                     unsigned poolShare, unsigned tileShare)
    : function(function), lifetimes(function, calls),
      wanted(function->getParentOfType<ModuleOp>()) {
  auto module = function->getParentOfType<ModuleOp>();
  for (auto pool : module.getOps<PoolOp>()) {
    int64_t budget = std::min(pool.getCapacity().value_or(kAmple), kAmple);
    for (auto storage : module.getOps<PlaceableOpInterface>())
      if (storage.getPoolAttr().getValue() == pool.getSymName())
        budget -= std::min(storage.getRequest().size.valueOr(kAmple), budget);
    if (pool.getCompute() || pool.getCost() || pool.isWorkspace())
      banks.push_back({pool, budget * poolShare / 100,
                       LiveBytes(lifetimes.getTimeline().get(function).end)});
  }
  llvm::stable_sort(banks, [](const Bank &lhs, const Bank &rhs) {
    auto rank = [](PoolOp pool) {
      return std::pair(!pool.getCompute(), pool.getCost().value_or(kMaxBytes));
    };
    return rank(lhs.pool) < rank(rhs.pool);
  });
  for (Bank &bank : banks)
    if (bank.pool.getCompute() && (!staging || bank.budget > staging->budget))
      staging = &bank;
  if (staging)
    tileBytes = staging->budget * tileShare / 100;
  findTenants();
}

void Residency::addUse(Operation *op, OpOperand &use) {
  Value view = use.get(), root = getViewRoot(view);
  int64_t bytes = getViewBytes(view);
  bool isComputed = computesOnBuffers(op);
  double accessed = countRuns(op->getBlock()).count *
                    (isComputed ? bytes : getElementSize(view.getType()));
  PoolOp pool = wanted.find(use);
  bool isStaged = staging && isComputed && (!pool || pool == staging->pool);
  int64_t needed = isStaged && !isInside(use) ? bytes : 0;
  outside[op] += needed;
  auto add = [&](Tenant &tenant) {
    tenant.use += accessed;
    tenant.wantsStaging |= isStaged && pool;
    tenant.users.emplace_back(op, needed);
  };
  while (auto interval = root.getDefiningOp<IntervalOp>()) {
    if (!interval.getOver())
      break;
    root = getViewRoot(interval.getOver());
  }
  if (auto *own = tenants.find({root, nullptr}); own != tenants.end())
    add(own->second);

  Operation *loop = nullptr;
  for (Operation *around = op; around; around = around->getParentOp())
    loop = kStreamAttr.get(around) ? around : loop;
  if (!needed || !loop ||
      loop->isAncestor(root.getParentBlock()->getParentOp()) ||
      !cast<MemRefType>(root.getType()).getLayout().isIdentity())
    return;
  Tenant &copy = tenants[{root, loop}];
  if (!copy.copied) {
    copy = {.copied = root, .loop = loop, .bytes = getViewBytes(root)};
    copy.life.add(lifetimes.getTimeline().get(loop));
    copy.use = -countRuns(loop->getBlock()).count * copy.bytes;
  }
  add(copy);
}

void Residency::findTenants() {
  function->walk([&](PlaceableOpInterface placed) {
    if (!isa<IntervalOp, LocalOp>(*placed))
      return;
    Value buffer = placed->getResult(0), root = buffer;
    auto interval = dyn_cast<IntervalOp>(*placed);
    for (IntervalOp it = interval; it && it.getOver();
         it = root.getDefiningOp<IntervalOp>())
      root = getViewRoot(it.getOver());
    Tenant &tenant = tenants[{root, nullptr}];
    tenant.intervals.push_back(interval);
    tenant.life.add(lifetimes.get(buffer).parts);
    tenant.bytes =
        std::max(tenant.bytes,
                 std::min(placed.getRequest().size.valueOr(kAmple), kAmple));
  });
  function->walk([&](Operation *op) {
    if (isPlainView(op) || isa<memref::DimOp, IntervalOp>(op))
      return;
    for (OpOperand &use : op->getOpOperands())
      if (auto type = dyn_cast<MemRefType>(use.get().getType());
          type && getElementRequest(type.getElementType()))
        addUse(op, use);
  });
  for (auto [op, bytes] : outside)
    if (Steps steps = lifetimes.getTimeline().get(op); staging)
      staging->used.add(steps.begin, steps.end, std::min(bytes, tileBytes));
}

void Residency::occupy(Bank &bank, const Tenant &tenant, int sign) {
  for (Steps part : tenant.life.parts)
    bank.used.add(part.begin, part.end,
                  sign * static_cast<int64_t>(llvm::alignTo(
                             tenant.bytes, bank.pool.getRules().granule)));
}

/// Gives back the room that was kept for tiles of a tenant that is now inside.
void Residency::release(const Tenant &tenant, int sign) {
  for (auto [op, bytes] : tenant.users) {
    int64_t before = std::min(outside[op], tileBytes);
    outside[op] -= sign * bytes;
    Steps steps = lifetimes.getTimeline().get(op);
    staging->used.add(steps.begin, steps.end,
                      std::min(outside[op], tileBytes) - before);
  }
}

bool Residency::mayMove(const Tenant &tenant, PoolOp pool) {
  auto isOnlyRead = [&](Value view) {
    return llvm::all_of(view.getUses(), [&](OpOperand &use) {
      Operation *user = use.getOwner();
      auto structured = dyn_cast<linalg::LinalgOp>(user);
      return !tenant.loop->isAncestor(user) || isPlainView(user) ||
             isa<memref::DimOp, memref::LoadOp>(user) ||
             (structured && structured.isDpsInput(&use)) ||
             (isa<memref::CopyOp>(user) && use.getOperandNumber() == 0);
    });
  };
  // A stream's members write no argument that they read in another place.
  if (tenant.copied)
    return pool.getCompute() && !isInside(tenant.copied) &&
           llvm::all_of(collectPlainViews(tenant.copied), isOnlyRead);
  auto isPortable = [](Value view) {
    return llvm::all_of(view.getUsers(), [](Operation *user) {
      return isPlainView(user) || computesOnBuffers(user) ||
             isa<memref::DimOp, memref::LoadOp, memref::StoreOp, IntervalOp>(
                 user);
    });
  };
  return llvm::all_of(tenant.intervals, [&](IntervalOp interval) {
    Attribute space = interval.getType().getMemorySpace();
    return pool.holds(space) ||
           (!space && llvm::all_of(collectPlainViews(interval), isPortable));
  });
}

static void setSpace(Value root, PoolOp pool) {
  if (pool.holds(cast<MemRefType>(root.getType()).getMemorySpace()))
    return;
  for (Value view : collectPlainViews(root))
    view.setType(
        MemRefType(MemRefType::Builder(cast<MemRefType>(view.getType()))
                       .setMemorySpace(pool.getSpaceAttr())));
}

void Residency::move(Tenant &tenant, PoolOp pool) {
  for (IntervalOp interval : tenant.intervals) {
    interval.setPoolAttr(FlatSymbolRefAttr::get(pool));
    // The heap's alignment is of no use here, and would only leave holes.
    if (pool.getCompute() && interval.getAlignment() == 64)
      interval.removeAlignmentAttr();
    setSpace(interval, pool);
  }
  if (!tenant.copied)
    return;
  ImplicitLocOpBuilder builder(tenant.loop->getLoc(), tenant.loop);
  auto type = cast<MemRefType>(tenant.copied.getType());
  auto copy = IntervalOp::create(builder, type, FlatSymbolRefAttr::get(pool));
  copy.setLabel("kept for a loop");
  for (Operation *user : llvm::make_first_range(tenant.users))
    (void)redirectAccesses(user, tenant.copied, copy);
  setSpace(copy, pool);
  TransferBuilder transfers(builder);
  transfers.start(tenant.copied, copy, type.getShape(),
                  countRuns(tenant.loop->getBlock()).count * tenant.bytes);
  transfers.waitForAll();
}

void Residency::fill() {
  SmallVector<std::pair<double, Tenant *>> queue;
  for (auto &[key, tenant] : tenants) {
    PoolOp own = getPoolOf(key.first);
    auto isFree = [&](IntervalOp interval) {
      return interval && !interval.getOffset() && !interval.getReturned() &&
             own == findPool(function, interval.getType().getMemorySpace());
    };
    if (llvm::all_of(tenant.intervals, isFree)) {
      Steps life = tenant.life.getHull();
      queue.emplace_back(-tenant.use / (1.0 + tenant.bytes) /
                             std::sqrt(1.0 + life.end - life.begin),
                         &tenant);
      continue;
    }
    for (Bank &bank : banks)
      if (bank.pool == own)
        occupy(bank, tenant, 1);
  }
  llvm::stable_sort(queue, llvm::less_first());

  for (Tenant *tenant : llvm::make_second_range(queue))
    for (Bank &bank : banks) {
      bool isOwn =
          !tenant->copied && bank.pool == getPoolOf(tenant->intervals.front());
      if ((tenant->copied && tenant->use <= 0) || !mayMove(*tenant, bank.pool))
        continue;
      // Any other pool that operands are wanted in is kept for their tiles.
      if (!isOwn && &bank != staging && bank.pool.getCompute() &&
          (tenant->wantsStaging || kOperandsAttr.get(bank.pool)))
        continue;
      auto enter = [&](int sign) {
        occupy(bank, *tenant, sign);
        if (bank.pool.getCompute())
          release(*tenant, sign);
      };
      enter(1);
      if (bank.pool.isLocal() &&
          llvm::any_of(tenant->life.parts, [&](Steps part) {
            return bank.used.getPeak(part.begin, part.end) > bank.budget;
          })) {
        enter(-1);
        continue;
      }
      if (!isOwn)
        move(*tenant, bank.pool);
      moved += !isOwn;
      break;
    }
}

int64_t Residency::getRoom(Operation *op, PoolOp pool) const {
  Steps steps = lifetimes.getTimeline().get(op);
  const Bank *bank =
      llvm::find_if(banks, [&](const Bank &it) { return it.pool == pool; });
  if (bank == banks.end())
    return 0;
  return bank->budget - bank->used.getPeak(steps.begin, steps.end) +
         (bank == staging ? std::min(outside.lookup(op), tileBytes) : 0);
}

std::pair<PoolOp, int64_t> Residency::findRoom(Operation *op) const {
  std::pair<PoolOp, int64_t> best = {nullptr, INT64_MIN};
  for (const Bank &bank : banks)
    if (int64_t room = getRoom(op, bank.pool);
        PoolOp(bank.pool).getCompute() && room > best.second)
      best = {bank.pool, room};
  return best;
}
