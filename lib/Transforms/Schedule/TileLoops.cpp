//===- TileLoops.cpp - An op as loops over tiles, with DMA ----------------===//
//
// Where the innermost loop is pipelined, it carries two tiles of each operand
// that it changes, and swaps them. Every wait is in the trip of its start:
//
//   load first -> a
//   for i, (now, other) = (a, b):
//     start loading i + 1 -> other         (or storing i - 1 from it)
//     compute on now
//     wait, and swap
//
//===----------------------------------------------------------------------===//

#include "Transforms/Schedule/Transfers.h"
#include "Transforms/Utils/ViewBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::schedule;

namespace {
class TileLoopBuilder {
public:
  TileLoopBuilder(const OpTiling &tiling, ArrayRef<PoolOp> banks, Value first,
                  double runs);

  /// Builds what stands inside `depth` of the loops.
  void buildLevel(unsigned depth);

private:
  Value getIndex(int64_t value) {
    return arith::ConstantIndexOp::create(builder, value);
  }
  void moveTo(unsigned loop, Value start);
  Value slice(Value whole, const NestOperand &operand, bool isTile);
  void transfer(size_t number, Value tile, bool isLoad, bool isCounted = true);
  void transferNeighbour(size_t number, Value tile, Value start, Value exists);
  void buildLoop(unsigned depth);
  void buildOp();

  const OpTiling &tiling;
  const Nest &nest = tiling.nest;
  Value first;
  double runs;
  ImplicitLocOpBuilder builder;
  TransferBuilder transfers{builder};
  /// For each loop: its range, and the present tile's first trip and its size.
  SmallVector<Value> ranges, starts, counts;
  /// For each staged operand: the tile in use, and its twin.
  SmallVector<Value> tiles, twins;
};
} // namespace

TileLoopBuilder::TileLoopBuilder(const OpTiling &tiling, ArrayRef<PoolOp> banks,
                                 Value first, double runs)
    : tiling(tiling), first(first), runs(runs),
      builder(nest.op->getLoc(), nest.op) {
  for (int64_t range : tiling.ranges)
    ranges.push_back(getIndex(range));
  for (const NestOperand &operand : nest.getOperands())
    for (auto [dim, subscript] : llvm::enumerate(operand.subscripts))
      if (std::optional<unsigned> loop = subscript.getPlainLoop();
          loop && nest.ranges[*loop] < 0)
        ranges[*loop] = getValueOrCreateConstantIndexOp(
            builder, builder.getLoc(), createSize(builder, operand.value, dim));
  counts = ranges;
  starts.assign(ranges.size(), getIndex(0));
  for (const StagedOperand &staged : tiling.operands) {
    auto create = [&] {
      return transfers.createTile(banks[staged.bank], staged.operand->value,
                                  tiling.getShape(*staged.operand));
    };
    tiles.push_back(create());
    twins.push_back(tiling.isDoubled(staged) ? create() : Value());
  }
}

void TileLoopBuilder::moveTo(unsigned loop, Value start) {
  starts[loop] = start;
  counts[loop] = getIndex(tiling.sizes[loop]);
  if (nest.ranges[loop] < 0 || nest.ranges[loop] % tiling.sizes[loop] != 0)
    counts[loop] = builder.createOrFold<arith::MinSIOp>(
        builder.createOrFold<arith::SubIOp>(ranges[loop], start), counts[loop]);
}

/// The part of an operand, or of its tile, that the present trip reaches.
Value TileLoopBuilder::slice(Value whole, const NestOperand &operand,
                             bool isTile) {
  SmallVector<OpFoldResult> offsets, sizes;
  for (const Subscript &subscript : operand.subscripts) {
    Value offset = getIndex(0);
    int64_t rest = subscript.constant + 1;
    Value size = offset;
    for (unsigned loop : subscript.getLoops()) {
      auto addScaled = [&](Value sum, Value term) {
        return builder.createOrFold<arith::AddIOp>(
            builder.createOrFold<arith::MulIOp>(
                term, getIndex(subscript.factors[loop])),
            sum);
      };
      offset = isTile ? offset : addScaled(offset, starts[loop]);
      size = addScaled(size, counts[loop]);
      rest -= subscript.factors[loop];
    }
    offsets.push_back(getAsOpFoldResult(offset));
    sizes.push_back(getAsOpFoldResult(
        builder.createOrFold<arith::AddIOp>(size, getIndex(rest))));
  }
  return builder.createOrFold<memref::SubViewOp>(
      whole, offsets, sizes,
      SmallVector<OpFoldResult>(sizes.size(), builder.getIndexAttr(1)));
}

void TileLoopBuilder::transfer(size_t number, Value tile, bool isLoad,
                               bool isCounted) {
  const StagedOperand &staged = tiling.operands[number];
  Value outside = slice(staged.operand->value, *staged.operand, false),
        inside = slice(tile, *staged.operand, true);
  transfers.start(isLoad ? outside : inside, isLoad ? inside : outside,
                  tiling.getShape(*staged.operand),
                  isCounted ? runs * tiling.getMoves(staged).second : 0);
}

