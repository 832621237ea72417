//===- TMTensor.cpp - torch-mlir's scatters, sorts and scans --------------===//
//
// torch-mlir's own loops check no index, and sort in quadratic time.
//
//===----------------------------------------------------------------------===//

#include "Compiler/TMTensor.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using Predicate = arith::CmpIPredicate;

namespace {
/// Builds what stands for one op, just before it.
class TMTensorRewriter : ImplicitLocOpBuilder {
public:
  explicit TMTensorRewriter(Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op), op(op) {}

  /// Each gives nothing if the op is not as torch-mlir makes it.
  SmallVector<Value> scatter();
  SmallVector<Value> sort();
  SmallVector<Value> scan();

private:
  using Point = SmallVector<Value>;

  template <typename Attr>
  Attr getProperty(StringRef name) {
    auto all =
        dyn_cast_if_present<DictionaryAttr>(op->getPropertiesAsAttribute());
    return all ? all.getAs<Attr>(name) : op->getAttrOfType<Attr>(name);
  }
  std::optional<int64_t> getDimension();
  Value getIndex(int64_t value) {
    return arith::ConstantIndexOp::create(*this, value);
  }
  Value getSize(Value tensor, int64_t dim) {
    return createOrFold<tensor::DimOp>(tensor, dim);
  }
  Value extract(Value tensor, ValueRange point) {
    return tensor::ExtractOp::create(*this, tensor, point);
  }
  Value compare(Predicate predicate, Value lhs, Value rhs) {
    return arith::CmpIOp::create(*this, predicate, lhs, rhs);
  }
  Value select(Value condition, Value lhs, Value rhs) {
    return arith::SelectOp::create(*this, condition, lhs, rhs);
  }
  bool bodyTakes(TypeRange types, Type result);
  Value applyBody(ValueRange arguments);
  Value generate(Value like, Type element, function_ref<Value(Point)> body);
  Value repeat(ValueRange counts, Value first,
               function_ref<Value(Point, Value)> body);
  Value isInOrder(const Point &lhs, const Point &rhs);
  Value exchange(Value order, int64_t dim, Value mask);

  Operation *op;
};
} // namespace

static RankedTensorType getTensorType(Value value) {
  return cast<RankedTensorType>(value.getType());
}

std::optional<int64_t> TMTensorRewriter::getDimension() {
  auto dim = getProperty<IntegerAttr>("dimension");
  if (!dim || dim.getValue().uge(getTensorType(op->getOperand(0)).getRank()))
    return std::nullopt;
  return dim.getInt();
}

bool TMTensorRewriter::bodyTakes(TypeRange types, Type result) {
  Block &body = op->getRegion(0).front();
  return body.getArgumentTypes() == types && !body.empty() &&
         body.back().getOperandTypes() == TypeRange(result);
}

Value TMTensorRewriter::applyBody(ValueRange arguments) {
  Block &body = op->getRegion(0).front();
  IRMapping mapping;
  mapping.map(body.getArguments(), arguments);
  for (Operation &inner : llvm::drop_end(body))
    clone(inner, mapping);
  return mapping.lookupOrDefault(body.back().getOperand(0));
}

/// A tensor with the shape of `like`, and the element that `body` gives at each
/// point.
Value TMTensorRewriter::generate(Value like, Type element,
                                 function_ref<Value(Point)> body) {
  int64_t rank = getTensorType(like).getRank();
  Value empty = tensor::EmptyOp::create(
      *this, tensor::getMixedSizes(*this, getLoc(), like), element);
  auto generic = linalg::GenericOp::create(
      *this, empty.getType(), ValueRange(), empty, getMultiDimIdentityMap(rank),
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel));
  InsertionGuard guard(*this);
  createBlock(&generic.getRegion(), {}, element, getLoc());
  Point point;
  for (int64_t dim : llvm::seq(rank))
    point.push_back(linalg::IndexOp::create(*this, dim));
  linalg::YieldOp::create(*this, body(point));
  return generic.getResult(0);
}

/// Loops that count from zero, and carry one tensor.
Value TMTensorRewriter::repeat(ValueRange counts, Value first,
                               function_ref<Value(Point, Value)> body) {
  Point zeros(counts.size(), getIndex(0)), ones(counts.size(), getIndex(1));
  return scf::buildLoopNest(*this, getLoc(), zeros, counts, ones, first,
                            [&](OpBuilder &, Location, ValueRange point,
                                ValueRange carried) -> scf::ValueVector {
                              return {body(point, carried.front())};
                            })
      .results.front();
}

