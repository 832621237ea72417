//===- Multiplier.cpp - A warp's part of a tile product -------------------===//

#include "Backend/CUDA/Tile/Contraction/Multiplier.h"

#include "Analysis/Memory/Alignment.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

Multiplier::Multiplier(Kernel &kernel, const Contraction &contraction,
                       const Tiling &tiling)
    : kernel(kernel), contraction(contraction), tiling(tiling),
      rowLayout(contraction, tiling, contraction.factors[0]),
      columnLayout(contraction, tiling, contraction.factors[1]),
      lane(kernel.getThread() % kWarpThreads) {
  SmallVector<Index> warp = delinearize(
      kernel.getThread() / kWarpThreads,
      {tiling.rows / tiling.warpRows, tiling.columns / tiling.warpColumns});
  firstRow = warp[0] * kBandRows;
  firstColumn = warp[1] * tiling.warpColumns;
}

namespace {

/// A warp's threads form 4 rows by 8 columns. Each has 4 neighbouring rows of
/// every band, and 16 bytes of every 128 along the columns, so that every load
/// is a vector that is either a broadcast or contiguous across threads.
class FmaMultiplier final : public Multiplier {
public:
  FmaMultiplier(Kernel &kernel, const Contraction &contraction,
                const Tiling &tiling)
      : Multiplier(kernel, contraction, tiling),
        width(kVectorBytes / getElementSize(contraction.element)),
        vectors(tiling.warpColumns / (8 * width)), row(firstRow + lane / 8 * 4),
        column(firstColumn + lane % 8 * width) {}

  Values getZeros() override {
    return Values(
        tiling.warpRows / 4 * vectors,
        kernel.getConstant(contraction.combiner.getIdentity(), width));
  }

  void multiply(StagedTile rows, StagedTile columns, Values &sums) override {
    for (int64_t depth = 0; depth < tiling.depth; ++depth) {
      Values left, right;
      for (int64_t first = 0; first < tiling.rows;
           first += tiling.getBandSetRows())
        left.append(kernel.load(
            rows.array, rows.start + rowLayout.getOffset(row + first, depth),
            4));
      for (int64_t vector = 0; vector < vectors; ++vector)
        right.push_back(kernel.loadVector(
            columns.array,
            columns.start +
                columnLayout.getOffset(column + vector * 8 * width, depth),
            width));
      Value *sum = sums.begin();
      for (Value scalar : left) {
        Value splat =
            vector::BroadcastOp::create(kernel, sum->getType(), scalar);
        for (Value vector : right) {
          *sum =
              accumulate(kernel, contraction.combiner, *sum, {splat, vector});
          ++sum;
        }
      }
    }
  }

  void storeBand(const Values &sums, int64_t band, Value array, Index start,
                 const ResultLayout &layout) override {
    for (int64_t line = 0; line < 4; ++line)
      for (int64_t vector = 0; vector < vectors; ++vector) {
        Value sum = sums[(band * 4 + line) * vectors + vector];
        if (layout.swapsPairs)
          sum = vector::ShuffleOp::create(kernel, sum, sum,
                                          ArrayRef<int64_t>{1, 0, 3, 2});
        kernel.storeVector(sum, array,
                           start + (row + line) * layout.pitch + column +
                               vector * 8 * width);
      }
  }

private:
  int64_t width, vectors;
  Index row, column;
};

/// Uses mma.m16n8k16. One ldmatrix gives a 16x16 fragment, as four 8x8
/// matrices:
///
///                    one left operand    two right operands
///                    depth 0-7   8-15    depth 0-7   8-15
///   own axis  0-7           0      2            0      1
///             8-15          1      3            2      3
///
/// In that order, each operand is in the neighbouring registers that it needs.
class MmaMultiplier final : public Multiplier {
public:
  MmaMultiplier(Kernel &kernel, const Contraction &contraction,
                const Tiling &tiling)
      : Multiplier(kernel, contraction, tiling) {}

  Values getZeros() override {
    auto type = VectorType::get({2, 2}, contraction.combiner.type);
    return Values(tiling.warpRows / kBandRows * tiling.warpColumns / 8,
                  kernel.getConstant(kernel.getZeroAttr(type)));
  }

