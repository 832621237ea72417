//===- Emit.cpp - Attention as one kernel ---------------------------------===//
//
// A block keeps its queries in shared memory, and streams keys and values past
// them in two stages. A warp has 16 rows. Their scores stay in the registers
// that the first product leaves them in, which is where the second wants them.
//
// With few rows, as in decoding, several blocks share the keys. They leave
// their states in the workspace, and a second kernel merges them in order.
//
//===----------------------------------------------------------------------===//

#include "Backend/CUDA/Tile/Attention/Emit.h"

#include "Analysis/Memory/Aliases.h"
#include "Analysis/Memory/Alignment.h"
#include "Backend/CUDA/Tile/Attention/Softmax.h"
#include "Backend/CUDA/Tile/Contraction/Pipeline.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

/// Tensor cores need queries, keys and values of one narrow type.
static Type chooseElement(const Attention &attention) {
  auto [queries, keys] = attention.products[0].factors;
  Type type = attention.products[1].factors[1].getType();
  return isa<Float16Type, BFloat16Type>(type) && queries.getType() == type &&
                 keys.getType() == type
             ? type
             : attention.score.getType();
}

namespace {
class AttentionEmitter {
public:
  AttentionEmitter(Program &program, const Attention &attention,
                   const Chain &chain);

  /// False if not even the smallest tiles fit.
  bool chooseTiles(int64_t scratchBytes);
  void emit();

private:
  SmallVector<SharedArray> getArrays() const;
  int64_t chooseSplits(int64_t scratchBytes) const;
  bool roundsWeights() const;
  Index locateBlock(Kernel &kernel);
  Values takeScores(Kernel &kernel, Multiplier &first, const Values &scores,
                    MutableArrayRef<Values> states, Values &sums);
  void addValues(Kernel &kernel, Multiplier &second, Values weights,
                 StagedTile values, Values &sums);
  void runKeys(Kernel &kernel, ValueRange arrays);
  void deliver(Kernel &kernel, Multiplier &second,
               MutableArrayRef<Values> states, const Values &sums);
  void emitMerge();

  Program &program;
  const Attention &attention;
  const Chain &chain;
  Contraction scoring, summing;
  Tiling scoringTiles = {}, summingTiles = {};
  BlockTile scoringTile, summingTile;
  int64_t splits = 1, rows;
  Index split;
  /// By split and row: each part of the state, and then the sums.
  Values scratch;
};
} // namespace

AttentionEmitter::AttentionEmitter(Program &program, const Attention &attention,
                                   const Chain &chain)
    : program(program), attention(attention), chain(chain),
      scoring(attention.products[0].stage, attention.products[0].factors,
              chooseElement(attention)),
      summing(attention.products[1].stage, attention.products[1].factors,
              scoring.element),
      rows(attention.members[0].getExtent(attention.members[0].axes[0])) {}

SmallVector<SharedArray> AttentionEmitter::getArrays() const {
  auto describe = [](StringRef label, const Contraction &product,
                     const Tiling &tiling, unsigned side, int64_t stages) {
    TileLayout layout(product, tiling, product.factors[side]);
    return SharedArray{label, product.element, layout.size * stages,
                       layout.alignment};
  };
  return {describe("queries", scoring, scoringTiles, 0, 1),
          describe("keys", scoring, scoringTiles, 1, 2),
          describe("values", summing, summingTiles, 1, 2)};
}

int64_t AttentionEmitter::chooseSplits(int64_t scratchBytes) const {
  // A dynamic number of keys beside so few rows is a cache, and likely long.
  constexpr int64_t kCachedKeys = 4096, kLeastSteps = 4;
  if (rows == kDynamic)
    return 1;
  int64_t blocks = scoring.estimate(kBatch) *
                   llvm::divideCeil(scoring.estimate(kRows), scoringTiles.rows);
  int64_t keys = scoring.stage.getExtent(scoring.stage.axes[kColumns]);
  int64_t words =
      summing.estimate(kColumns) + Softmax::getStateTypes(attention).size();
  return std::max<int64_t>(std::min({kMultiprocessors / blocks,
                                     (keys == kDynamic ? kCachedKeys : keys) /
                                         (kLeastSteps * scoringTiles.columns),
                                     scratchBytes / rows / (4 * words)}),
                           1);
}

