//===- StructuredOps.cpp - What linalg ops compute ------------------------===//
//
// A body of scalar ops runs on many lanes at once, along one loop of the
// outputs. Each output still takes its terms in order. A plain sum of floats is
// kept in a double and rounded once, so that the reference is nearer to the
// exact sum than the code that it checks.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Reference/Interpreter.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

#include <cmath>
#include <deque>

using namespace mlir;
using namespace memplan::reference;

static constexpr int64_t kLanes = 128;

/// Whether each subscript is a constant plus multiples of loops.
static bool isLinear(AffineMap map) {
  bool linear = map.getNumSymbols() == 0;
  map.walkExprs([&](AffineExpr expr) {
    linear &=
        !isa<AffineBinaryOpExpr>(expr) || expr.getKind() <= AffineExprKind::Mul;
  });
  return linear;
}

static int64_t evaluate(AffineExpr expr, ArrayRef<int64_t> loops) {
  if (auto loop = dyn_cast<AffineDimExpr>(expr))
    return loops[loop.getPosition()];
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return cast<AffineConstantExpr>(expr).getValue();
  int64_t a = evaluate(binary.getLHS(), loops);
  int64_t b = evaluate(binary.getRHS(), loops);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return a + b;
  case AffineExprKind::Mul:
    return a * b;
  case AffineExprKind::Mod:
    return b > 0 ? llvm::mod(a, b) : 0;
  case AffineExprKind::FloorDiv:
    return b > 0 ? llvm::divideFloorSigned(a, b) : 0;
  default:
    return b > 0 ? llvm::divideCeilSigned(a, b) : 0;
  }
}

static Indices evaluate(AffineMap map, ArrayRef<int64_t> loops) {
  return llvm::map_to_vector<6>(
      map.getResults(), [&](AffineExpr expr) { return evaluate(expr, loops); });
}

/// `operand` with a dimension for each loop. Nothing, if that leaves it.
static std::optional<Shaped> spreadOverLoops(const Shaped &operand,
                                             AffineMap map,
                                             ArrayRef<int64_t> ranges) {
  Indices loops(ranges.size());
  Indices origin = evaluate(map, loops), lowest = origin, highest = origin;
  Shaped spread = operand;
  spread.reshape(ranges);
  spread.offset = operand.getAddress(origin) - operand.storage->data();
  for (auto [loop, range] : llvm::enumerate(ranges)) {
    llvm::SaveAndRestore step(loops[loop], int64_t{1});
    Indices next = evaluate(map, loops);
    spread.strides[loop] = operand.getAddress(next) - spread.getAddress();
    for (auto [dim, index] : llvm::enumerate(next))
      (index < origin[dim] ? lowest : highest)[dim] +=
          (index - origin[dim]) * (range - 1);
  }
  if (operand.contains(lowest) && operand.contains(highest))
    return spread;
  return std::nullopt;
}

namespace {
/// A body whose values are rows of lanes.
class LaneProgram {
public:
  /// Fails unless the body has only scalar ops.
  LogicalResult compile(linalg::LinalgOp op, function_ref<Cell(Value)> outside);
  /// Each of `operands` that has storage has a dimension for each loop.
  void run(const Data &operands, size_t numInputs, ArrayRef<int64_t> ranges);

private:
  struct Step {
    LaneFunction function;
    Cell *result;
    SmallVector<const Cell *, 3> operands;
    Format format;
  };

  Cell *addRow(Cell value = {}) {
    return rows.emplace_back(kLanes, value).data();
  }
  void runLanes(const Data &operands, size_t numInputs, Indices at,
                ArrayRef<int64_t> sums, std::optional<size_t> along,
                size_t lanes);

  std::deque<std::vector<Cell>> rows;
  SmallVector<Cell *> arguments, yielded;
  SmallVector<std::pair<Cell *, size_t>> indices;
  std::vector<Step> steps;
};
} // namespace

/// Whether `op` adds to an output's sum, or is the product that is added.
static bool feedsOnlySum(Operation *op, linalg::LinalgOp parent) {
  if (!op->hasOneUse() || parent.getNumReductionLoops() == 0)
    return false;
  OpOperand &use = *op->use_begin();
  if (isa<arith::MulFOp>(op))
    return isa<arith::AddFOp>(use.getOwner()) &&
           feedsOnlySum(use.getOwner(), parent);
  if (!isa<arith::AddFOp>(op) || !isa<linalg::YieldOp>(use.getOwner()))
    return false;
  Value sum = parent.getRegionOutputArgs()[use.getOperandNumber()];
  return sum.hasOneUse() && llvm::is_contained(op->getOperands(), sum);
}

