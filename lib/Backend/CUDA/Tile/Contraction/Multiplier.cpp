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

/// On tensor cores, a warp's threads form 8 rows by 4 columns, and each has two
/// rows of every band, 8 apart. For FMAs they form 4 by 8, and each has 4
/// neighbouring rows and 16 bytes of every 128, so that every load is a vector
/// that is either a broadcast or contiguous across threads.
Multiplier::Multiplier(Kernel &kernel, const Contraction &contraction,
                       const Tiling &tiling)
    : width(contraction.usesTensorCores
                ? 2
                : kVectorBytes / getElementSize(contraction.element)),
      lanesAcross(contraction.usesTensorCores ? 4 : 8), kernel(kernel),
      contraction(contraction), tiling(tiling),
      rowLayout(contraction, tiling, contraction.factors[0]),
      columnLayout(contraction, tiling, contraction.factors[1]),
      usedDepth(tiling.depth), lane(kernel.getThread() % kWarpThreads) {
  const Stage &stage = contraction.stage;
  if (int64_t depth = stage.getExtent(stage.axes[kDepth]); depth != kDynamic)
    usedDepth = std::min<int64_t>(usedDepth, llvm::alignTo(depth, 16));
  SmallVector<Index> warp = delinearize(
      kernel.getThread() / kWarpThreads,
      {tiling.rows / tiling.warpRows, tiling.columns / tiling.warpColumns});
  firstRow = warp[0] * kBandRows;
  firstColumn = warp[1] * tiling.warpColumns;

  bool isFragment = contraction.usesTensorCores;
  Index row = firstRow + lane / lanesAcross * (isFragment ? 1 : 4);
  for (int64_t first = 0; first < tiling.rows; first += tiling.getBandSetRows())
    for (int64_t line = 0; line < (isFragment ? 2 : 4); ++line)
      rows.push_back(row + first + line * (isFragment ? 8 : 1));
  Index column = firstColumn + lane % lanesAcross * width;
  for (int64_t first = 0; first < tiling.warpColumns;
       first += lanesAcross * width)
    columns.push_back(column + first);
}

Values Multiplier::getZeros() const {
  return Values(rows.size() * columns.size(),
                kernel.getConstant(contraction.combiner.getIdentity(), width));
}

void Multiplier::storeBand(const Values &sums, int64_t band, Value array,
                           Index start, const ResultLayout &layout) {
  size_t lines = rows.size() * kBandRows / tiling.warpRows;
  const Value *next = &sums[band * lines * columns.size()];
  for (Index row : ArrayRef(rows).take_front(lines))
    for (Index column : columns) {
      Value sum = *next++;
      if (layout.swapsPairs)
        sum = vector::ShuffleOp::create(kernel, sum, sum,
                                        ArrayRef<int64_t>{1, 0, 3, 2});
      kernel.storeVector(sum, array, start + row * layout.pitch + column);
    }
}

Values Multiplier::narrowFragment(const Values &held, int64_t step) {
  Values words;
  for (int64_t column : {2 * step, 2 * step + 1})
    for (size_t line : {0, 1})
      words.push_back(arith::TruncFOp::create(
          kernel, VectorType::get(2, contraction.element),
          held[line * held.size() / 2 + column]));
  return words;
}

namespace {

class FmaMultiplier final : public Multiplier {
public:
  FmaMultiplier(Kernel &kernel, const Contraction &contraction,
                const Tiling &tiling)
      : Multiplier(kernel, contraction, tiling) {}

  void multiply(StagedTile left, StagedTile right, Values &sums) override {
    int64_t unrolled = std::min<int64_t>(usedDepth, 16);
    sums = kernel.carry(
        0, usedDepth, unrolled, sums, [&](Index first, Values own) {
          for (int64_t step = 0; step < unrolled; ++step) {
            Values scalars;
            for (size_t line = 0; line < rows.size(); line += 4)
              scalars.append(kernel.load(
                  left.array,
                  left.start + rowLayout.getOffset(rows[line], first + step),
                  4));
            addStep(scalars, right, first + step, own);
          }
          return own;
        });
  }

  /// The lanes of a row take each other's columns in turn.
  void multiplyHeld(const Values &left, StagedTile right,
                    Values &sums) override {
    size_t vectors = left.size() / rows.size();
    sums = kernel.carry(0, lanesAcross, 1, sums, [&](Index mask, Values own) {
      Index first = (lane % lanesAcross ^ mask) * width;
      for (int64_t index = 0; index < int64_t(vectors) * width; ++index) {
        Values scalars;
        for (size_t line = 0; line < rows.size(); ++line)
          scalars.push_back(kernel.exchange(
              kernel.unpack(
                  left[line * vectors + index / width])[index % width],
              mask));
        addStep(scalars, right,
                first + (index / width * lanesAcross * width + index % width),
                own);
      }
      return own;
    });
  }

private:
  void addStep(const Values &scalars, StagedTile right, Index depth,
               Values &sums) {
    Values vectors;
    for (Index column : columns)
      vectors.push_back(kernel.loadVector(
          right.array, right.start + columnLayout.getOffset(column, depth),
          width));
    Value *sum = sums.begin();
    for (Value scalar : scalars) {
      Value splat = vector::BroadcastOp::create(kernel, sum->getType(), scalar);
      for (Value vector : vectors) {
        *sum = accumulate(kernel, contraction.combiner, *sum, {splat, vector});
        ++sum;
      }
    }
  }
};

/// Uses mma.m16n8k16, or m16n8k8 for TF32. A fragment is 16 of a factor's own
/// axis by that depth, as four matrices of one register each:
///
///                    one left operand    two right operands
///                    depth low   high    depth low   high
///   own axis  0-7           0      2            0      1
///             8-15          1      3            2      3
///
/// In that order, each operand is in the neighbouring registers that it needs.
class MmaMultiplier final : public Multiplier {
public:
  MmaMultiplier(Kernel &kernel, const Contraction &contraction,
                const Tiling &tiling)
      : Multiplier(kernel, contraction, tiling),
        step(contraction.isHalf() ? 16 : 8) {}