/// Every index is checked before any element is written.
SmallVector<Value> TMTensorRewriter::scatter() {
  auto map = getProperty<DenseI64ArrayAttr>("dimension_map");
  if (op->getNumOperands() != 3 || !map || map.empty())
    return {};
  Value updates = op->getOperand(0), indices = op->getOperand(1),
        target = op->getOperand(2);
  Type element = getElementTypeOrSelf(target);
  int64_t rank = getTensorType(target).getRank(),
          windowRank = getTensorType(updates).getRank() - 1;
  if (windowRank < 0 || windowRank > rank ||
      getTensorType(indices).getRank() != 2 ||
      !getElementTypeOrSelf(indices).isSignlessInteger() ||
      getElementTypeOrSelf(updates) != element ||
      !bodyTakes({element, element}, element) ||
      llvm::any_of(map.asArrayRef(),
                   [&](int64_t dim) { return dim < 0 || dim >= rank; }))
    return {};

  Point counts;
  for (int64_t dim : llvm::seq(windowRank + 1))
    counts.push_back(getSize(updates, dim));
  // For each column of the indices: the size, and the last start of a window.
  SmallVector<std::pair<Value, Value>> limits;
  for (int64_t dim : map.asArrayRef()) {
    int64_t window = dim - (rank - windowRank);
    Value size = getSize(target, dim);
    limits.emplace_back(
        size, arith::SubIOp::create(
                  *this, size, window < 0 ? getIndex(1) : counts[window + 1]));
  }
  Value starts = generate(indices, getIndexType(), [&](Point point) {
    auto [size, last] = limits.front();
    for (auto [column, limit] : llvm::drop_begin(llvm::enumerate(limits))) {
      Value isThis = compare(Predicate::eq, point[1], getIndex(column));
      size = select(isThis, limit.first, size);
      last = select(isThis, limit.second, last);
    }
    Value index = arith::IndexCastOp::create(*this, getIndexType(),
                                             extract(indices, point));
    index = select(compare(Predicate::slt, index, getIndex(0)),
                   arith::AddIOp::create(*this, index, size), index);
    return select(compare(Predicate::sle, index, last), index, getIndex(-1));
  });
  Value zero = tensor::SplatOp::create(*this, getIndex(0), ArrayRef<int64_t>());
  Value least = linalg::ReduceOp::create(
                    *this, starts, zero, ArrayRef<int64_t>{0, 1},
                    [](OpBuilder &inside, Location loc, ValueRange pair) {
                      Value less =
                          arith::MinSIOp::create(inside, loc, pair[0], pair[1]);
                      linalg::YieldOp::create(inside, loc, less);
                    })
                    .getResult(0);
  return {repeat(counts, target, [&](Point from, Value carried) -> Value {
    // On a GPU, only the kernel that asserts is stopped.
    cf::AssertOp::create(
        *this, compare(Predicate::sge, extract(least, {}), getIndex(0)),
        "[out-of-bounds] an index of a scatter is outside its tensor");
    Point to(rank - windowRank, getIndex(0));
    llvm::append_range(to, llvm::drop_begin(from));
    for (auto [column, dim] : llvm::enumerate(map.asArrayRef()))
      to[dim] = createOrFold<arith::AddIOp>(
          extract(starts, {from.front(), getIndex(column)}), to[dim]);
    return tensor::InsertOp::create(
        *this, applyBody({extract(updates, from), extract(carried, to)}),
        carried, to);
  })};
}

/// As PyTorch has it, a NaN is above every number.
Value TMTensorRewriter::isInOrder(const Point &lhs, const Point &rhs) {
  SmallVector<Value> arguments;
  for (Value operand : op->getOperands())
    arguments.append({extract(operand, lhs), extract(operand, rhs)});
  Value holds = applyBody(arguments);
  auto test = holds.getDefiningOp<arith::CmpFOp>();
  if (!test)
    return holds;
  bool ascends =
      llvm::is_contained({arith::CmpFPredicate::OLE, arith::CmpFPredicate::OLT},
                         test.getPredicate());
  Value larger = ascends ? test.getRhs() : test.getLhs();
  return arith::OrIOp::create(
      *this, holds,
      arith::CmpFOp::create(*this, arith::CmpFPredicate::UNO, larger, larger));
}

