//===- NestBuilder.cpp - From a nest back to an op ------------------------===//
//
// Linalg takes a loop's range from an operand's dimension, and back ends like
// permutations best. So each operand is first sliced to just what the nest
// reaches, and a subscript such as `4 * i + j` becomes two dimensions.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Utils/NestBuilder.h"

#include "Transforms/Utils/ViewBuilder.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace memplan;

namespace {
/// The view that suits an operand's subscripts, and its subscripts in the view.
struct Fitting {
  Fitting(const Nest &nest, const NestOperand &operand);
  Value apply(OpBuilder &builder, Location loc, Value source) const;

  SmallVector<int64_t> offsets, sizes, strides, shape;
  SmallVector<ReassociationIndices> groups;
  SmallVector<Subscript, 0> subscripts;
  bool slices = false;

  bool expands() const { return shape.size() > sizes.size(); }
};
} // namespace

static bool givesRange(const Nest &nest, unsigned loop) {
  return llvm::any_of(nest.getOperands(), [&](const NestOperand &operand) {
    return llvm::any_of(operand.subscripts, [&](const Subscript &subscript) {
      return subscript.getLoops() == SmallVector<unsigned>{loop};
    });
  });
}

/// A pooling window may be evenly spaced too, but is better known as a window.
static bool isWindow(const Nest &nest, const Subscript &subscript) {
  SmallVector<unsigned> loops = subscript.getLoops();
  return !subscript.isEvenlySpaced(nest.ranges) ||
         (!llvm::all_equal(llvm::map_range(
              loops, [&](unsigned loop) { return nest.isReduction[loop]; })) &&
          llvm::all_of(loops,
                       [&](unsigned loop) { return givesRange(nest, loop); }));
}

Fitting::Fitting(const Nest &nest, const NestOperand &operand) {
  for (auto [dim, whole] : llvm::enumerate(operand.subscripts)) {
    int64_t extent = operand.getType().getDimSize(dim);
    Subscript subscript = whole;
    SmallVector<unsigned> loops = subscript.getLoops();
    bool isDynamic = ShapedType::isDynamic(extent) ||
                     (!loops.empty() && nest.ranges[loops.front()] < 0);
    bool staysWhole = isDynamic || loops.empty() || isWindow(nest, subscript);
    offsets.push_back(std::exchange(subscript.constant, 0));
    strides.push_back(staysWhole ? 1 : subscript.factors[loops.back()]);
    sizes.push_back(isDynamic
                        ? extent
                        : subscript.getMax(nest.ranges) / strides.back() + 1);
    slices |= offsets.back() != 0 || sizes.back() != extent;

    groups.emplace_back();
    auto addDim = [&](int64_t size, Subscript index) {
      groups.back().push_back(shape.size());
      shape.push_back(size);
      subscripts.push_back(std::move(index));
    };
    if (staysWhole)
      addDim(sizes.back(), subscript);
    else
      for (unsigned loop : loops)
        addDim(nest.ranges[loop], Subscript::ofLoop(loop, nest.ranges.size()));
  }
}

Value Fitting::apply(OpBuilder &builder, Location loc, Value source) const {
  if (!slices && !expands())
    return source;
  auto mix = [&](ArrayRef<int64_t> numbers) {
    return getAsIndexOpFoldResult(builder.getContext(), numbers);
  };
  SmallVector<OpFoldResult> sliced = mix(sizes), expanded = mix(shape);
  for (auto [dim, size] : llvm::enumerate(sizes))
    if (ShapedType::isDynamic(size))
      sliced[dim] = expanded[groups[dim].front()] =
          createSize(builder, source, dim);
  if (slices)
    source = memref::SubViewOp::create(builder, loc, source, mix(offsets),
                                       sliced, mix(strides));
  if (expands())
    source = memref::ExpandShapeOp::create(builder, loc, shape, source, groups,
                                           expanded);
  return source;
}

/// Which loops are a whole subscript of `subscripts`.
static void markPlainLoops(ArrayRef<Subscript> subscripts,
                           SmallVectorImpl<bool> &isPlain) {
  for (const Subscript &subscript : subscripts)
    if (std::optional<unsigned> loop = subscript.getPlainLoop())
      isPlain[*loop] = true;
}

/// Linalg cannot tell a window's range unless an operand has its shape. Where
/// none has, a slice of the windowed operand stands in, and is never read.
static LogicalResult giveEveryRange(Nest &nest) {
  SmallVector<bool> hasRange = llvm::map_to_vector(
      nest.ranges, [](int64_t range) { return range == 1; });
  for (const NestOperand &operand : nest.getOperands()) {
    Fitting fitting(nest, operand);
    if (llvm::any_of(llvm::zip(fitting.sizes, fitting.offsets), [](auto it) {
          return ShapedType::isDynamic(std::get<0>(it)) && std::get<1>(it) != 0;
        }))
      return failure();
    markPlainLoops(fitting.subscripts, hasRange);
  }
  for (unsigned loop = 0; loop < hasRange.size(); ++loop) {
    if (hasRange[loop])
      continue;
    auto *windowed = llvm::find_if(nest.inputs, [&](const NestOperand &input) {
      return input.variesWith(loop);
    });
    if (windowed == nest.inputs.end() || nest.ranges[loop] < 0)
      return failure();
    NestOperand shape{windowed->value, windowed->subscripts, {}, false};
    for (Subscript &subscript : shape.subscripts)
      for (auto [other, factor] : llvm::enumerate(subscript.factors))
        factor = other == loop ? factor : 0;
    nest.inputs.push_back(std::move(shape));
  }
  return success();
}

