//===- FillPools.cpp - Data in the pools where it is cheap ----------------===//

#include "Analysis/Memory/Alignment.h"
#include "Analysis/Memory/Views.h"
#include "Dialect/Diagnostics.h"
#include "Dialect/ForeignOps.h"
#include "Dialect/Runs.h"
#include "Transforms/Schedule/Costs.h"
#include "Transforms/Schedule/Residency.h"
#include "Transforms/Schedule/Transfers.h"
#include "Transforms/Utils/NestBuilder.h"
#include "Transforms/Utils/ViewBuilder.h"
#include "memplan/Passes/Schedule.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/Transforms/TileUsingInterface.h"

namespace memplan {
#define GEN_PASS_DEF_FILLPOOLSPASS
#include "memplan/Passes/Schedule.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;
using namespace memplan::schedule;

namespace {
/// Estimates, for an op or a loop of the function's body.
struct Cycles {
  double working = 0, moving = 0, waiting = 0;
};

/// Brings the operands of one function's ops into the compute pools.
class Stager {
public:
  Stager(Residency &residency, const Scratchpad &scratchpad)
      : residency(residency), scratchpad(scratchpad) {}

  LogicalResult run(func::FuncOp function);

  unsigned staged = 0;

private:
  bool needsTiles(Operation *op);
  void chooseBanks(Operation *op);
  /// Nothing, if the operand may stay where it is.
  std::optional<unsigned> findBank(OpOperand &use);
  /// Fails, with an error, if the bank has no room for `bytes`.
  LogicalResult checkRoom(Operation *op, unsigned bank, int64_t bytes);
  void addTransferTime(double bytes, double overlapped = 0);
  LogicalResult stageNest(Nest nest, linalg::FillOp fill);
  LogicalResult stageWhole(Operation *op);
  void record(func::FuncOp function, int64_t least);

