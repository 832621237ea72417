//===- BlockReductions.cpp - Faster sums on the CPU -----------------------===//
//
// Plain loops make each addition wait for the last, through memory. Here the
// reduction loops are innermost and carry a block of outputs in registers:
//
//   for i, j in steps of 4, 16:      sums = C[i:i+4, j:j+16]
//     for k:                         sums += A[i:i+4, k] * B[k, j:j+16]
//     C[i:i+4, j:j+16] = sums
//
// A row of the block is a vector. Each output still sees its terms in the same
// order, so the result is exactly that of plain loops. A block's sides divide
// the loops, so there are no edges; ops with dynamic loops are left alone.
//
//===----------------------------------------------------------------------===//

#include "Backend/Host/BlockReductions.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace memplan;

static constexpr int64_t kMostLanes = 16, kMostRows = 4;

namespace {
class ReductionBlocker {
public:
  explicit ReductionBlocker(linalg::LinalgOp op);
  void rewrite();

private:
  /// The value of each loop's variable.
  using Point = SmallVector<Value>;

  void chooseRows();
  SmallVector<Value> reduceBlock(Point point, ValueRange sums);
  scf::LoopNest buildLoops(ArrayRef<unsigned> dims, Point point,
                           ValueRange carried,
                           function_ref<scf::ValueVector(Point, ValueRange)>);
  Value computeRow(const Point &point, Value sum);
  Point shift(Point point, unsigned dim, int64_t by);
  SmallVector<Value> getIndices(OpOperand &operand, const Point &point);
  bool isContiguous(OpOperand &operand);
  Value loadRow(OpOperand &operand, const Point &point);
  void storeRow(Value row, const Point &point);
  VectorType getRowType(Type element) {
    return VectorType::get(steps[laneDim], element);
  }

  linalg::LinalgOp op;
  OpOperand &output;
  ImplicitLocOpBuilder builder;
  SmallVector<int64_t> sizes, steps;
  SmallVector<unsigned> parallelDims, reductionDims;
  unsigned laneDim = 0, rowDim = 0;
  int64_t rows = 1;
};
} // namespace

static int64_t getLargestDivisor(int64_t size, int64_t limit) {
  while (size % limit != 0)
    --limit;
  return limit;
}

ReductionBlocker::ReductionBlocker(linalg::LinalgOp op)
    : op(op), output(*op.getDpsInitOperand(0)), builder(op.getLoc(), op),
      sizes(op.getStaticLoopRanges()), steps(sizes.size(), 1) {
  op.getReductionDims(reductionDims);
  for (AffineExpr index : op.getMatchingIndexingMap(&output).getResults())
    parallelDims.push_back(cast<AffineDimExpr>(index).getPosition());
  laneDim = parallelDims.back();
  for (unsigned dim : parallelDims)
    if (getLargestDivisor(sizes[dim], kMostLanes) > 1)
      laneDim = dim;
  steps[laneDim] = getLargestDivisor(sizes[laneDim], kMostLanes);
  chooseRows();
}

/// Rows pay where they share the vectors that they load.
void ReductionBlocker::chooseRows() {
  for (unsigned dim : parallelDims) {
    int64_t count = getLargestDivisor(sizes[dim], kMostRows);
    bool shares = llvm::none_of(op.getDpsInputOperands(), [&](OpOperand *in) {
      AffineMap map = op.getMatchingIndexingMap(in);
      return map.isFunctionOfDim(laneDim) && map.isFunctionOfDim(dim);
    });
    if (dim != laneDim && shares && count >= rows) {
      rowDim = dim;
      rows = count;
    }
  }
  steps[rowDim] *= rows;
}

ReductionBlocker::Point ReductionBlocker::shift(Point point, unsigned dim,
                                                int64_t by) {
  if (by != 0)
    point[dim] = arith::AddIOp::create(
        builder, point[dim], arith::ConstantIndexOp::create(builder, by),
        arith::IntegerOverflowFlags::nsw);
  return point;
}

SmallVector<Value> ReductionBlocker::getIndices(OpOperand &operand,
                                                const Point &point) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  return llvm::map_to_vector(map.getResults(), [&](AffineExpr index) {
    return affine::expandAffineExpr(builder, op.getLoc(), index, point, {});
  });
}

/// Whether a row's lanes are neighbours in the operand's memory.
bool ReductionBlocker::isContiguous(OpOperand &operand) {
  ArrayRef<AffineExpr> indices =
      op.getMatchingIndexingMap(&operand).getResults();
  auto movesWithLanes = [&](AffineExpr index) {
    return index.isFunctionOfDim(laneDim);
  };
  AffineExpr rest = simplifyAffineExpr(
      indices.back() - builder.getAffineDimExpr(laneDim), sizes.size(), 0);
  return cast<MemRefType>(operand.get().getType()).isLastDimUnitStride() &&
         llvm::none_of(indices.drop_back(), movesWithLanes) &&
         !movesWithLanes(rest);
}

Value ReductionBlocker::loadRow(OpOperand &operand, const Point &point) {
  Value source = operand.get();
  VectorType type = getRowType(getElementTypeOrSelf(source));
  auto loadLane = [&](int64_t lane) -> Value {
    if (op.isScalar(&operand))
      return source;
    return memref::LoadOp::create(
        builder, source, getIndices(operand, shift(point, laneDim, lane)));
  };
  if (!op.getMatchingIndexingMap(&operand).isFunctionOfDim(laneDim))
    return vector::BroadcastOp::create(builder, type, loadLane(0));
  if (isContiguous(operand))
    return vector::LoadOp::create(builder, type, source,
                                  getIndices(operand, point));
  return vector::FromElementsOp::create(
      builder, type, llvm::map_to_vector(llvm::seq(steps[laneDim]), loadLane));
}

