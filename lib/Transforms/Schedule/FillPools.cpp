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
/// Brings the operands of one function's ops into the compute pools.
class Stager {
public:
  Stager(Residency &residency, const Scratchpad &scratchpad)
      : residency(residency), scratchpad(scratchpad) {}

  LogicalResult run(func::FuncOp function);

  unsigned staged = 0;

private:
  bool needsTiles(Operation *op);
  LogicalResult refuse(Operation *op, int64_t bytes);
  LogicalResult stageNest(Nest nest, linalg::FillOp fill);
  LogicalResult stageWhole(Operation *op);
  void record(func::FuncOp function, int64_t least);

  Residency &residency;
  const Scratchpad &scratchpad;
  TilingCache tilings;
  /// Where the op at hand has room, and how much.
  PoolOp pool;
  Scratchpad room = scratchpad;
  double cycles = 0;
  bool isExact = true;
};
} // namespace

bool Stager::needsTiles(Operation *op) {
  return llvm::any_of(op->getOperands(), [&](Value operand) {
    return isa<MemRefType>(operand.getType()) && !residency.isInside(operand);
  });
}

LogicalResult Stager::refuse(Operation *op, int64_t bytes) {
  InFlightDiagnostic error =
      emitKind(op->getLoc(), Kind::LocalCapacityExceeded);
  error << "the smallest tiles of '" << op->getName() << "' need " << bytes
        << " bytes of pool @" << pool.getSymName() << "; "
        << std::max<int64_t>(room.bytes, 0) << " remain";
  error.attachNote() << "a capacity of "
                     << pool.getCapacity().value_or(0) + bytes - room.bytes
                     << " bytes is the least that would hold them";
  return error;
}

/// `fill`, if any, only starts the nest's output.
LogicalResult Stager::stageNest(Nest nest, linalg::FillOp fill) {
  Runs runs = countRuns(nest.op->getBlock());
  isExact &= runs.isExact && nest.isStatic();
  OpTiling tiling(nest, [&](Value view) { return residency.isInside(view); });
  if (fill)
    tiling.operands.back().loads = false;
  tilings.choose(tiling, room);
  if (tiling.getBytes(room) > room.bytes)
    return refuse(nest.op, tiling.getBytes(room));
  double working = estimateCycles(nest),
         moving = tiling.getCost(room) / getDma(pool).getBytesPerCycle();
  cycles += runs.count *
            (tiling.isPipelined ? std::max(moving - working, 0.0) : moving);
  buildTileLoops(tiling, pool, fill ? fill.value() : Value(), runs.count);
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
  llvm::SetVector<Value> views;
  CheckedInt bytes = 0;
  for (Value operand : op->getOperands())
    if (auto type = dyn_cast<MemRefType>(operand.getType());
        type && !residency.isInside(operand) && views.insert(operand)) {
      if (!type.hasStaticShape() || !type.isStrided())
        return emitKind(op->getLoc(), Kind::Unsupported)
               << "'" << op->getName() << "' cannot be cut into tiles, and "
               << type << " cannot be moved whole";
      bytes += (CheckedInt(type.getNumElements()) * getElementSize(type))
                   .roundedUpTo(room.granule);
    }
  if (bytes.valueOr(kMaxBytes) > room.bytes) {
    Operation *part = cutInParts(
        op, llvm::divideCeilSigned(bytes.valueOr(kMaxBytes),
                                   std::max<int64_t>(room.bytes, 1)));
    return part ? stageWhole(part) : refuse(op, bytes.valueOr(kMaxBytes));
  }
  Runs runs = countRuns(op->getBlock());
  isExact &= runs.isExact;
  ImplicitLocOpBuilder before(op->getLoc(), op),
      after(op->getLoc(), op->getNextNode());
  TransferBuilder loads(before), stores(after);
  for (Value view : views) {
    auto type = cast<MemRefType>(view.getType());
    double total = runs.count * type.getNumElements() * getElementSize(type);
    Value tile = loads.createTile(pool, view, type.getShape());
    bool isWritten = hasEffect<MemoryEffects::Write>(op, view);
    // An embedder's op that only writes an operand is taken to write all of it.
    if (!isWritten || !isForeign(op) ||
        hasEffect<MemoryEffects::Read>(op, view))
      loads.start(view, tile, type.getShape(), total);
    if (isWritten)
      stores.start(tile, view, type.getShape(), total);
    op->replaceUsesOfWith(view, tile);
    cycles += total / getDma(pool).getBytesPerCycle();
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
  if (isExact)
    kTransfersAttr.set(
        function,
        TransfersAttr::get(function.getContext(), bytes.valueOr(kMaxBytes),
                           least, std::llround(std::min(cycles, 9e18))));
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
  while (!ops.empty()) {
    Operation *op = ops.pop_back_val();
    std::optional<Nest> nest = Nest::of(op);
    cycles +=
        nest ? countRuns(op->getBlock()).count * estimateCycles(*nest) : 0;
    if (!needsTiles(op))
      continue;
    ++staged;
    std::tie(pool, room.bytes) = residency.findRoom(op);
    room.granule = pool.getRules().granule;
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
      cycles += bytes / getDma(pool).getBytesPerCycle();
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
        nest && !ops.empty() && !residency.isInside(nest->outputs.front().value)
            ? findStart(*nest, ops.back())
            : nullptr;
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
