//===- Warpgroup.cpp - Tile products by wgmma -----------------------------===//

#include "Backend/CUDA/Tile/Contraction/Multiplier.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::tile;

/// Of one instruction.
static constexpr int64_t kRowsAtOnce = 64, kDepthAtOnce = 16;

/// Instructions in one piece of inline PTX. If LLVM could put a move of a sum
/// between them, ptxas would have each wait for the last.
class WarpgroupMultiplier::Statement {
public:
  Statement(WarpgroupMultiplier &owner, Values &sums)
      : owner(owner), kernel(owner.kernel) {
    // The registers go by band, by eight columns, and then by row.
    size_t count = owner.columns.size();
    for (size_t line = 0; line < owner.rows.size(); line += 2)
      for (size_t column = 0; column < count; ++column)
        for (size_t half : {0, 1}) {
          order.push_back(&sums[(line + half) * count + column]);
          operands.append(kernel.unpack(*order.back()));
        }
    outputs = operands.size();
    constraints.assign(outputs, "=f");
    for (size_t index = 0; index < outputs; ++index)
      constraints.push_back(std::to_string(index));
  }

  /// `left` is a descriptor, or the four registers of a fragment.
  void addProduct(int64_t band, const Values &left, Value right) {
    if (text.empty())
      text = "wgmma.fence.sync.aligned;\n";
    int64_t count = owner.tiling.columns / 2;
    auto name = [](int64_t index) { return "$" + std::to_string(index); };
    std::string first = llvm::join(
        llvm::map_to_vector(left, [&](Value it) { return bind(it); }), ", ");
    std::string transposes = owner.columnLayout.isDepthInner ? "0" : "1";
    if (left.size() == 1)
      transposes.insert(0, owner.rowLayout.isDepthInner ? "0, " : "1, ");
    else
      first = "{" + first + "}";
    text += llvm::formatv(
        "wgmma.mma_async.sync.aligned.m64n{0}k16.f32.{1}.{1} {{{2}}, {3}, {4}, "
        "1, 1, 1, {5};\n",
        owner.tiling.columns,
        owner.contraction.element.isF16() ? "f16" : "bf16",
        llvm::join(llvm::map_to_vector(
                       llvm::seq(band * count, (band + 1) * count), name),
                   ", "),
        first, bind(right), transposes);
  }

  /// Ends with a wait for all groups but the newest `pending`.
  void emit(int pending) {
    if (!text.empty())
      text += "wgmma.commit_group.sync.aligned;\n";
    text += llvm::formatv("wgmma.wait_group.sync.aligned {0};", pending);
    Type type = LLVM::LLVMStructType::getLiteral(
        kernel.getContext(), SmallVector<Type>(outputs, kernel.getF32Type()));
    Value results =
        LLVM::InlineAsmOp::create(
            kernel, type, operands, text,
            llvm::join(constraints, ",") + ",~{memory}",
            /*has_side_effects=*/true, /*is_align_stack=*/false,
            LLVM::TailCallKind::None, LLVM::AsmDialectAttr(), ArrayAttr())
            .getRes();
    int64_t next = 0;
    for (Value *sum : order) {
      Value low = LLVM::ExtractValueOp::create(kernel, results, next++);
      Value high = LLVM::ExtractValueOp::create(kernel, results, next++);
      *sum = kernel.pack({low, high});
    }
  }

private:
  std::string bind(Value value) {
    bool isDescriptor = value.getType().isInteger(64);
    operands.push_back(isDescriptor ? value
                                    : LLVM::BitcastOp::create(
                                          kernel, kernel.getI32Type(), value));
    constraints.emplace_back(isDescriptor ? "l" : "r");
    return "$" + std::to_string(constraints.size() - 1);
  }

  WarpgroupMultiplier &owner;
  Kernel &kernel;
  SmallVector<Value *> order;
  Values operands;
  size_t outputs;
  SmallVector<std::string> constraints;
  std::string text;
};

/// The PTX manual's matrix descriptor, for the 128-byte swizzle. Its fields
/// count 16 bytes: the start, the step between panels, and between 8 lines.
Value WarpgroupMultiplier::describe(StagedTile tile, const TileLayout &layout,
                                    Index own, int64_t depth) {
  constexpr int64_t kUnit = 16, kLineBytes = 128, kElementsInUnit = 8;
  constexpr int64_t kSwizzle = int64_t{1} << 62, kStartMask = (1 << 14) - 1;
  auto word = [&](int64_t number) {
    return kernel.getConstant(kernel.getI64IntegerAttr(number));
  };
  Value array = arith::ExtUIOp::create(
      kernel, kernel.getI64Type(),
      SharedAddressOp::create(kernel, kernel.getI32Type(), tile.array));
  array = arith::AndIOp::create(
      kernel, arith::DivUIOp::create(kernel, array, word(kUnit)),
      word(kStartMask));
  Value offset = arith::IndexCastUIOp::create(
      kernel, kernel.getI64Type(),
      kernel.get((tile.start + layout.getOffset(own, 0)) / kElementsInUnit));
  int64_t fields = kSwizzle | (8 * kLineBytes / kUnit) << 32 |
                   (layout.lines * kLineBytes / kUnit) << 16;
  return arith::AddIOp::create(
      kernel, arith::AddIOp::create(kernel, array, offset),
      word(fields +
           *layout.getOffset(0, depth).getIfConstant() / kElementsInUnit));
}

void WarpgroupMultiplier::addProducts(Statement &statement, StagedTile left,
                                      StagedTile right) {
  Index row = firstRow / kRowsAtOnce * kRowsAtOnce;
  for (int64_t depth = 0; depth < usedDepth; depth += kDepthAtOnce)
    for (int64_t band = 0; band < tiling.warpRows / kBandRows; ++band) {
      Value first = describe(left, rowLayout,
                             row + band * tiling.getBandSetRows(), depth);
      statement.addProduct(band, {first},
                           describe(right, columnLayout, 0, depth));
    }
}

void WarpgroupMultiplier::multiply(StagedTile left, StagedTile right,
                                   Values &sums) {
  Statement statement(*this, sums);
  addProducts(statement, left, right);
  statement.emit(0);
}

void WarpgroupMultiplier::start(StagedTile left, StagedTile right,
                                Values &sums) {
  Statement statement(*this, sums);
  addProducts(statement, left, right);
  statement.emit(1);
}

void WarpgroupMultiplier::finish(Values &sums) {
  Statement(*this, sums).emit(0);
}

void WarpgroupMultiplier::multiplyHeld(const Values &left, StagedTile right,
                                       Values &sums) {
  Statement statement(*this, sums);
  for (int64_t depth = 0; depth < usedDepth; depth += kDepthAtOnce) {
    Values fragment = narrowFragment(left, depth / kDepthAtOnce);
    statement.addProduct(0, fragment, describe(right, columnLayout, 0, depth));
  }
  statement.emit(0);
}
