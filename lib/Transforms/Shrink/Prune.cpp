//===- Prune.cpp - Computing only what is used ----------------------------===//
//
// A language model's last position may be all that its caller wants. Steps are
// taken last to first, so such a slice moves up through all its producers.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Memory/Views.h"
#include "Dialect/ForeignOps.h"
#include "Transforms/Shrink/Techniques.h"
#include "Transforms/Utils/NestBuilder.h"
#include "Transforms/Utils/UnusedOutputs.h"
#include "Transforms/Utils/ViewBuilder.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace memplan;

LogicalResult
shrink::reshapeBuffer(BlockSteps &blockSteps, const Buffer &buffer,
                      ArrayRef<int64_t> shape,
                      function_ref<void(Nest &)> restrict,
                      function_ref<void(SmallVectorImpl<Subscript> &)> move) {
  IntervalOp old = buffer.getPlainInterval();
  OpBuilder beside(old);
  Value fresh = cloneWithShape(beside, old, shape);
  SmallVector<std::pair<int, Nest>, 0> rebuilt;
  auto rebuild = [&](int use) {
    const Step &step = blockSteps[use];
    if (!step.nest || step.effects.find(&buffer)->isIndirect ||
        hasForeignAttributes(step.op))
      return false;
    Nest &nest = rebuilt.emplace_back(use, *step.nest).second;
    restrict(nest);
    for (NestOperand &operand : nest.getOperands()) {
      if (!operand.getType() ||
          &blockSteps.getBuffers().get(operand.value) != &buffer)
        continue;
      auto subscripts = nest.locate(operand, old.getType().getShape());
      if (!subscripts)
        return false;
      move(*subscripts);
      operand.value = fresh;
      operand.subscripts = std::move(*subscripts);
    }
    return canBuild(nest);
  };
  if (!llvm::all_of(buffer.uses, rebuild)) {
    fresh.getDefiningOp()->erase();
    return failure();
  }
  SmallVector<Operation *> ops;
  for (auto &[use, nest] : rebuilt) {
    OpBuilder builder(blockSteps[use].op);
    ops.push_back(buildNest(builder, std::move(nest)));
  }
  for (auto [entry, op] : llvm::zip(rebuilt, ops))
    blockSteps.replace(entry.first, op);
  return success();
}

/// The first row of each dimension that steps other than its writers read, and
/// how many rows there are from there to the last.
static bool findReadBox(BlockSteps &blockSteps, const Buffer &buffer,
                        SmallVectorImpl<int64_t> &firsts,
                        SmallVectorImpl<int64_t> &counts) {
  ArrayRef<int64_t> shape = buffer.getPlainInterval().getType().getShape();
  firsts.assign(shape.begin(), shape.end());
  counts.assign(shape.size(), 0);
  for (int use : buffer.uses) {
    const Step &step = blockSteps[use];
    if (!step.nest || !step.nest->isStatic())
      return false;
    for (const NestOperand &input : step.nest->inputs) {
      if (!input.getType() ||
          &blockSteps.getBuffers().get(input.value) != &buffer)
        continue;
      auto subscripts = step.nest->locate(input, shape);
      if (!subscripts || buffer.writes.contains(use))
        return false;
      for (auto [first, end, subscript] :
           llvm::zip(firsts, counts, *subscripts)) {
        first = std::min(first, subscript.constant);
        end = std::max(end, subscript.getMax(step.nest->ranges) + 1);
      }
    }
  }
  for (auto [first, count] : llvm::zip(firsts, counts))
    count -= first;
  return llvm::all_of(counts, [](int64_t count) { return count > 0; });
}

/// The loop that walks all of one dimension of a step's only output, if each of
/// its trips can be left out.
static std::optional<unsigned>
findWritingLoop(const Nest &nest, ArrayRef<int64_t> shape, size_t dim) {
  auto subscripts = nest.locate(nest.outputs.front(), shape);
  std::optional<unsigned> loop =
      subscripts ? (*subscripts)[dim].getPlainLoop() : std::nullopt;
  if (nest.outputs.size() == 1 && nest.isPure() && loop &&
      nest.ranges[*loop] == shape[dim] && !nest.isReduction[*loop])
    return loop;
  return std::nullopt;
}

static bool narrow(BlockSteps &blockSteps, const Buffer &buffer,
                   BackEnd backEnd) {
  MemRefType type = buffer.getPlainInterval().getType();
  SmallVector<int64_t> firsts, counts;
  if (!type.hasStaticShape() ||
      !findReadBox(blockSteps, buffer, firsts, counts))
    return false;
  for (auto [dim, extent] : llvm::enumerate(type.getShape())) {
    // Rebuilding the ops is not worth a row or two.
    if (4 * counts[dim] > 3 * extent ||
        llvm::any_of(buffer.writes, [&](int use) {
          return !findWritingLoop(*blockSteps[use].nest, type.getShape(), dim);
        }))
      continue;
    SmallVector<int64_t> shape(type.getShape());
    shape[dim] = counts[dim];
    auto restrict = [&](Nest &nest) {
      if (&blockSteps.getBuffers().get(nest.outputs.front().value) == &buffer)
        nest.restrictLoop(*findWritingLoop(nest, type.getShape(), dim),
                          firsts[dim], counts[dim]);
    };
    // The user's named ops must get their operands as they are.
    if (backEnd == BackEnd::User && llvm::any_of(buffer.uses, [&](int use) {
          return !isa<linalg::GenericOp, linalg::FillOp, memref::CopyOp>(
                     blockSteps[use].op) &&
                 llvm::any_of(blockSteps[use].nest->getOperands(),
                              [&](const NestOperand &it) {
                                return it.value != buffer.root &&
                                       getRoot(it.value) == buffer.root;
                              });
        }))
      return false;
    return succeeded(
        shrink::reshapeBuffer(blockSteps, buffer, shape, restrict,
                              [&](SmallVectorImpl<Subscript> &subscripts) {
                                subscripts[dim].constant -= firsts[dim];
                              }));
  }
  return false;
}

/// A pooling takes its window's shape from a buffer that is never read.
static bool dropShapeOperands(BlockSteps &blockSteps, int position) {
  const Step &step = blockSteps[position];
  if (!step.nest || hasForeignAttributes(step.op))
    return false;
  Nest nest = *step.nest;
  llvm::erase_if(nest.inputs, [&](const NestOperand &input) {
    return !input.isRead && input.getType() &&
           blockSteps.getBuffers().get(input.value).isTemporary() &&
           blockSteps.getBuffers().get(input.value).writes.empty();
  });
  if (nest.inputs.size() == step.nest->inputs.size() || !canBuild(nest))
    return false;
  OpBuilder builder(step.op);
  blockSteps.replace(position, buildNest(builder, std::move(nest)));
  return true;
}

bool shrink::pruneOutputs(BlockSteps &blockSteps, const Tradeoff &) {
  return dropUnusedOutputs(blockSteps.getBlock());
}

bool shrink::pruneUnread(BlockSteps &blockSteps, const Tradeoff &tradeoff) {
  bool changed = false;
  for (int position = blockSteps.size() - 1; position >= 0; --position) {
    changed |= tradeoff.backEnd != BackEnd::User &&
               dropShapeOperands(blockSteps, position);
    for (bool again = blockSteps[position].nest.has_value(); again;
         changed |= again) {
      Buffer &buffer = blockSteps.getBuffers().get(
          blockSteps[position].nest->outputs.front().value);
      again = buffer.isTemporary() && *buffer.writes.rbegin() == position &&
              narrow(blockSteps, buffer, tradeoff.backEnd);
    }
  }
  return changed;
}