  void multiply(StagedTile left, StagedTile right, Values &sums) override {
    for (int64_t depth = 0; depth < usedDepth; depth += step) {
      Values words = loadColumns(right, depth);
      for (int64_t band = 0; band < tiling.warpRows / kBandRows; ++band)
        multiplyBand(loadFragment(left, rowLayout,
                                  firstRow + band * tiling.getBandSetRows(),
                                  depth, /*isLeft=*/true),
                     words, band, sums);
    }
  }

  void multiplyHeld(const Values &left, StagedTile right,
                    Values &sums) override {
    for (int64_t depth = 0; depth < usedDepth; depth += step)
      multiplyBand(narrowFragment(left, depth / step),
                   loadColumns(right, depth), 0, sums);
  }

private:
  Values loadColumns(StagedTile tile, int64_t depth) {
    Values words;
    for (int64_t first = 0; first < tiling.warpColumns; first += 16)
      words.append(loadFragment(tile, columnLayout, firstColumn + first, depth,
                                /*isLeft=*/false));
    return words;
  }

  Values loadFragment(StagedTile tile, const TileLayout &layout, Index own,
                      Index depth, bool isLeft) {
    auto locate = [&](Index matrix, Index inOwn, Index inDepth) {
      Index low = matrix % 2, high = matrix / 2;
      return tile.start +
             layout.getOffset(own + (isLeft ? low : high) * 8 + inOwn,
                              depth + (isLeft ? high : low) * (step / 2) +
                                  inDepth);
    };
    Values words;
    if (!contraction.isHalf()) {
      for (int64_t matrix = 0; matrix < 4; ++matrix)
        words.push_back(NVVM::ConvertFloatToTF32Op::create(
            kernel, kernel.getI32Type(),
            kernel.load(tile.array, locate(matrix, lane / 4, lane % 4))[0],
            NVVM::FPRoundingMode::RNA));
      return words;
    }
    // Each eight lanes give the addresses of one matrix's lines.
    Index line = lane % 8;
    Value fragment = nvgpu::LdMatrixOp::create(
        kernel, VectorType::get({4, 2}, contraction.element), tile.array,
        kernel.get(layout.isDepthInner ? locate(lane / 8, line, 0)
                                       : locate(lane / 8, 0, line)),
        /*transpose=*/!layout.isDepthInner, /*numTiles=*/4);
    for (int64_t matrix = 0; matrix < 4; ++matrix)
      words.push_back(vector::ExtractOp::create(kernel, fragment, matrix));
    return words;
  }

  void multiplyBand(Values left, Values right, int64_t band, Values &sums) {
    Type element = contraction.element, f32 = kernel.getF32Type();
    if (element.isBF16())
      for (Value &word : llvm::concat<Value>(left, right))
        word = LLVM::BitcastOp::create(kernel, kernel.getI32Type(), word);
    auto kind = element.isF16()    ? NVVM::MMATypes::f16
                : element.isBF16() ? NVVM::MMATypes::bf16
                                   : NVVM::MMATypes::tf32;
    Type type = LLVM::LLVMStructType::getLiteral(kernel.getContext(),
                                                 SmallVector<Type>(4, f32));
    for (size_t column = 0; column < columns.size(); ++column) {
      Value &upper = sums[2 * band * columns.size() + column];
      Value &lower = sums[(2 * band + 1) * columns.size() + column];
      Lanes lanes = kernel.unpack(upper);
      lanes.append(kernel.unpack(lower));
      Value results = NVVM::MmaOp::create(
          kernel, type, left, ArrayRef(right).slice(2 * column, 2), lanes,
          ArrayRef<int64_t>{16, 8, step}, /*b1Op=*/std::nullopt,
          /*intOverflow=*/std::nullopt, std::array{kind, kind},
          std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
      for (auto [index, sum] : llvm::enumerate(lanes))
        sum = LLVM::ExtractValueOp::create(kernel, results, index);
      upper = kernel.pack({lanes[0], lanes[1]});
      lower = kernel.pack({lanes[2], lanes[3]});
    }
  }

  int64_t step;
};

} // namespace

std::unique_ptr<Multiplier> Multiplier::create(Kernel &kernel,
                                               const Contraction &contraction,
                                               const Tiling &tiling) {
  if (tiling.usesWarpgroups)
    return std::make_unique<WarpgroupMultiplier>(kernel, contraction, tiling);
  if (contraction.usesTensorCores)
    return std::make_unique<MmaMultiplier>(kernel, contraction, tiling);
  return std::make_unique<FmaMultiplier>(kernel, contraction, tiling);
}