bool AttentionEmitter::chooseTiles(int64_t scratchBytes) {
  bool isHalf = scoring.isHalf();
  for (int64_t height = std::max(
           kBandRows, roundUpToPowerOfTwo(scoring.estimate(kRows), 64));
       height >= kBandRows; height /= 2) {
    bool usesWarpgroups =
        isHalf && height == 64 && program.getChip().hasWarpgroups();
    auto pad = [&](int64_t size) {
      return std::max<int64_t>(llvm::bit_ceil<uint64_t>(size),
                               usesWarpgroups ? 64 : 32);
    };
    int64_t keys = isHalf ? 64 : 32, columns = pad(summing.estimate(kColumns));
    scoringTiles = {height, keys, kBandRows, keys,
                    pad(scoring.estimate(kDepth))};
    summingTiles = {height, columns, kBandRows, columns, keys};
    scoringTiles.usesWarpgroups = summingTiles.usesWarpgroups = usesWarpgroups;
    if (program.tryShared(getArrays())) {
      splits = chooseSplits(scratchBytes);
      return true;
    }
  }
  return false;
}

/// Whether the program itself keeps no more digits than a narrow weight has.
bool AttentionEmitter::roundsWeights() const {
  auto isNarrow = [](Type type) {
    return isa<FloatType>(type) && type.getIntOrFloatBitWidth() <= 16;
  };
  return llvm::any_of(*attention.body,
                      [&](Operation &op) {
                        return attention.getRole(op.getResult(0)) ==
                                   Attention::Role::Weight &&
                               isNarrow(op.getResultTypes()[0]);
                      }) ||
         llvm::all_of(chain.getTraffic(), [&](auto traffic) {
           return !traffic.second->isStored ||
                  isNarrow(traffic.second->getType().getElementType());
         });
}

/// Sets the tiles and `split`, and gives the number of blocks.
Index AttentionEmitter::locateBlock(Kernel &kernel) {
  for (auto [product, tile] :
       {std::pair(&scoring, &scoringTile), std::pair(&summing, &summingTile)})
    for (const Axis &axis : product->stage.axes)
      tile->extents.push_back(getExtent(kernel, product->stage, axis));
  Index grid[] = {scoringTile.extents[kBatch], splits,
                  scoringTile.extents[kRows].ceilDiv(scoringTiles.rows)};
  SmallVector<Index> block = delinearize(kernel.getBlock(), grid);
  split = block[1];
  scoringTile.origin = {block[0], block[2] * scoringTiles.rows, 0};
  summingTile.origin = scoringTile.origin;
  Index steps = summingTile.extents[kDepth].ceilDiv(summingTiles.depth);
  summingTile.firstStep = split * steps / splits;
  summingTile.steps = (split + 1) * steps / splits - summingTile.firstStep;
  return llvm::product_of(grid, Index(1));
}