LogicalResult LaneProgram::compile(linalg::LinalgOp op,
                                   function_ref<Cell(Value)> outside) {
  DenseMap<Value, Cell *> rowOf;
  auto getRow = [&](Value value) {
    Cell *&row = rowOf[value];
    return row ? row : row = addRow(outside(value));
  };
  for (Value argument : op.getBlock()->getArguments())
    arguments.push_back(rowOf[argument] = addRow());
  for (Operation &inner : op.getBlock()->without_terminator()) {
    std::optional<Format> format;
    if (inner.getNumResults() == 1)
      format = Format::of(inner.getResultTypes()[0]);
    if (!format)
      return failure();
    Attribute constant;
    Cell *row = rowOf[inner.getResult(0)] =
        addRow(matchPattern(&inner, m_Constant(&constant)) ? toCell(constant)
                                                           : Cell());
    if (auto index = dyn_cast<linalg::IndexOp>(inner))
      indices.emplace_back(row, index.getDim());
    else if (LaneFunction function = getLaneFunction(&inner))
      steps.push_back({function, row,
                       llvm::map_to_vector<3>(
                           inner.getOperands(),
                           [&](Value v) -> const Cell * { return getRow(v); }),
                       feedsOnlySum(&inner, op) ? Format() : *format});
    else if (!constant)
      return failure();
  }
  for (Value value : op.getBlock()->back().getOperands()) {
    // A copy, since another output may be about to replace an argument.
    yielded.push_back(getRow(value));
    if (isa<BlockArgument>(value))
      steps.push_back({[](MutableArrayRef<Cell> to, const Cell *const *from) {
                         std::copy_n(*from, to.size(), to.begin());
                       },
                       yielded.back() = addRow(),
                       {getRow(value)}});
  }
  return success();
}

void LaneProgram::runLanes(const Data &operands, size_t numInputs, Indices at,
                           ArrayRef<int64_t> sums, std::optional<size_t> along,
                           size_t lanes) {
  auto getStride = [&](size_t index) {
    return along ? operands[index].strides[*along] : 0;
  };
  auto load = [&](size_t index) {
    const Datum &operand = operands[index];
    if (operand.storage)
      operand.format.load(operand.getAddress(at), getStride(index),
                          {arguments[index], lanes});
    else
      std::fill_n(arguments[index], lanes, operand.scalar);
  };
  llvm::for_each(llvm::seq(numInputs, operands.size()), load);
  (void)forEachIndex(sums, [&](ArrayRef<int64_t> term) {
    for (auto [index, range, trip] : llvm::zip(at, sums, term))
      index = range > 1 ? trip : index;
    llvm::for_each(llvm::seq(numInputs), load);
    for (auto [row, loop] : indices)
      for (size_t lane = 0; lane < lanes; ++lane)
        row[lane].integer = at[loop] + (loop == along ? lane : 0);
    for (const Step &step : steps) {
      step.function({step.result, lanes}, step.operands.data());
      step.format.narrow({step.result, lanes});
    }
    for (auto [index, row] : llvm::enumerate(yielded))
      std::copy_n(row, lanes, arguments[numInputs + index]);
    return success();
  });
  for (size_t index : llvm::seq(numInputs, operands.size()))
    operands[index].format.store(operands[index].getAddress(at),
                                 getStride(index), {arguments[index], lanes});
}

void LaneProgram::run(const Data &operands, size_t numInputs,
                      ArrayRef<int64_t> ranges) {
  Indices outer(ranges), sums(ranges.size(), 1);
  std::optional<size_t> along;
  for (auto [loop, range] : llvm::enumerate(ranges)) {
    size_t moved =
        llvm::count_if(llvm::drop_begin(operands, numInputs),
                       [&](const Datum &out) { return out.strides[loop]; });
    if (moved == 0)
      std::swap(outer[loop], sums[loop]);
    else if (moved + numInputs == operands.size() &&
             (!along || range >= std::min<int64_t>(ranges[*along], 32)))
      along = loop;
  }
  if (along)
    outer[*along] = llvm::divideCeil(ranges[*along], kLanes);
  (void)forEachIndex(outer, [&](ArrayRef<int64_t> position) {
    Indices at(position);
    int64_t lanes = 1;
    if (along)
      lanes = std::min(kLanes, ranges[*along] - (at[*along] *= kLanes));
    runLanes(operands, numInputs, at, sums, along, lanes);
    return success();
  });
}

