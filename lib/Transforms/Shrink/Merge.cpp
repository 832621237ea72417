//===- Merge.cpp - Producers into their readers ---------------------------===//
//
// A temporary that one elementwise op writes need not exist if each reader can
// apply that op to the element that it wants. The reader's loops are split
// until they line up with the producer's, whatever reshapes and slices lie
// between. Folding and fusing differ only in the producers that they take.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Memory/Alignment.h"
#include "Analysis/Memory/StandIn.h"
#include "Dialect/ForeignOps.h"
#include "Transforms/Shrink/Techniques.h"
#include "Transforms/Utils/NestBuilder.h"
#include "Transforms/Utils/ViewBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::shrink;

/// A merged op stays within what a kernel's parameters and registers can hold.
static constexpr size_t kMaxMergedInputs = 12, kMaxMergedOps = 96;

/// Splits a loop that would carry `input` across two dimensions of `shape`.
static LogicalResult splitCrossingLoop(Nest &reader, const NestOperand &input,
                                       ArrayRef<int64_t> shape) {
  std::optional<Subscript> address = reader.getAddress(input);
  if (!address)
    return failure();
  for (int64_t stride : computeStrides(withStandIns(shape))) {
    for (unsigned loop : address->getLoops()) {
      int64_t factor = address->factors[loop], inner = stride / factor;
      if (stride % factor == 0 && inner > 1 && inner < reader.ranges[loop] &&
          reader.ranges[loop] % inner == 0) {
        reader.splitLoop(loop, inner);
        return success();
      }
    }
  }
  return failure();
}

/// For each of the producer's loops, its value when it wrote the element that
/// the reader's input number `index` names.
static std::optional<SmallVector<Subscript>>
findWritingIteration(const Nest &producer, Nest &reader, unsigned index) {
  const NestOperand &output = producer.outputs.front();
  SmallVector<std::optional<unsigned>> loops;
  std::optional<SmallVector<Subscript, 0>> values;
  if (std::optional<Subscript> address = producer.getAddress(output)) {
    SmallVector<int64_t> shape;
    for (unsigned loop : address->getLoops()) {
      loops.push_back(loop);
      shape.push_back(producer.ranges[loop]);
    }
    while (!(values = reader.locate(reader.inputs[index], shape)) &&
           succeeded(splitCrossingLoop(reader, reader.inputs[index], shape))) {
    }
  }
  if (!values) {
    if (reader.inputs[index].value != output.value ||
        output.getType().hasStaticShape())
      return std::nullopt;
    loops.clear();
    for (const Subscript &subscript : output.subscripts)
      loops.push_back(subscript.getPlainLoop());
    values = reader.inputs[index].subscripts;
  }
  SmallVector<Subscript> iteration(producer.ranges.size(),
                                   Subscript(reader.ranges.size()));
  for (auto [loop, value] : llvm::zip(loops, *values))
    if (loop)
      iteration[*loop] = value;
  return iteration;
}

/// Whether each dimension that is dynamic in one of the producer's inputs, or
/// in its loops, is still walked whole.
static bool keepsDynamicDimsWhole(const Nest &producer,
                                  ArrayRef<Subscript> iteration,
                                  const Nest &reader) {
  auto isWhole = [&](unsigned loop) {
    std::optional<unsigned> plain = iteration[loop].getPlainLoop();
    return plain && reader.ranges[*plain] == producer.ranges[loop];
  };
  for (const NestOperand &operand : producer.getOperands())
    for (auto [dim, subscript] : llvm::enumerate(operand.subscripts))
      if (operand.getType().isDynamicDim(dim) &&
          !llvm::all_of(subscript.getLoops(), isWhole))
        return false;
  return true;
}