/// Gives the weights of one tile of keys, and shrinks `sums` to match them.
Values AttentionEmitter::takeScores(Kernel &kernel, Multiplier &first,
                                    const Values &scores,
                                    MutableArrayRef<Values> states,
                                    Values &sums) {
  Softmax softmax(kernel, chain, attention);
  const BlockTile &tile = scoringTile;
  int64_t width = scoring.stage.getEvenWidth(kColumns, first.width);
  size_t sumsInRow = sums.size() / states.size();
  const Value *score = scores.begin();
  Values weights;
  for (auto [line, ownRow, state] : llvm::enumerate(first.rows, states)) {
    Index row = tile.origin[kBatch] * tile.extents[kRows] +
                kernel.clamp(tile.origin[kRows] + ownRow, tile.extents[kRows],
                             scoringTiles.rows);
    Values logits;
    for (Index column : first.columns) {
      Lanes lanes = kernel.unpack(*score++);
      for (int64_t lane = 0; lane < first.width; lane += width) {
        Index key = tile.origin[kColumns] + column + lane;
        Index keys = tile.extents[kColumns];
        Index nearest = kernel.clamp(key, keys, scoringTiles.columns, width);
        logits.append(softmax.getLogits(
            {{row, nearest}, 1, width},
            Lanes(ArrayRef(lanes).slice(lane, width)),
            kernel.isInside(key, keys, scoringTiles.columns), state));
      }
    }
    Value factor = kernel.pack(Lanes(
        first.width, softmax.takeLogits(logits, first.lanesAcross, state)));
    for (size_t next = 0; next < logits.size(); next += first.width)
      weights.push_back(
          kernel.pack(Lanes(ArrayRef(logits).slice(next, first.width))));
    for (Value &sum : MutableArrayRef(sums).slice(line * sumsInRow, sumsInRow))
      sum = arith::MulFOp::create(kernel, sum, factor);
  }
  return weights;
}

void AttentionEmitter::addValues(Kernel &kernel, Multiplier &second,
                                 Values weights, StagedTile values,
                                 Values &sums) {
  second.multiplyHeld(weights, values, sums);
  if (!summing.isHalf() || roundsWeights())
    return;
  // A second product adds what narrowing took from each weight.
  for (Value &weight : weights) {
    Value narrow = arith::TruncFOp::create(
        kernel, VectorType::get(second.width, summing.element), weight);
    weight = arith::SubFOp::create(
        kernel, weight,
        arith::ExtFOp::create(kernel, weight.getType(), narrow));
  }
  second.multiplyHeld(weights, values, sums);
}

void AttentionEmitter::runKeys(Kernel &kernel, ValueRange arrays) {
  TileLoader queries(kernel, chain, scoring, scoringTiles, scoringTile,
                     scoring.factors[0], arrays[0]);
  TileLoader keys(kernel, chain, scoring, scoringTiles, scoringTile,
                  scoring.factors[1], arrays[1]);
  TileLoader values(kernel, chain, summing, summingTiles, summingTile,
                    summing.factors[1], arrays[2]);
  auto first = Multiplier::create(kernel, scoring, scoringTiles);
  auto second = Multiplier::create(kernel, summing, summingTiles);
  auto moveTo = [&](Index step) {
    scoringTile.origin[kColumns] =
        (summingTile.firstStep + step) * scoringTiles.columns;
  };
  auto load = [&](Index step) {
    Value exists = kernel.isBelow(step, summingTile.steps);
    moveTo(step);
    keys.deposit(keys.fetch(0, step % 2, exists), step % 2, exists);
    values.deposit(values.fetch(step, step % 2, exists), step % 2, exists);
    kernel.commitCopies();
  };
  queries.deposit(queries.fetch(0, 0, {}), 0, {});
  load(0);

  SmallVector<Values> states(first->rows.size(),
                             Softmax(kernel, chain, attention).getStart());
  Values sums = second->getZeros();
  auto gather = [&] {
    Values all = sums;
    for (const Values &state : states)
      all.append(state);
    return all;
  };
  auto scatter = [&](ArrayRef<Value> all) {
    const Value *next = all.begin();
    for (Value &sum : sums)
      sum = *next++;
    for (Values &state : states)
      for (Value &part : state)
        part = *next++;
  };
  scatter(kernel.carry(
      0, summingTile.steps, 1, gather(), [&](Index step, const Values &all) {
        scatter(all);
        kernel.awaitCopies(0);
        if (scoringTiles.usesWarpgroups)
          kernel.fenceAsyncProxy();
        kernel.barrier();
        load(step + 1);
        moveTo(step);
        Values scores = first->getZeros();
        first->multiply(queries.getStage(0), keys.getStage(step % 2), scores);
        addValues(kernel, *second,
                  takeScores(kernel, *first, scores, states, sums),
                  values.getStage(step % 2), sums);
        return gather();
      }));
  kernel.finishCopies();
  deliver(kernel, *second, states, sums);
}