/// Moves the innermost loop's tile at `start`, or no element unless it
/// `exists`.
void TileLoopBuilder::transferNeighbour(size_t number, Value tile, Value start,
                                        Value exists) {
  const StagedOperand &staged = tiling.operands[number];
  unsigned loop = tiling.order.back();
  auto present = std::pair(starts[loop], counts[loop]);
  moveTo(loop, arith::SelectOp::create(builder, exists, start, starts[loop]));
  SmallVector<Value, 2> views;
  for (auto [whole, isTile] :
       {std::pair(staged.operand->value, false), std::pair(tile, true)}) {
    Value view = slice(whole, *staged.operand, isTile);
    SmallVector<OpFoldResult> sizes =
        memref::getMixedSizes(builder, builder.getLoc(), view);
    // The outermost size is the one whose change leaves the runs as they are.
    size_t dim = llvm::find_if_not(sizes, isOneInteger) - sizes.begin();
    OpFoldResult &size = sizes[dim % sizes.size()];
    size = arith::SelectOp::create(
               builder, exists,
               getValueOrCreateConstantIndexOp(builder, builder.getLoc(), size),
               getIndex(0))
               .getResult();
    views.push_back(memref::SubViewOp::create(
        builder, view,
        SmallVector<OpFoldResult>(sizes.size(), builder.getIndexAttr(0)), sizes,
        SmallVector<OpFoldResult>(sizes.size(), builder.getIndexAttr(1))));
  }
  transfers.start(views[!staged.loads], views[staged.loads],
                  tiling.getShape(*staged.operand),
                  runs * tiling.getMoves(staged).second);
  std::tie(starts[loop], counts[loop]) = present;
}

void TileLoopBuilder::buildOp() {
  SmallVector<Value> operands(nest.op->getOperands());
  for (auto [staged, tile] : llvm::zip(tiling.operands, tiles))
    for (unsigned number : staged.numbers)
      operands[number] = slice(tile, *staged.operand, true);
  for (auto [value, operand] : llvm::zip(operands, nest.getOperands()))
    if (value == operand.value && operand.getType())
      value = slice(value, operand, false);
  Operation *op = builder.clone(*nest.op);
  op->setOperands(operands);
  op->walk([&](linalg::IndexOp index) {
    OpBuilder after(index->getNextNode());
    auto sum = arith::AddIOp::create(after, index.getLoc(), index,
                                     starts[index.getDim()]);
    index.getResult().replaceAllUsesExcept(sum, sum);
  });
}

void TileLoopBuilder::buildLoop(unsigned depth) {
  unsigned loop = tiling.order[depth];
  SmallVector<size_t> doubled;
  SmallVector<Value> carried;
  for (size_t number : llvm::seq(tiles.size()))
    if (twins[number] && depth + 1 == tiling.order.size()) {
      doubled.push_back(number);
      carried.append({tiles[number], twins[number]});
    }
  Value zero = getIndex(0), step = getIndex(tiling.sizes[loop]);
  if (!doubled.empty())
    moveTo(loop, zero);
  for (size_t number : doubled)
    if (tiling.operands[number].loads)
      transfer(number, tiles[number], /*isLoad=*/true, /*isCounted=*/false);
  transfers.waitForAll();

  auto op = scf::ForOp::create(builder, zero, ranges[loop], step, carried,
                               [](OpBuilder &, Location, Value, ValueRange) {});
  builder.setInsertionPointToStart(op.getBody());
  Value start = op.getInductionVar();
  moveTo(loop, start);
  for (auto [index, number] : llvm::enumerate(doubled)) {
    carried[2 * index + 1] = tiles[number] = op.getRegionIterArg(2 * index);
    carried[2 * index] = twins[number] = op.getRegionIterArg(2 * index + 1);
  }
  buildLevel(depth + 1);
  scf::YieldOp::create(builder, carried);
  builder.setInsertionPointAfter(op);

  for (auto [index, number] : llvm::enumerate(doubled)) {
    if (!tiling.operands[number].stores)
      continue;
    Value last = builder.createOrFold<arith::MaxSIOp>(
        builder.createOrFold<arith::SubIOp>(ranges[loop], getIndex(1)), zero);
    moveTo(loop, builder.createOrFold<arith::SubIOp>(
                     last, builder.createOrFold<arith::RemUIOp>(last, step)));
    transfer(number, op.getResult(2 * index + 1), /*isLoad=*/false,
             /*isCounted=*/false);
  }
  transfers.waitForAll();
}

void TileLoopBuilder::buildLevel(unsigned depth) {
  SmallVector<size_t> single, doubled;
  for (auto [number, staged] : llvm::enumerate(tiling.operands))
    if (tiling.getDepth(staged) == depth)
      (twins[number] ? doubled : single).push_back(number);
  for (size_t number : single)
    if (tiling.operands[number].loads)
      transfer(number, tiles[number], /*isLoad=*/true);
  transfers.waitForAll();
  for (size_t number : llvm::concat<size_t>(single, doubled))
    if (first && tiling.operands[number].stores)
      linalg::FillOp::create(builder, first, tiles[number]);

  for (size_t number : doubled) {
    unsigned loop = tiling.order.back();
    int64_t way = tiling.operands[number].loads ? 1 : -1;
    Value start = arith::AddIOp::create(builder, starts[loop],
                                        getIndex(way * tiling.sizes[loop]));
    transferNeighbour(number, twins[number], start,
                      arith::CmpIOp::create(builder, arith::CmpIPredicate::ult,
                                            start, ranges[loop]));
  }
  if (depth == tiling.order.size())
    buildOp();
  else
    buildLoop(depth);

  for (size_t number : single)
    if (tiling.operands[number].stores)
      transfer(number, tiles[number], /*isLoad=*/false);
  transfers.waitForAll();
}

void schedule::buildTileLoops(const OpTiling &tiling, ArrayRef<PoolOp> banks,
                              Value first, double runs) {
  TileLoopBuilder(tiling, banks, first, runs).buildLevel(0);
  tiling.nest.op->erase();
}