bool memplan::canBuild(Nest nest) { return succeeded(giveEveryRange(nest)); }

static bool hasNoDivision(AffineMap map) {
  bool divides = false;
  map.walkExprs([&](AffineExpr expr) {
    divides |= expr.getKind() == AffineExprKind::FloorDiv ||
               expr.getKind() == AffineExprKind::Mod;
  });
  return !divides;
}

/// Whether the original op does what `nest` does, given its operands.
static bool fitsOriginalOp(const Nest &nest) {
  Nest original = *Nest::of(nest.op);
  if (nest.inlined.body || original.ranges.size() != nest.ranges.size())
    return false;
  // A loop of one trip may have had more, but not the reverse.
  SmallVector<Subscript> loops;
  for (unsigned loop = 0; loop < nest.ranges.size(); ++loop)
    loops.push_back(Subscript::ofLoop(loop, nest.ranges.size()));
  original.reindex(loops, nest.ranges, nest.isReduction);
  auto structured = dyn_cast<linalg::LinalgOp>(nest.op);
  // A division that is linear over the old ranges may not be over new ones.
  if (structured &&
      !llvm::all_of(structured.getIndexingMapsArray(), hasNoDivision))
    return false;
  if (structured && structured.hasIndexSemantics() &&
      original.payload.indices != nest.payload.indices)
    return false;
  return llvm::equal(original.getOperands(), nest.getOperands(),
                     [](const NestOperand &lhs, const NestOperand &rhs) {
                       return !lhs.getType() == !rhs.getType() &&
                              getElementTypeOrSelf(lhs.value) ==
                                  getElementTypeOrSelf(rhs.value) &&
                              lhs.subscripts == rhs.subscripts;
                     });
}

/// The maps with which a named product does what `nest` does, if that only
/// reads its factors transposed.
static std::optional<SmallVector<AffineMap>>
findTransposedMaps(const Nest &nest) {
  if (!isa<linalg::MatmulOp, linalg::BatchMatmulOp>(nest.op) ||
      nest.inlined.body)
    return std::nullopt;
  SmallVector<AffineMap> maps =
      cast<linalg::LinalgOp>(nest.op).getIndexingMapsArray();
  Nest original = *Nest::of(nest.op), turned = nest;
  for (auto [input, old, map] :
       llvm::zip(turned.inputs, original.inputs, maps)) {
    size_t rank = input.subscripts.size();
    if (rank < 2 || rank != old.subscripts.size() ||
        input.subscripts == old.subscripts)
      continue;
    std::swap(input.subscripts[rank - 2], input.subscripts[rank - 1]);
    auto order = llvm::to_vector(llvm::seq<unsigned>(rank));
    std::swap(order[rank - 2], order[rank - 1]);
    map = map.getSubMap(order);
  }
  return fitsOriginalOp(turned) ? std::optional(maps) : std::nullopt;
}

bool memplan::keepsOp(Nest nest) {
  for (NestOperand &operand : nest.getOperands())
    operand.subscripts = Fitting(nest, operand).subscripts;
  return fitsOriginalOp(nest) || findTransposedMaps(nest);
}

namespace {
/// Builds a `linalg.generic` over the loops that have more than one trip.
class GenericBuilder {
public:
  GenericBuilder(OpBuilder &builder, const Nest &nest);
  Operation *build();

private:
  AffineMap getMap(ArrayRef<Subscript> subscripts) const;
  void chooseInputs();
  void buildBody(OpBuilder &body, Location loc, ValueRange arguments) const;
  SmallVector<Value> clonePayload(OpBuilder &body, const Payload &payload,
                                  IRMapping &values) const;

  OpBuilder &builder;
  const Nest &nest;
  SmallVector<unsigned> loops;
  /// The distinct memrefs among the inputs, then the outputs.
  SmallVector<const NestOperand *> operands;
};
} // namespace

GenericBuilder::GenericBuilder(OpBuilder &builder, const Nest &nest)
    : builder(builder), nest(nest) {
  for (auto [loop, range] : llvm::enumerate(nest.ranges))
    if (range != 1)
      loops.push_back(loop);
}

AffineMap GenericBuilder::getMap(ArrayRef<Subscript> subscripts) const {
  SmallVector<AffineExpr> results;
  for (const Subscript &subscript : subscripts) {
    AffineExpr sum = builder.getAffineConstantExpr(subscript.constant);
    for (auto [dim, loop] : llvm::enumerate(loops))
      sum = sum + builder.getAffineDimExpr(dim) * subscript.factors[loop];
    results.push_back(sum);
  }
  return AffineMap::get(loops.size(), 0, results, builder.getContext());
}