  void multiply(StagedTile rows, StagedTile columns, Values &sums) override {
    for (int64_t depth = 0; depth < tiling.depth; depth += 16) {
      Values right;
      for (int64_t first = 0; first < tiling.warpColumns; first += 16) {
        Value fragment = loadFragment(columns, columnLayout,
                                      firstColumn + first + lane / 16 * 8,
                                      lane / 8 % 2 * 8 + depth);
        right.append({takeHalf(fragment, 0), takeHalf(fragment, 1)});
      }
      Value *sum = sums.begin();
      for (int64_t first = 0; first < tiling.rows;
           first += tiling.getBandSetRows()) {
        Value left =
            loadFragment(rows, rowLayout, firstRow + first + lane / 8 % 2 * 8,
                         lane / 16 * 8 + depth);
        for (Value half : right) {
          *sum = multiplyFragments(left, half, *sum);
          ++sum;
        }
      }
    }
  }

  void storeBand(const Values &sums, int64_t band, Value array, Index start,
                 const ResultLayout &layout) override {
    // A thread has two columns of rows `lane / 4` and `lane / 4 + 8`.
    Index own = start + (firstRow + lane / 4) * layout.pitch + firstColumn +
                lane % 4 * 2;
    int64_t count = tiling.warpColumns / 8;
    for (int64_t index = 0; index < count; ++index)
      for (int64_t half = 0; half < 2; ++half)
        kernel.storeVector(
            vector::ExtractOp::create(kernel, sums[band * count + index], half),
            array, own + (half * 8 * layout.pitch + index * 8));
  }

private:
  /// Each eight lanes give one matrix's corner, and so the addresses of its
  /// lines.
  Value loadFragment(StagedTile tile, const TileLayout &layout, Index own,
                     Index depth) {

    Index &line = layout.isDepthInner ? own : depth;
    line = line + lane % 8;
    return nvgpu::LdMatrixOp::create(
        kernel, VectorType::get({4, 2}, contraction.element), tile.array,
        kernel.get(tile.start + layout.getOffset(own, depth)),
        /*transpose=*/!layout.isDepthInner, /*numTiles=*/4);
  }

  Value multiplyFragments(Value left, Value right, Value sum) {
    static constexpr int64_t kShape[] = {16, 8, 16};
    if (contraction.element.isF16())
      return nvgpu::MmaSyncOp::create(kernel, left, right, sum,
                                      ArrayRef(kShape));

    // Upstream does not lower nvgpu.mma.sync on bf16.
    Values addends;
    for (int64_t index = 0; index < 4; ++index)
      addends.push_back(vector::ExtractOp::create(
          kernel, sum, ArrayRef<int64_t>{index / 2, index % 2}));
    Type type = LLVM::LLVMStructType::getLiteral(
        kernel.getContext(), SmallVector<Type>(4, contraction.combiner.type));
    Values leftWords = getWords(left), rightWords = getWords(right);
    Value results = NVVM::MmaOp::create(
        kernel, type, leftWords, rightWords, addends, kShape,
        /*b1Op=*/std::nullopt, /*intOverflow=*/std::nullopt,
        std::array{NVVM::MMATypes::bf16, NVVM::MMATypes::bf16},
        std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
    for (int64_t index = 0; index < 4; ++index)
      sum = vector::InsertOp::create(
          kernel, LLVM::ExtractValueOp::create(kernel, results, index), sum,
          ArrayRef<int64_t>{index / 2, index % 2});
    return sum;
  }

  Values getWords(Value fragment) {
    Values words;
    for (int64_t index = 0;
         index < cast<VectorType>(fragment.getType()).getDimSize(0); ++index)
      words.push_back(LLVM::BitcastOp::create(
          kernel, kernel.getI32Type(),
          vector::ExtractOp::create(kernel, fragment, index)));
    return words;
  }

  Value takeHalf(Value fragment, int64_t half) {
    Value operand = kernel.getConstant(
        kernel.getZeroAttr(VectorType::get({2, 2}, contraction.element)));
    for (int64_t index = 0; index < 2; ++index)
      operand = vector::InsertOp::create(
          kernel, vector::ExtractOp::create(kernel, fragment, 2 * half + index),
          operand, index);
    return operand;
  }
};

} // namespace

std::unique_ptr<Multiplier> Multiplier::create(Kernel &kernel,
                                               const Contraction &contraction,
                                               const Tiling &tiling) {
  if (contraction.usesTensorCores)
    return std::make_unique<MmaMultiplier>(kernel, contraction, tiling);
  return std::make_unique<FmaMultiplier>(kernel, contraction, tiling);
}