void AttentionEmitter::deliver(Kernel &kernel, Multiplier &second,
                               MutableArrayRef<Values> states,
                               const Values &sums) {
  Softmax softmax(kernel, chain, attention);
  const BlockTile &tile = summingTile;
  Index firstRow = tile.origin[kBatch] * tile.extents[kRows];
  for (auto [ownRow, state] : llvm::zip(second.rows, states)) {
    softmax.joinLanes(second.lanesAcross, state);
    if (splits == 1)
      continue;
    Index row = tile.origin[kRows] + ownRow;
    Value isLeader = kernel.isBelow(kernel.getThread() % second.lanesAcross, 1);
    kernel.when(kernel.both(isLeader, kernel.isBelow(row, tile.extents[kRows])),
                [&] {
                  for (auto [part, array] : llvm::zip(state, scratch))
                    kernel.store({part}, kernel.flatten(array),
                                 split * rows + firstRow + row);
                });
  }
  deliverFromRegisters(
      kernel, chain, second, summingTiles, tile, sums,
      [&](Index row, Index column) {
        return SmallVector<Index, 4>{0, firstRow + row, column, 0};
      },
      [&](Evaluator &evaluator, const Strip &strip, size_t line,
          const Lanes &lanes) {
        Index row = strip.point[kRows];
        if (splits == 1)
          return evaluator.finish(summing.combiner,
                                  softmax.finish(row, states[line], lanes));
        kernel.store(lanes, kernel.flatten(scratch.back(), strip.width),
                     (split * rows + row) * tile.extents[kColumns] +
                         strip.point[kColumns]);
      });
}

void AttentionEmitter::emitMerge() {
  constexpr int64_t kThreads = 128;
  int64_t columns = summing.estimate(kColumns), outputs = rows * columns;
  Kernel kernel(program, getPosition(chain), getLocation(chain),
                nameKernel("merge", {outputs, splits}), kThreads);
  kernel.describe("reduction", "one output a thread, over the splits of keys");
  Softmax softmax(kernel, chain, attention);
  Index index = kernel.getBlock() * kThreads + kernel.getThread();
  GuardedStrip work = {{{0, index / columns, index % columns, 0}, kColumns},
                       kernel.isInside(index, outputs, kThreads)};
  computeStrips(kernel, chain, work, [&](size_t, Evaluator &evaluator) {
    auto load = [&](Index ofSplit) {
      Values parts;
      for (Value array : llvm::drop_end(scratch))
        parts.append(kernel.load(kernel.flatten(array),
                                 ofSplit * rows + index / columns));
      parts.append(kernel.load(kernel.flatten(scratch.back()),
                               ofSplit * outputs + index));
      return parts;
    };
    Values all =
        kernel.carry(1, splits, 1, load(0), [&](Index next, Values own) {
          Values other = load(next);
          Lanes sums = {own.pop_back_val()}, otherSums = {other.pop_back_val()};
          softmax.merge(own, sums, other, otherSums);
          own.append(sums);
          return own;
        });
    Lanes sums = {all.pop_back_val()};
    evaluator.finish(summing.combiner,
                     softmax.finish(index / columns, all, sums));
  });
  kernel.launch(Index(outputs).ceilDiv(kThreads));
}