/// `reader`, with the producer's work in place of reading its output.
static std::optional<Nest> merge(Nest producer, Nest reader) {
  Value root = getRoot(producer.outputs.front().value);
  SmallVector<unsigned> reads;
  for (auto [index, input] : llvm::enumerate(reader.inputs))
    if (getRoot(input.value) == root)
      reads.push_back(index);
  auto getAccess = [&](unsigned index) {
    return std::tie(reader.inputs[index].value,
                    reader.inputs[index].subscripts);
  };
  if (!llvm::all_equal(llvm::map_range(reads, getAccess)))
    return std::nullopt;
  auto iteration = findWritingIteration(producer, reader, reads.front());
  if (!iteration || !keepsDynamicDimsWhole(producer, *iteration, reader))
    return std::nullopt;

  std::optional<NestOperand> source = producer.getForwardedInput();
  if (source)
    producer.inputs = {*source};
  producer.reindex(*iteration, reader.ranges, reader.isReduction);
  for (unsigned index : llvm::reverse(reads)) {
    NestOperand &input = reader.inputs[index];
    if (source) {
      input.value = source->value;
      input.subscripts = producer.inputs.front().subscripts;
    } else {
      reader.fed.push_back(input.argument);
      reader.inputs.erase(&input);
    }
  }
  if (!source) {
    reader.inlined = producer.payload;
    reader.inputs.insert(reader.inputs.begin() + reads.front(),
                         producer.inputs.begin(), producer.inputs.end());
  }
  return canBuild(reader) ? std::optional(std::move(reader)) : std::nullopt;
}

static size_t countBodyOps(const Nest &nest) {
  return nest.payload.body ? nest.payload.body->getOperations().size() : 0;
}

/// A merge may hold a few small vectors for longer, to be rid of a large value.
static int64_t getTolerance(const Buffer &value) { return value.bytes / 16; }

/// Whether a back end may look for this very op.
static bool mustStay(Operation *op, const Tradeoff &tradeoff) {
  return hasForeignAttributes(op) ||
         (tradeoff.backEnd == BackEnd::User &&
          !isa<linalg::GenericOp, linalg::MapOp, linalg::ReduceOp,
               linalg::FillOp, linalg::CopyOp, linalg::TransposeOp,
               linalg::BroadcastOp, memref::CopyOp>(op));
}

static bool staysInPool(BlockSteps &blockSteps, const Nest &nest) {
  return llvm::all_of(nest.inputs, [&](const NestOperand &input) {
    return !input.getType() || blockSteps.getBuffers().areInOnePool(
                                   input.value, nest.outputs.front().value);
  });
}

static bool mergeIntoReaders(BlockSteps &blockSteps, int position,
                             const Buffer &value, const Tradeoff &tradeoff) {
  const Nest &producer = *blockSteps[position].nest;
  SmallVector<std::pair<int, Nest>, 0> readers;
  SmallVector<BlockSteps::Edit> edits = {{position, {}}};
  for (int use : llvm::drop_begin(value.uses)) {
    const Step &step = blockSteps[use];
    // A program without linalg ops must not gain any.
    if (!step.nest || step.effects.find(&value)->isIndirect ||
        (!producer.payload.body && !step.nest->payload.body))
      return false;
    if (step.nest->getForwardedInput() && !staysInPool(blockSteps, *step.nest))
      return false;
    std::optional<Nest> merged = merge(producer, *step.nest);
    if (!merged || (mustStay(step.op, tradeoff) && !keepsOp(*merged)) ||
        (merged->inlined.body &&
         (merged->inputs.size() > kMaxMergedInputs ||
          countBodyOps(producer) + countBodyOps(*merged) > kMaxMergedOps)))
      return false;
    edits.push_back({use, blockSteps.getBuffers().describe(*merged)});
    readers.emplace_back(use, std::move(*merged));
  }
  if (blockSteps.getCost(std::move(edits)) > getTolerance(value))
    return false;
  for (auto &[use, merged] : readers) {
    OpBuilder builder(blockSteps[use].op);
    blockSteps.replace(use, buildNest(builder, std::move(merged)));
  }
  blockSteps.replace(position, nullptr);
  return true;
}

/// Has readers of any kind, loops too, read the source of a plain copy.
static bool bypassCopy(BlockSteps &blockSteps, int position, Buffer &copy) {
  const Nest &nest = *blockSteps[position].nest;
  std::optional<NestOperand> source = nest.getForwardedInput();
  const NestOperand &target = nest.outputs.front();
  if (!source || !source->getType() || target.value != copy.root ||
      source->subscripts != target.subscripts ||
      source->getType().getShape() != target.getType().getShape() ||
      source->getType().getMemorySpace() != target.getType().getMemorySpace())
    return false;
  SmallVector<int> readers(std::next(copy.uses.begin()), copy.uses.end());
  SmallVector<BlockSteps::Edit> edits = {{position, {}}};
  for (int reader : readers) {
    BufferEffects effects = blockSteps[reader].effects;
    effects[&blockSteps.getBuffers().get(source->value)].reads = true;
    llvm::erase_if(effects,
                   [&](BufferEffect use) { return use.buffer == &copy; });
    edits.push_back({reader, effects});
  }
  if (blockSteps.getCost(std::move(edits)) > 0 ||
      failed(redirectAccesses(blockSteps.getUsers(copy, position + 1),
                              copy.root, source->value)))
    return false;
  for (int reader : readers)
    blockSteps.refresh(reader);
  blockSteps.replace(position, nullptr);
  return true;
}