void ReductionBlocker::storeRow(Value row, const Point &point) {
  if (isContiguous(output)) {
    vector::StoreOp::create(builder, row, output.get(),
                            getIndices(output, point));
    return;
  }
  for (int64_t lane = 0; lane < steps[laneDim]; ++lane)
    memref::StoreOp::create(
        builder, vector::ExtractOp::create(builder, row, lane), output.get(),
        getIndices(output, shift(point, laneDim, lane)));
}

/// The op's body, on vectors.
Value ReductionBlocker::computeRow(const Point &point, Value sum) {
  IRMapping rowOf;
  for (OpOperand *input : op.getDpsInputOperands())
    rowOf.map(op.getMatchingBlockArgument(input), loadRow(*input, point));
  rowOf.map(op.getMatchingBlockArgument(&output), sum);
  for (Operation &scalar : *op.getBlock()) {
    for (Value operand : scalar.getOperands())
      if (!rowOf.contains(operand))
        rowOf.map(operand,
                  vector::BroadcastOp::create(
                      builder, getRowType(operand.getType()), operand));
    if (isa<linalg::YieldOp>(scalar))
      break;
    for (Value result : builder.clone(scalar, rowOf)->getResults())
      result.setType(getRowType(result.getType()));
  }
  return rowOf.lookup(op.getMatchingYieldValue(&output)->get());
}

scf::LoopNest ReductionBlocker::buildLoops(
    ArrayRef<unsigned> dims, Point point, ValueRange carried,
    function_ref<scf::ValueVector(Point, ValueRange)> buildBody) {
  SmallVector<Value> starts, ends, strides;
  for (unsigned dim : dims) {
    starts.push_back(arith::ConstantIndexOp::create(builder, 0));
    ends.push_back(arith::ConstantIndexOp::create(builder, sizes[dim]));
    strides.push_back(arith::ConstantIndexOp::create(builder, steps[dim]));
  }
  return scf::buildLoopNest(
      builder, op.getLoc(), starts, ends, strides, carried,
      [&](OpBuilder &, Location, ValueRange variables, ValueRange values) {
        for (auto [dim, variable] : llvm::zip(dims, variables))
          point[dim] = variable;
        return buildBody(point, values);
      });
}

SmallVector<Value> ReductionBlocker::reduceBlock(Point point, ValueRange sums) {
  auto addTerms = [&](const Point &term, ValueRange partial) {
    scf::ValueVector next;
    for (auto [row, sum] : llvm::enumerate(partial))
      next.push_back(computeRow(shift(term, rowDim, row), sum));
    return next;
  };
  return buildLoops(reductionDims, std::move(point), sums, addTerms).results;
}

void ReductionBlocker::rewrite() {
  auto computeBlock = [&](const Point &corner, ValueRange) {
    SmallVector<Value> sums;
    for (int64_t row = 0; row < rows; ++row)
      sums.push_back(loadRow(output, shift(corner, rowDim, row)));
    for (auto [row, sum] : llvm::enumerate(reduceBlock(corner, sums)))
      storeRow(sum, shift(corner, rowDim, row));
    return scf::ValueVector();
  };
  buildLoops(parallelDims, Point(sizes.size()), {}, computeBlock);
  op.erase();
}

/// Vectors of other types are packed more tightly than arrays of them.
static bool isWholeBytes(Type type) {
  return type.isIntOrFloat() && type.getIntOrFloatBitWidth() >= 8 &&
         llvm::isPowerOf2_32(type.getIntOrFloatBitWidth()) &&
         !type.isUnsignedInteger() && !type.isSignedInteger();
}

static bool canBlock(linalg::LinalgOp op) {
  if (!op.hasPureBufferSemantics() || op.getNumDpsInits() != 1 ||
      op.getNumReductionLoops() == 0 || op.getNumParallelLoops() == 0 ||
      !llvm::all_of(op.getStaticLoopRanges(),
                    [](int64_t size) { return size > 0; }))
    return false;
  AffineMap written = op.getIndexingMapsArray().back();
  SmallVector<unsigned> parallelDims;
  op.getParallelDims(parallelDims);
  if (!written.isProjectedPermutation() ||
      written.getNumResults() != parallelDims.size() ||
      !llvm::all_of(parallelDims,
                    [&](unsigned dim) { return written.isFunctionOfDim(dim); }))
    return false;
  return !llvm::is_contained(op.getDpsInputs(), op.getDpsInits().front()) &&
         llvm::all_of(op.getBlock()->getArgumentTypes(), isWholeBytes) &&
         llvm::all_of(op.getBlock()->without_terminator(), [](Operation &each) {
           return OpTrait::hasElementwiseMappableTraits(&each) &&
                  llvm::all_of(each.getOperandTypes(), [](Type type) {
                    return type.isIntOrIndexOrFloat();
                  });
         });
}

void memplan::blockReductions(Operation *root) {
  root->walk([](linalg::LinalgOp op) {
    if (canBlock(op))
      ReductionBlocker(op).rewrite();
  });
}