void AttentionEmitter::emit() {
  if (splits > 1) {
    for (Type type : Softmax::getStateTypes(attention))
      scratch.push_back(program.createScratch(
          getPosition(chain), "partial softmax", type, splits * rows));
    scratch.push_back(program.createScratch(
        getPosition(chain), "partial sums", summing.combiner.type,
        splits * rows * summing.estimate(kColumns)));
  }
  Kernel kernel(program, getPosition(chain), getLocation(chain),
                nameKernel("attention", scoring.stage),
                scoringTiles.getThreads());
  kernel.describe(scoring.isHalf() ? "tensor-core attention" : "attention",
                  llvm::formatv("{0} rows by {1} keys; split {2}",
                                scoringTiles.rows, scoringTiles.columns,
                                splits));
  kernel.explain("scores", Memory::Registers,
                 "each tile of them goes straight into the second product");
  kernel.explain(scoring.factors[0].source->buffer, Memory::Shared,
                 "a block's queries meet every key");
  for (const Contraction *product : {&scoring, &summing})
    kernel.explain(
        product->factors[1].source->buffer, Memory::Shared,
        llvm::formatv("a block uses each element {0} times; 2 stages",
                      scoringTiles.rows));
  kernel.setBlocksPerMultiprocessor(2);
  Index blocks = locateBlock(kernel);
  kernel.withShared(getArrays(), /*pinned=*/true, [&](ValueRange arrays) {
    runKeys(kernel, arrays);
    return Values();
  });
  kernel.launch(blocks);
  if (splits > 1)
    emitMerge();
}

/// The linalg ops that follow each other from `op`, in one direction.
static SmallVector<linalg::LinalgOp> findNeighbours(Operation *op, bool isAfter,
                                                    size_t most) {
  SmallVector<linalg::LinalgOp> found;
  while (found.size() < most &&
         (op = isAfter ? op->getNextNode() : op->getPrevNode())) {
    if (auto structured = dyn_cast<linalg::LinalgOp>(op))
      found.push_back(structured);
    else if (!leavesMemoryAlone(op))
      break;
  }
  return found;
}

/// The last product, with all rows on one axis, and the maps around it.
static Chain findChain(const Attention &attention) {
  constexpr size_t kMostAfter = 8;
  Stage stage = attention.products.back().stage;
  stage.axes[kRows] = attention.members.back().axes[0];
  stage.axes[kBatch].clear();
  SmallVector<linalg::LinalgOp> before = findNeighbours(stage.op, false, 1);
  SmallVector<linalg::LinalgOp> after =
      findNeighbours(stage.op, true, kMostAfter);
  if (!before.empty() && llvm::is_contained(attention.getOps(), before[0]))
    before.clear();
  Chain chain(stage, Chain::Fusion::Outer, before, after);
  for (const Stage &member : chain.getStages())
    for (const Access &output : member.getOutputs())
      for (Value input : attention.external)
        if (mayAlias(output.buffer, input))
          return Chain(stage, Chain::Fusion::None, {}, {});
  return chain;
}

void tile::tileAttentions(Program &program, Block &block,
                          const DenseMap<Operation *, int64_t> &headroom) {
  DenseSet<Operation *> done;
  for (Operation *op :
       llvm::to_vector_of<Operation *>(llvm::make_pointer_range(block))) {
    std::optional<Attention> attention =
        done.contains(op) ? std::nullopt : Attention::of(op);
    if (!attention)
      continue;
    unsigned slots = 0;
    for (Stage &stage : attention->members)
      for (Access &access : stage.accesses)
        access.slot = slots++;
    for (Attention::Product &product : attention->products)
      for (Access &access : product.stage.accesses)
        access.slot = slots++;

    Chain chain = findChain(*attention);
    AttentionEmitter emitter(program, *attention, chain);
    auto scores = attention->internal.front().getDefiningOp<IntervalOp>();
    if (!emitter.chooseTiles(headroom.lookup(chain.getAnchor().op) +
                             scores.getRequest().size.valueOr(0) / 2))
      continue;
    emitter.emit();
    SetVector<Operation *> ops(llvm::from_range, attention->getOps());
    for (const Stage &stage : chain.getStages())
      ops.insert(stage.op);
    for (Operation *each : ops) {
      done.insert(each);
      each->erase();
    }
  }
}