static LogicalResult emitShapeMismatch(Operation *op) {
  return emitError(op->getLoc())
         << "the shapes of the operands of '" << op->getName() << "' disagree";
}

LogicalResult Interpreter::runEachIteration(linalg::LinalgOp op,
                                            const Data &operands,
                                            ArrayRef<int64_t> ranges) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  return forEachIndex(ranges, [&](ArrayRef<int64_t> loops) {
    Data elements;
    for (auto [operand, map] : llvm::zip(operands, maps)) {
      Indices indices = evaluate(map, loops);
      if (!operand.contains(indices))
        return emitShapeMismatch(op);
      elements.emplace_back(operand.storage ? operand.get(indices)
                                            : operand.scalar);
    }
    llvm::SaveAndRestore current(iteration, loops);
    Result results = runRegion(op->getRegion(0), std::move(elements));
    if (failed(results))
      return failure();
    for (auto [index, result] : llvm::enumerate(*results)) {
      size_t number = op.getNumDpsInputs() + index;
      operands[number].set(evaluate(maps[number], loops), result.scalar);
    }
    return success();
  });
}

Interpreter::Result Interpreter::runLinalg(linalg::LinalgOp op) {
  Data operands = get(op.getDpsInputs());
  size_t numInputs = operands.size();
  for (OpOperand &init : op.getDpsInitsMutable())
    operands.emplace_back(isa<TensorType>(init.get().getType())
                              ? take(init)
                              : Shaped(get(init.get())));
  Data results(llvm::drop_begin(operands, numInputs));
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  Indices ranges(op.getNumLoops(), -1);
  for (auto [operand, map] : llvm::zip(operands, maps))
    for (auto [size, expr] : llvm::zip(operand.sizes, map.getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(expr))
        if (int64_t old = std::exchange(ranges[loop.getPosition()], size);
            old >= 0 && old != size)
          return emitShapeMismatch(op);
  if (llvm::is_contained(ranges, 0))
    return results;

  LaneProgram program;
  if (!llvm::all_of(maps, isLinear) ||
      failed(program.compile(op, [&](Value v) { return get(v).scalar; }))) {
    if (failed(runEachIteration(op, operands, ranges)))
      return failure();
    return results;
  }
  for (auto [operand, map] : llvm::zip(operands, maps)) {
    if (!operand.storage)
      continue;
    std::optional<Shaped> spread = spreadOverLoops(operand, map, ranges);
    if (!spread)
      return emitShapeMismatch(op);
    operand = *spread;
  }
  program.run(operands, numInputs, ranges);
  return results;
}

/// Maps each row of `source` along `dim` to that row of `target`.
static void mapRows(const Shaped &source, const Shaped &target, int64_t dim,
                    function_ref<void(MutableArrayRef<Cell>)> change) {
  Indices starts = source.sizes;
  std::vector<Cell> row(std::exchange(starts[dim], 1));
  if (row.empty())
    return;
  (void)forEachIndex(starts, [&](ArrayRef<int64_t> start) {
    source.format.load(source.getAddress(start), source.strides[dim], row);
    change(row);
    target.format.store(target.getAddress(start), target.strides[dim],
                        ArrayRef(row).take_front(target.sizes[dim]));
    return success();
  });
}

static void applySoftmax(MutableArrayRef<Cell> row) {
  double most = -INFINITY, sum = 0;
  for (Cell cell : row)
    most = std::fmax(most, cell.real);
  for (Cell &cell : row)
    sum += cell.real = std::exp(cell.real - most);
  for (Cell &cell : row)
    cell.real /= sum;
}

/// Whether a TOSA op that looks for an extreme prefers `a` to `b`.
template <typename Op>
static bool beats(Op op, Cell a, Cell b) {
  Type type = getElementTypeOrSelf(op.getType());
  bool ignoresNaN = op.getNanMode() == tosa::NanPropagationMode::IGNORE;
  if (!type.isInteger() && (std::isnan(a.real) || std::isnan(b.real)))
    return std::isnan(ignoresNaN ? b.real : a.real);
  if (std::is_same_v<Op, tosa::ReduceMinOp>)
    std::swap(a, b);
  if (type.isUnsignedInteger())
    return static_cast<uint64_t>(a.integer) > static_cast<uint64_t>(b.integer);
  return type.isInteger() ? a.integer > b.integer : a.real > b.real;
}

static Shaped poolMaxima(tosa::MaxPool2dOp op, const Shaped &source) {
  ArrayRef<int64_t> kernel = op.getKernel(), stride = op.getStride();
  ArrayRef<int64_t> pad = op.getPad();
  Indices sizes = source.sizes;
  for (size_t axis : {0, 1}) {
    int64_t &size = sizes[axis + 1];
    size += pad[2 * axis] + pad[2 * axis + 1] - kernel[axis];
    size = std::max<int64_t>(size / stride[axis] + 1, 0);
  }
  Shaped result = Shaped::create(source.format, sizes);
  (void)forEachIndex(sizes, [&](ArrayRef<int64_t> pixel) {
    std::optional<Cell> best;
    (void)forEachIndex(kernel, [&](ArrayRef<int64_t> tap) {
      Indices at = {pixel[0], pixel[1] * stride[0] + tap[0] - pad[0],
                    pixel[2] * stride[1] + tap[1] - pad[2], pixel[3]};
      if (source.contains(at) && (!best || beats(op, source.get(at), *best)))
        best = source.get(at);
      return success();
    });
    result.set(pixel, best.value_or(Cell()));
    return success();
  });
  return result;
}

template <typename Op>
static Shaped findExtremes(Op op, const Shaped &source) {
  Indices sizes = source.sizes;
  sizes[op.getAxis()] = 1;
  Shaped result = Shaped::create(source.format, sizes);
  mapRows(source, result, op.getAxis(), [&](MutableArrayRef<Cell> row) {
    for (Cell cell : row)
      row.front() = beats(op, cell, row.front()) ? cell : row.front();
  });
  return result;
}

/// Visits each element of `packed`, with its index in the plain array.
template <typename Op>
static void
forEachPacked(Op op, const Shaped &packed,
              function_ref<void(ArrayRef<int64_t>, ArrayRef<int64_t>)> visit) {
  size_t rank = packed.sizes.size() - op.getInnerDimsPos().size();
  (void)forEachIndex(packed.sizes, [&](ArrayRef<int64_t> indices) {
    Indices plain(indices.take_front(rank));
    for (auto [outer, dim] : llvm::enumerate(op.getOuterDimsPerm()))
      plain[dim] = indices[outer];
    for (auto [inner, dim] : llvm::enumerate(op.getInnerDimsPos()))
      plain[dim] =
          plain[dim] * packed.sizes[rank + inner] + indices[rank + inner];
    visit(indices, plain);
    return success();
  });
}

Interpreter::Attempt Interpreter::runStructured(Operation *op) {
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return runLinalg(structured);
  Shaped source = op->getNumOperands() ? get(op->getOperand(0)) : Datum();
  auto getTarget = [&] {
    return op->getNumResults() ? take(op->getOpOperand(1))
                               : Shaped(get(op->getOperand(1)));
  };
  return TypeSwitch<Operation *, Attempt>(op)
      .Case([&](linalg::SoftmaxOp softmax) -> Result {
        Shaped target = getTarget();
        if (target.sizes != source.sizes)
          return emitShapeMismatch(op);
        mapRows(source, target, softmax.getDimension(), applySoftmax);
        return only(target);
      })
      .Case([&](linalg::PackOp pack) {
        Shaped target = getTarget();
        Value padding = pack.getPaddingValue();
        Cell outside = padding ? get(padding).scalar : Cell();
        forEachPacked(pack, target, [&](auto packed, auto plain) {
          target.set(packed,
                     source.contains(plain) ? source.get(plain) : outside);
        });
        return only(target);
      })
      .Case([&](linalg::UnPackOp unpack) {
        Shaped target = getTarget();
        forEachPacked(unpack, source, [&](auto packed, auto plain) {
          if (target.contains(plain))
            target.set(plain, source.get(packed));
        });
        return only(target);
      })
      .Case([&](tosa::MaxPool2dOp pool) {
        return only(poolMaxima(pool, source));
      })
      .Case<tosa::ReduceMaxOp, tosa::ReduceMinOp>(
          [&](auto reduce) { return only(findExtremes(reduce, source)); })
      .Default(std::nullopt);
}