  Residency &residency;
  const Scratchpad &scratchpad;
  TilingCache tilings;
  /// Where the op at hand has most room, and then the other pools that its
  /// operands are wanted in.
  SmallVector<PoolOp> banks;
  SmallVector<Room> rooms;
  /// Last to first.
  SmallVector<Cycles> timeline;
  bool isExact = true;
};
} // namespace

bool Stager::needsTiles(Operation *op) {
  return llvm::any_of(op->getOpOperands(), [&](OpOperand &use) {
    return isa<MemRefType>(use.get().getType()) && !residency.isInside(use);
  });
}

void Stager::chooseBanks(Operation *op) {
  banks = {residency.findRoom(op).first};
  for (OpOperand &use : op->getOpOperands())
    if (PoolOp pool = residency.findWantedPool(use);
        pool && !llvm::is_contained(banks, pool))
      banks.push_back(pool);
  rooms = llvm::map_to_vector(banks, [&](PoolOp pool) {
    return Room{residency.getRoom(op, pool), pool.getRules().granule};
  });
}

std::optional<unsigned> Stager::findBank(OpOperand &use) {
  if (!isa<MemRefType>(use.get().getType()) || residency.isInside(use))
    return std::nullopt;
  PoolOp pool = residency.findWantedPool(use);
  return pool ? llvm::find(banks, pool) - banks.begin() : 0;
}

LogicalResult Stager::checkRoom(Operation *op, unsigned bank, int64_t bytes) {
  int64_t room = rooms[bank].bytes;
  if (bytes <= std::max<int64_t>(room, 0))
    return success();
  InFlightDiagnostic error =
      emitKind(op->getLoc(), Kind::LocalCapacityExceeded);
  error << "the smallest tiles of '" << op->getName() << "' need " << bytes
        << " bytes of pool @" << banks[bank].getSymName() << "; "
        << std::max<int64_t>(room, 0) << " remain";
  error.attachNote() << "a capacity of "
                     << banks[bank].getCapacity().value_or(0) + bytes - room
                     << " bytes is the least that would hold them";
  return error;
}

/// Up to `overlapped` cycles of it pass while ops work.
void Stager::addTransferTime(double bytes, double overlapped) {
  double moving = bytes / getDma(banks.front()).getBytesPerCycle();
  timeline.back().moving += moving;
  timeline.back().waiting += std::max(moving - overlapped, 0.0);
}

/// `fill`, if any, only starts the nest's output.
LogicalResult Stager::stageNest(Nest nest, linalg::FillOp fill) {
  Runs runs = countRuns(nest.op->getBlock());
  isExact &= runs.isExact && nest.isStatic();
  OpTiling tiling(nest, [&](unsigned number, Value) {
    return findBank(nest.op->getOpOperand(number));
  });
  tiling.otherRooms.assign(rooms.begin() + 1, rooms.end());
  if (fill)
    tiling.operands.back().loads = false;
  Scratchpad room = scratchpad;
  room.bytes = rooms.front().bytes;
  room.granule = rooms.front().granule;
  tilings.choose(tiling, room);
  for (auto [bank, left] : llvm::enumerate(rooms))
    if (failed(checkRoom(nest.op, bank, tiling.getBytesIn(bank, left.granule))))
      return failure();
  addTransferTime(runs.count * tiling.getCost(room),
                  tiling.isPipelined ? runs.count * estimateCycles(nest) : 0);
  buildTileLoops(tiling, banks, fill ? fill.value() : Value(), runs.count);
  if (fill)
    fill.erase();
  return success();
}

/// Cuts an op that we cannot see into by its own `TilingInterface`, in at least
/// `parts` even parts.
static Operation *cutInParts(Operation *op, int64_t parts) {
  auto tileable = dyn_cast<TilingInterface>(op);
  if (!tileable)
    return nullptr;
  IRRewriter rewriter(op);
  SmallVector<mlir::Range> domain = tileable.getIterationDomain(rewriter);
  SmallVector<OpFoldResult> sizes(domain.size(), rewriter.getIndexAttr(0));
  for (auto [size, range, kind] :
       llvm::zip(sizes, domain, tileable.getLoopIteratorTypes())) {
    int64_t trips = getConstantIntValue(range.size).value_or(0);
    if (trips < 2 || kind != utils::IteratorType::parallel)
      continue;
    int64_t tile = std::clamp<int64_t>(trips / parts, 1, INT32_MAX);
    while (trips % tile != 0)
      --tile;
    size = rewriter.getIndexAttr(tile);
    auto tiled = scf::tileUsingSCF(rewriter, tileable,
                                   scf::SCFTilingOptions().setTileSizes(sizes));
    if (failed(tiled) || tiled->tiledOps.size() != 1)
      return nullptr;
    op->erase();
    return tiled->tiledOps.front();
  }
  return nullptr;
}

LogicalResult Stager::stageWhole(Operation *op) {
  llvm::MapVector<std::pair<Value, unsigned>, SmallVector<OpOperand *>> views;
  for (OpOperand &use : op->getOpOperands())
    if (std::optional<unsigned> bank = findBank(use))
      views[{use.get(), *bank}].push_back(&use);
  SmallVector<CheckedInt> needs(banks.size(), 0);
  for (auto [view, bank] : llvm::make_first_range(views)) {
    auto type = cast<MemRefType>(view.getType());
    if (!type.hasStaticShape() || !type.isStrided())
      return emitKind(op->getLoc(), Kind::Unsupported)
             << "'" << op->getName() << "' cannot be cut into tiles, and "
             << type << " cannot be moved whole";
    needs[bank] += (CheckedInt(type.getNumElements()) * getElementSize(type))
                       .roundedUpTo(rooms[bank].granule);
  }
  for (auto [bank, need] : llvm::enumerate(needs)) {
    int64_t bytes = need.valueOr(kMaxBytes),
            room = std::max<int64_t>(rooms[bank].bytes, 1);
    if (Operation *part =
            bytes > room ? cutInParts(op, llvm::divideCeilSigned(bytes, room))
                         : nullptr)
      return stageWhole(part);
    if (failed(checkRoom(op, bank, bytes)))
      return failure();
  }
  Runs runs = countRuns(op->getBlock());
  isExact &= runs.isExact;
  ImplicitLocOpBuilder before(op->getLoc(), op),
      after(op->getLoc(), op->getNextNode());
  TransferBuilder loads(before), stores(after);
  for (auto &[key, uses] : views) {
    auto [view, bank] = key;
    auto type = cast<MemRefType>(view.getType());
    double total = runs.count * type.getNumElements() * getElementSize(type);
    Value tile = loads.createTile(banks[bank], view, type.getShape());
    bool isWritten = hasEffect<MemoryEffects::Write>(op, view);
    // An embedder's op that only writes an operand is taken to write all of it.
    if (!isWritten || !isForeign(op) ||
        hasEffect<MemoryEffects::Read>(op, view))
      loads.start(view, tile, type.getShape(), total);
    for (OpOperand *use : uses)
      use->set(tile);
    if (hasEffect<MemoryEffects::Write>(op, tile))
      stores.start(tile, view, type.getShape(), total);
    addTransferTime(total);
  }
  loads.waitForAll();
  stores.waitForAll();
  return success();
}

/// The fill just before `nest` that sets all of its only output, and no more.
static linalg::FillOp findStart(const Nest &nest, Operation *previous) {
  auto fill = dyn_cast_if_present<linalg::FillOp>(previous);
  const NestOperand &output = nest.outputs.front();
  Value root = getRoot(output.value);
  if (!fill || fill->getBlock() != nest.op->getBlock() ||
      nest.outputs.size() != 1 || hasForeignAttributes(fill) ||
      fill.value().getType() != getElementTypeOrSelf(root) ||
      !nest.getLoopsOfView(output) || llvm::any_of(nest.inputs, [&](auto &it) {
        return getRoot(it.value) == root;
      }))
    return {};
  for (Operation *op = fill->getNextNode(); op != nest.op;
       op = op->getNextNode())
    if (!isa<IntervalOp>(op) && !isMemoryEffectFree(op))
      return {};
  return fill.output() == output.value ||
                 (getRoot(fill.output()) == root && nest.covers(output))
             ? fill
             : linalg::FillOp();
}

/// What must move in any plan: each byte of weights, arguments and results
/// once.
static int64_t countLeastBytes(ArrayRef<Operation *> ops,
                               Residency &residency) {
  llvm::MapVector<Value, double> used;
  for (Operation *op : ops)
    for (Value operand : op->getOperands())
      if (auto type = dyn_cast<MemRefType>(operand.getType());
          type && type.hasStaticShape() && !residency.isInside(operand) &&
          !getViewRoot(operand).getDefiningOp<IntervalOp>())
        used[getViewRoot(operand)] += countRuns(op->getBlock()).count *
                                      type.getNumElements() *
                                      getElementSize(type);
  double least = 0;
  for (auto [root, bytes] : used)
    if (auto type = dyn_cast<MemRefType>(root.getType());
        type && type.hasStaticShape())
      least +=
          std::min<double>(bytes, type.getNumElements() * getElementSize(type));
  return std::llround(std::min(least, 9e18));
}

void Stager::record(func::FuncOp function, int64_t least) {
  CheckedInt bytes = 0;
  function.walk(
      [&](DmaStartOp start) { bytes += start.getTotal().value_or(0); });
  auto count = [](double cycles) {
    return std::llround(std::min(cycles, 9e18));
  };
  double all = 0;
  SmallVector<int64_t> steps;
  for (auto [working, moving, waiting] : llvm::reverse(timeline)) {
    all += working + waiting;
    steps.append({count(working), count(moving), count(working + waiting)});
  }
  Builder builder(function);
  if (isExact)
    kTransfersAttr.set(function,
                       builder.getAttr<TransfersAttr>(
                           bytes.valueOr(kMaxBytes), least, count(all),
                           builder.getDenseI64ArrayAttr(steps)));
}

LogicalResult Stager::run(func::FuncOp function) {
  auto collect = [&] {
    SmallVector<Operation *> ops;
    function.walk([&](Operation *op) {
      if (computesOnBuffers(op))
        ops.push_back(op);
    });
    return ops;
  };
  SmallVector<Operation *> ops = collect();
  int64_t least = countLeastBytes(ops, residency);
  residency.fill();
  // Last to first, so that a sum can take in the fill before it.
  for (Operation *outermost = nullptr; !ops.empty();) {
    Operation *op = ops.pop_back_val();
    Operation *around = function.getBody().findAncestorOpInRegion(*op);
    if (std::exchange(outermost, around) != around)
      timeline.emplace_back();
    std::optional<Nest> nest = Nest::of(op);
    timeline.back().working +=
        nest ? countRuns(op->getBlock()).count * estimateCycles(*nest) : 0;
    if (!needsTiles(op))
      continue;
    ++staged;
    chooseBanks(op);
    if (auto copy = dyn_cast<memref::CopyOp>(op);
        copy && nest && nest->isStatic() &&
        residency.isInside(copy.getSource()) !=
            residency.isInside(copy.getTarget())) {
      Runs runs = countRuns(op->getBlock());
      double bytes = runs.count * nest->countIterations() *
                     getElementSize(copy.getSource().getType());
      ImplicitLocOpBuilder builder(op->getLoc(), op);
      TransferBuilder transfers(builder);
      transfers.start(copy.getSource(), copy.getTarget(), nest->ranges, bytes);
      transfers.waitForAll();
      isExact &= runs.isExact;
      addTransferTime(bytes);
      op->erase();
      continue;
    }
    // A subscript that divides has become two loops, which the op must have
    // too.
    auto structured = dyn_cast<linalg::LinalgOp>(op);
    if (nest && structured && nest->ranges.size() != structured.getNumLoops()) {
      OpBuilder builder(op);
      Operation *plain = canBuild(*nest) ? buildNest(builder, *nest) : nullptr;
      nest = plain ? Nest::of(plain) : std::nullopt;
      if (plain)
        std::exchange(op, plain)->erase();
    }
    linalg::FillOp fill =
        nest && !ops.empty() && findBank(op->getOpOperand(nest->inputs.size()))
            ? findStart(*nest, ops.back())
            : nullptr;
    if (fill && residency.findWantedPool(fill->getOpOperand(1)))
      fill = nullptr;
    if (fill)
      ops.pop_back();
    if (failed(nest ? stageNest(*nest, fill) : stageWhole(op)))
      return failure();
  }
  eraseUnusedViews(function);
  record(function, least);
  return success();
}

namespace {
struct FillPoolsPass : memplan::impl::FillPoolsPassBase<FillPoolsPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (llvm::none_of(module.getOps<PoolOp>(), [](PoolOp pool) {
          return pool.getCompute() || pool.getCost();
        }))
      return markAllAnalysesPreserved();
    std::optional<Scratchpad> scratchpad = findScratchpad(module, poolShare, 0);
    Calls calls(module);
    for (auto function : module.getOps<func::FuncOp>()) {
      if (function.isExternal())
        continue;
      Residency residency(function, calls, poolShare, tileShare);
      if (scratchpad) {
        Stager stager(residency, *scratchpad);
        if (failed(stager.run(function)))
          return signalPassFailure();
        numStaged += stager.staged;
      } else {
        residency.fill();
      }
      numMoved += residency.moved;
    }
  }
};
} // namespace
