//===- Evaluator.cpp - Runs a chain's stages at one point -----------------===//

#include "Backend/CUDA/Tile/Emit/Evaluator.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

Location tile::getLocation(const Chain &chain) {
  return chain.getAnchor().op.getLoc();
}

Operation *tile::getPosition(const Chain &chain) {
  return chain.getStages().back().op;
}

Index tile::getExtent(Kernel &kernel, const Stage &stage,
                      ArrayRef<unsigned> loops) {
  Index extent = stage.getStaticFactor(loops);
  for (unsigned loop : loops) {
    if (stage.extents[loop] != kDynamic)
      continue;
    AffineExpr subscript = kernel.getAffineDimExpr(loop);
    // Linalg's own search passes over a map that has a constant in it.
    const Access *access = llvm::find_if(stage.accesses, [&](const Access &it) {
      return it.map.getResultPosition(subscript).has_value();
    });
    extent = extent * kernel.getSize(access->buffer,
                                     *access->map.getResultPosition(subscript));
  }
  return extent;
}

SmallVector<Index> tile::getLoopIndices(Kernel &kernel, const Stage &stage,
                                        ArrayRef<Index> point) {
  SmallVector<Index> indices(stage.extents.size());
  for (auto [axis, index] : llvm::zip(stage.axes, point)) {
    auto radix = llvm::map_to_vector(
        axis, [&](unsigned loop) { return getExtent(kernel, stage, loop); });
    for (auto [loop, digit] : llvm::zip(axis, delinearize(index, radix)))
      indices[loop] = digit;
  }
  return indices;
}

Index tile::getOffset(Kernel &kernel, const Stage &stage, const Access &access,
                      ArrayRef<Index> point) {
  if (!access.isStatic) {
    auto loops = llvm::map_to_vector(getLoopIndices(kernel, stage, point),
                                     [&](Index it) { return kernel.get(it); });
    auto indices = llvm::map_to_vector(access.map.getResults(), [&](auto expr) {
      return kernel.wrap(
          affine::expandAffineExpr(kernel, kernel.getLoc(), expr, loops, {}));
    });
    return kernel.getOffset(access.buffer, indices);
  }

  Index offset = access.shift;
  for (auto [axis, index] : llvm::zip(stage.axes, point)) {
    if (!stage.varies(access, axis))
      continue;
    SmallVector<Run, 4> runs = stage.getRuns(access, axis);
    auto radix = llvm::map_to_vector(runs, [&](const Run &run) {
      return getExtent(kernel, stage, run.loops);
    });
    for (auto [run, digit] : llvm::zip(runs, delinearize(index, radix)))
      offset = offset + digit * run.stride;
  }
  return offset;
}

Value tile::combine(Kernel &kernel, const Combiner &combiner, Value lhs,
                    Value rhs) {
  // Overflow flags do not survive reordering, so the op's own are left behind.
  OperationState state(kernel.getLoc(), combiner.op->getName());
  state.addOperands({lhs, rhs});
  state.addTypes(lhs.getType());
  return kernel.OpBuilder::create(state)->getResult(0);
}

Value tile::accumulate(Kernel &kernel, const Combiner &combiner, Value partial,
                       ValueRange factors) {
  if (factors.size() == 1)
    return combine(kernel, combiner, partial, factors[0]);
  if (isa<IntegerType>(combiner.type))
    return combine(kernel, combiner, partial,
                   arith::MulIOp::create(kernel, factors[0], factors[1]));
  constexpr auto kFuse = arith::FastMathFlags::contract;
  Value product = arith::MulFOp::create(kernel, factors[0], factors[1], kFuse);
  return arith::AddFOp::create(kernel, partial, product, kFuse);
}