/// Whether a nest only widens its input, as a contraction may do as it reads.
static bool onlyWidens(const Nest &nest) {
  return countBodyOps(nest) == 2 &&
         isa<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(
             nest.payload.body->front());
}

static bool mayVanish(BlockSteps &blockSteps, int position,
                      const Tradeoff &tradeoff) {
  const Nest &nest = *blockSteps[position].nest;
  return staysInPool(blockSteps, nest) && !mustStay(nest.op, tradeoff);
}

bool shrink::foldMovements(BlockSteps &blockSteps, const Tradeoff &tradeoff) {
  bool changed = false;
  bool hasLinalg = !blockSteps.getBlock().getOps<linalg::LinalgOp>().empty();
  for (int position = 0; position < blockSteps.size(); ++position) {
    changed |= hasLinalg && replaceByFill(blockSteps, position);
    Buffer *value = blockSteps.getProducedValue(position);
    if (!value)
      continue;
    const Nest &nest = *blockSteps[position].nest;
    if (mayVanish(blockSteps, position, tradeoff) &&
        (nest.getForwardedInput() || onlyWidens(nest)))
      changed |= bypassCopy(blockSteps, position, *value) ||
                 mergeIntoReaders(blockSteps, position, *value, tradeoff);
  }
  return changed;
}

/// Whether the readers of `value` have no more iterations than its producer.
static bool isReadAtMostOnce(BlockSteps &blockSteps, const Buffer &value) {
  const Nest &producer = *blockSteps[value.getFirst()].nest;
  double iterations = 0;
  for (int use : llvm::drop_begin(value.uses)) {
    const std::optional<Nest> &reader = blockSteps[use].nest;
    if (!reader || llvm::count(reader->ranges, ShapedType::kDynamic) !=
                       llvm::count(producer.ranges, ShapedType::kDynamic))
      return false;
    iterations += reader->countIterations();
  }
  return iterations <= producer.countIterations();
}

/// Whether a value is so much larger than what it is made from, and so cheap,
/// that each reader had better make it: a mask, widened keys, or weights that
/// are stored narrow.
static bool isCheaperThanItsBytes(BlockSteps &blockSteps, int position,
                                  const Buffer &value) {
  constexpr int64_t kLarge = 1 << 20, kFewOps = 4, kSomeOps = 16;
  const Nest &nest = *blockSteps[position].nest;
  double read = 0;
  bool isOfWeights = !nest.inputs.empty();
  for (const NestOperand &input : nest.inputs) {
    if (!input.getType())
      continue;
    read += nest.countElements(input) * getElementSize(input.getType());
    isOfWeights &=
        blockSteps.getBuffers().get(input.value).kind == Buffer::Kind::Constant;
  }
  auto isDear = [](Operation &op) {
    return isa<math::MathDialect>(op.getDialect()) ||
           isa<arith::DivFOp, arith::DivSIOp, arith::RemSIOp>(op);
  };
  if (!nest.payload.body || (value.bytes < kLarge && !isOfWeights) ||
      llvm::any_of(*nest.payload.body, isDear))
    return false;
  int64_t ops = countBodyOps(nest) - 1;
  return ops <= kFewOps ? value.bytes >= 1.5 * read
                        : ops <= kSomeOps && value.bytes >= 16 * read;
}

bool shrink::fuseElementwise(BlockSteps &blockSteps, const Tradeoff &tradeoff) {
  bool changed = false;
  for (int position = 0; position < blockSteps.size(); ++position)
    if (Buffer *value = blockSteps.getProducedValue(position))
      changed |= mayVanish(blockSteps, position, tradeoff) &&
                 (isReadAtMostOnce(blockSteps, *value) ||
                  isCheaperThanItsBytes(blockSteps, position, *value)) &&
                 mergeIntoReaders(blockSteps, position, *value, tradeoff);
  return changed;
}