/// One layer of a bitonic network, in which `i` meets `i ^ mask`. Equal
/// elements keep their order.
Value TMTensorRewriter::exchange(Value order, int64_t dim, Value mask) {
  Value size = getSize(op->getOperand(0), dim);
  return generate(op->getOperand(0), getIndexType(), [&](Point point) {
    auto at = [&](Value index) {
      Point moved = point;
      moved[dim] = index;
      return moved;
    };
    Value own = point[dim], other = arith::XOrIOp::create(*this, own, mask);
    other = select(compare(Predicate::ult, other, size), other, own);
    Value mine = extract(order, point), theirs = extract(order, at(other));
    Value before = isInOrder(at(mine), at(theirs));
    Value isFirst =
        select(compare(Predicate::ne, before, isInOrder(at(theirs), at(mine))),
               before, compare(Predicate::ult, mine, theirs));
    return select(
        compare(Predicate::eq, isFirst, compare(Predicate::ult, own, other)),
        mine, theirs);
  });
}

SmallVector<Value> TMTensorRewriter::sort() {
  std::optional<int64_t> dim = getDimension();
  SmallVector<Type> pairs;
  for (Value operand : op->getOperands())
    pairs.append(2, getElementTypeOrSelf(operand));
  if (!dim || !bodyTakes(pairs, getI1Type()) ||
      failed(verifyCompatibleShapes(op->getOperandTypes())))
    return {};
  Value keys = op->getOperand(0), one = getIndex(1);
  Value last = arith::SubIOp::create(
      *this, arith::MaxSIOp::create(*this, getSize(keys, *dim), one), one);
  Value zeros = createOrFold<math::CountLeadingZerosOp>(
      createOrFold<arith::IndexCastOp>(getI64Type(), last));
  Value bits = createOrFold<arith::SubIOp>(
      getIndex(64), createOrFold<arith::IndexCastOp>(getIndexType(), zeros));
  Value order =
      generate(keys, getIndexType(), [&](Point point) { return point[*dim]; });
  order = repeat(bits, order, [&](Point stage, Value merged) {
    Value layers = arith::AddIOp::create(*this, stage[0], one);
    return repeat(layers, merged, [&](Point layer, Value carried) {
      Value bit = arith::ShLIOp::create(
          *this, one, arith::SubIOp::create(*this, stage[0], layer[0]));
      Value mirror = arith::SubIOp::create(
          *this, arith::AddIOp::create(*this, bit, bit), one);
      return exchange(
          carried, *dim,
          select(compare(Predicate::eq, layer[0], getIndex(0)), mirror, bit));
    });
  });
  return llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return generate(operand, getElementTypeOrSelf(operand), [&](Point point) {
      point[*dim] = extract(order, point);
      return extract(operand, point);
    });
  });
}

SmallVector<Value> TMTensorRewriter::scan() {
  std::optional<int64_t> dim = getDimension();
  auto inclusive = getProperty<BoolAttr>("inclusive");
  Value input = op->getOperand(0);
  Type element = getElementTypeOrSelf(input);
  if (!dim || !inclusive || !inclusive.getValue() || op->getNumResults() != 2 ||
      op->getNumOperands() != 3 || !op->getResult(1).use_empty() ||
      !bodyTakes({element, element}, element))
    return {};
  Point counts;
  for (int64_t each : llvm::seq(getTensorType(input).getRank()))
    counts.push_back(getSize(input, each));
  counts[*dim] = createOrFold<arith::SubIOp>(counts[*dim], getIndex(1));
  Value sums = repeat(counts, input, [&](Point point, Value carried) -> Value {
    Value sum = extract(carried, point);
    point[*dim] = arith::AddIOp::create(*this, point[*dim], getIndex(1));
    return tensor::InsertOp::create(
        *this, applyBody({sum, extract(carried, point)}), carried, point);
  });
  return {sums, op->getOperand(2)};
}

LogicalResult memplan::convertTMTensorOps(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (op->getName().getDialectNamespace() == "tm_tensor" &&
        op->getNumRegions() == 1 && op->getRegion(0).hasOneBlock() &&
        op->getNumOperands() > 0 &&
        llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>))
      ops.push_back(op);
  });
  for (Operation *op : ops) {
    op->getContext()
        ->loadDialect<arith::ArithDialect, cf::ControlFlowDialect,
                      linalg::LinalgDialect, math::MathDialect, scf::SCFDialect,
                      tensor::TensorDialect>();
    StringRef name = op->getName().stripDialect();
    TMTensorRewriter rewriter(op);
    SmallVector<Value> results = name == "scatter" ? rewriter.scatter()
                                 : name == "sort"  ? rewriter.sort()
                                 : name == "scan"  ? rewriter.scan()
                                                   : SmallVector<Value>();
    if (ValueRange(results).getTypes() != op->getResultTypes())
      return op->emitOpError("is not in a form that can be compiled");
    op->replaceAllUsesWith(results);
    op->erase();
  }
  return success();
}