Value tile::convert(Kernel &kernel, Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (value.getType().getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(kernel, type, value);
  return arith::TruncFOp::create(kernel, type, value);
}

SmallVector<Index, 4> Evaluator::getPoint(int64_t lane) const {
  SmallVector<Index, 4> point = strip.point;
  point[strip.axis] = point[strip.axis] + lane;
  return point;
}

void Evaluator::bind(const Access &access, Lanes lanes) {
  slots[access.slot] = std::move(lanes);
}

Lanes Evaluator::read(const Stage &stage, const Access &access) {
  if (auto known = slots.find(access.slot); known != slots.end())
    return known->second;
  if (row && !stage.varies(access, stage.axes.back()))
    return Lanes(strip.width, row->read(stage, access).front());

  auto loadAt = [&](int64_t lane, int64_t width) {
    return kernel.load(kernel.flatten(access.buffer, width),
                       getOffset(kernel, stage, access, getPoint(lane)), width);
  };
  Lanes lanes;
  switch (stage.getStepping(access, strip.axis, strip.width)) {
  case Stepping::None:
    lanes.assign(strip.width, loadAt(0, 1).front());
    break;
  case Stepping::AlignedVector:
    lanes = loadAt(0, strip.width);
    break;
  case Stepping::Other:
    for (int64_t lane = 0; lane < strip.width; ++lane)
      lanes.append(loadAt(lane, 1));
  }
  bind(access, lanes);
  return lanes;
}

SmallVector<Lanes> Evaluator::evaluate(const Stage &stage, ValueRange values) {
  SmallVector<Operation *> slice = stage.getSlice(values);
  DenseSet<Value> used(values.begin(), values.end());
  SmallVector<linalg::IndexOp> indexOps;
  for (Operation *op : slice)
    op->walk([&](Operation *nested) {
      used.insert(nested->operand_begin(), nested->operand_end());
      if (auto index = dyn_cast<linalg::IndexOp>(nested))
        indexOps.push_back(index);
    });

  SmallVector<Lanes> results(values.size());
  for (int64_t lane = 0; lane < strip.width; ++lane) {
    IRMapping mapping;
    for (BlockArgument argument : stage.op.getBlock()->getArguments()) {
      const Access *access = stage.findAccess(argument);
      if (used.contains(argument))
        mapping.map(argument,
                    access ? read(stage, *access)[lane]
                           : stage.op->getOperand(argument.getArgNumber()));
    }
    Values loops;
    if (!indexOps.empty())
      for (Index index : getLoopIndices(kernel, stage, getPoint(lane)))
        loops.push_back(kernel.get(index));
    for (Operation *op : slice)
      kernel.clone(*op, mapping);
    for (linalg::IndexOp index : indexOps) {
      Value copy = mapping.lookup(index.getResult());
      mapping.map(index.getResult(), loops[index.getDim()]);
      copy.replaceAllUsesWith(loops[index.getDim()]);
      copy.getDefiningOp()->erase();
    }
    for (auto [result, value] : llvm::zip(results, values))
      result.push_back(mapping.lookupOrDefault(value));
  }
  return results;
}

void Evaluator::run(ArrayRef<Stage> stages) {
  for (const Stage &stage : stages) {
    SmallVector<Lanes> results =
        evaluate(stage, stage.op.getBlock()->getTerminator()->getOperands());
    for (auto [output, lanes] : llvm::zip(stage.getOutputs(), results))
      bind(output, lanes);
  }
}

void Evaluator::accumulate(const Stage &stage, ArrayRef<Combiner> combiners,
                           Values &partials) {
  size_t each = partials.size() / combiners.size();
  for (auto [index, combiner] : llvm::enumerate(combiners)) {
    SmallVector<Lanes> factors = evaluate(stage, combiner.factors);
    for (int64_t lane = 0; lane < strip.width; ++lane) {
      Value &partial = partials[index * each + lane % each];
      Values widened;
      for (const Lanes &factor : factors)
        widened.push_back(convert(kernel, factor[lane], combiner.type));
      partial = tile::accumulate(kernel, combiner, partial, widened);
    }
  }
}

void Evaluator::reduce(const Stage &stage, ArrayRef<Combiner> combiners,
                       ValueRange totals) {
  for (auto [output, combiner] : llvm::zip(stage.getOutputs(), combiners)) {
    Lanes lanes = read(stage, output);
    for (auto [lane, total] : llvm::zip(lanes, totals)) {
      Value initial = convert(kernel, lane, combiner.type);
      lane = convert(kernel, combine(kernel, combiner, initial, total),
                     lane.getType());
    }
    totals = totals.drop_front(lanes.size());
    bind(output, lanes);
  }
}

void Evaluator::finish(ArrayRef<Combiner> combiners, ValueRange totals) {
  run(chain.getPrologue());
  reduce(chain.getAnchor(), combiners, totals);
  run(chain.getEpilogue());
}

void Evaluator::write(const Stage &stage, const Access &access) {
  const Lanes &lanes = slots.find(access.slot)->second;
  bool isVector = stage.getStepping(access, strip.axis, strip.width) ==
                  Stepping::AlignedVector;
  int64_t width = isVector ? strip.width : 1;
  for (int64_t lane = 0; lane < strip.width; lane += width)
    kernel.store(Lanes(ArrayRef(lanes).slice(lane, width)),
                 kernel.flatten(access.buffer, width),
                 getOffset(kernel, stage, access, getPoint(lane)));
}

void Evaluator::store() {
  for (const Stage &stage : chain.getStages())
    for (const Access &output : stage.getOutputs())
      if (output.isStored && slots.contains(output.slot))
        write(stage, output);
}

void tile::computeStrips(Kernel &kernel, const Chain &chain,
                         ArrayRef<GuardedStrip> strips,
                         function_ref<void(size_t, Evaluator &)> compute) {
  SmallVector<Evaluator, 0> unstored;
  for (auto [index, guarded] : llvm::enumerate(strips)) {
    if (!guarded.condition) {
      compute(index, unstored.emplace_back(kernel, chain, guarded.strip));
      continue;
    }
    kernel.when(guarded.condition, [&] {
      Evaluator evaluator(kernel, chain, guarded.strip);
      compute(index, evaluator);
      evaluator.store();
    });
  }
  for (Evaluator &evaluator : unstored)
    evaluator.store();
}