static auto isSameAs(const NestOperand &operand) {
  return [&operand](const NestOperand *other) {
    return other->value == operand.value &&
           other->subscripts == operand.subscripts;
  };
}

void GenericBuilder::chooseInputs() {
  for (const NestOperand &input : nest.inputs)
    if (input.getType() && llvm::none_of(operands, isSameAs(input)))
      operands.push_back(&input);
}

SmallVector<Value> GenericBuilder::clonePayload(OpBuilder &body,
                                                const Payload &payload,
                                                IRMapping &values) const {
  SmallVector<Operation *> clones;
  for (Operation &op : payload.body->without_terminator())
    clones.push_back(body.clone(op, values));
  payload.body->walk([&](linalg::IndexOp old) {
    Operation *clone = values.lookup(old.getResult()).getDefiningOp();
    ImplicitLocOpBuilder at(old.getLoc(), clone);
    SmallVector<OpFoldResult> indices;
    for (unsigned dim = 0; dim < loops.size(); ++dim)
      indices.push_back(linalg::IndexOp::create(at, dim).getResult());
    Value index = getValueOrCreateConstantIndexOp(
        at, old.getLoc(),
        affine::makeComposedFoldedAffineApply(
            at, old.getLoc(), getMap(payload.indices[old.getDim()]), indices));
    clone->replaceAllUsesWith(ValueRange(index));
    clone->erase();
    values.map(old.getResult(), index);
  });
  return llvm::map_to_vector(
      payload.body->back().getOperands(),
      [&](Value yielded) { return values.lookupOrDefault(yielded); });
}

void GenericBuilder::buildBody(OpBuilder &body, Location loc,
                               ValueRange arguments) const {
  auto getElement = [&](const NestOperand &input) -> Value {
    if (!input.getType())
      return input.value;
    return arguments[llvm::find_if(operands, isSameAs(input)) -
                     operands.begin()];
  };
  IRMapping values;
  for (const NestOperand &input : nest.inputs)
    if (input.argument)
      values.map(input.argument, getElement(input));
  for (auto [output, argument] :
       llvm::zip(nest.outputs, arguments.take_back(nest.outputs.size())))
    if (output.argument)
      values.map(output.argument, argument);

  SmallVector<Value> results;
  if (nest.inlined.body)
    results = clonePayload(body, nest.inlined, values);
  else if (!nest.payload.body)
    results = {getElement(nest.inputs.front())};
  if (nest.payload.body) {
    for (BlockArgument argument : nest.fed)
      values.map(argument, results.front());
    results = clonePayload(body, nest.payload, values);
  }
  linalg::YieldOp::create(body, loc, results);
}

Operation *GenericBuilder::build() {
  chooseInputs();
  for (const NestOperand &output : nest.outputs)
    operands.push_back(&output);
  SmallVector<Value> values;
  SmallVector<AffineMap> maps;
  for (const NestOperand *operand : operands) {
    values.push_back(operand->value);
    maps.push_back(getMap(operand->subscripts));
  }
  auto iterators = llvm::map_to_vector(loops, [&](unsigned loop) {
    return nest.isReduction[loop] ? utils::IteratorType::reduction
                                  : utils::IteratorType::parallel;
  });
  auto generic = linalg::GenericOp::create(
      builder, nest.op->getLoc(),
      ValueRange(values).drop_back(nest.outputs.size()),
      ValueRange(values).take_back(nest.outputs.size()), maps, iterators,
      [&](OpBuilder &body, Location loc, ValueRange arguments) {
        buildBody(body, loc, arguments);
      });
  generic->walk([](linalg::IndexOp index) {
    if (index.use_empty())
      index.erase();
  });
  return generic;
}

Operation *memplan::buildNest(OpBuilder &builder, Nest nest) {
  Location loc = nest.op->getLoc();
  (void)giveEveryRange(nest);
  SmallVector<Fitting, 0> fittings;
  for (const NestOperand &operand : nest.getOperands())
    fittings.emplace_back(nest, operand);
  SmallVector<Value> values;
  for (NestOperand &operand : nest.getOperands()) {
    const Fitting &fitting = fittings[values.size()];
    operand.value = fitting.apply(builder, loc, operand.value);
    operand.subscripts = fitting.subscripts;
    values.push_back(operand.value);
  }
  if (fitsOriginalOp(nest)) {
    Operation *clone = builder.clone(*nest.op);
    clone->setOperands(values);
    return clone;
  }
  if (std::optional<SmallVector<AffineMap>> maps = findTransposedMaps(nest)) {
    Operation *clone = builder.clone(*nest.op);
    clone->setOperands(values);
    clone->setAttr("indexing_maps", builder.getAffineMapArrayAttr(*maps));
    return clone;
  }
  std::optional<NestOperand> source = nest.getForwardedInput();
  if (source && source->value.getType().isIntOrIndexOrFloat() &&
      nest.getLoopsOfView({values.back(), nest.outputs[0].subscripts}))
    return linalg::FillOp::create(builder, loc, source->value, values.back());
  return GenericBuilder(builder, nest).build();
}
