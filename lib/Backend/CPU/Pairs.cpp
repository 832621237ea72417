//===- Pairs.cpp - Products of bytes on Arm's DSP instructions ------------===//

#include "Backend/CPU/Pairs.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace memplan::cpu;

/// A named op takes a zero point as an input that is a number.
static std::optional<int64_t> getZeroPoint(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    if (auto op =
            dyn_cast<linalg::LinalgOp>(argument.getOwner()->getParentOp()))
      value = op.getMatchingOpOperand(argument)->get();
  return getConstantIntValue(value);
}

std::optional<ByteFactor> ByteFactor::of(Value factor) {
  std::optional<int64_t> zeroPoint = 0;
  if (auto difference = factor.getDefiningOp<arith::SubIOp>()) {
    zeroPoint = getZeroPoint(difference.getRhs());
    factor = difference.getLhs();
  }
  auto widened = factor.getDefiningOp<arith::ExtSIOp>();
  auto input = widened ? dyn_cast<BlockArgument>(widened.getIn()) : nullptr;
  if (!input || !input.getType().isInteger(8) ||
      !factor.getType().isInteger(32) || !zeroPoint ||
      !llvm::isInt<15>(*zeroPoint))
    return std::nullopt;
  return ByteFactor{input, -*zeroPoint};
}

static Value callIntrinsic(KernelBuilder &builder, StringRef name,
                           ValueRange operands) {
  return LLVM::CallIntrinsicOp::create(builder, builder.getI32Type(),
                                       builder.getStringAttr(name), operands)
      .getResult(0);
}

Pairs memplan::cpu::buildPairs(KernelBuilder &builder, Value address,
                               int64_t offset) {
  Value word = LLVM::LoadOp::create(builder, builder.getI32Type(), address,
                                    /*alignment=*/1);
  Pairs pairs = {
      word, LLVM::FshrOp::create(builder, word, word,
                                 arith::ConstantIntOp::create(builder, 8, 32))};
  Value both = arith::ConstantIntOp::create(
      builder, static_cast<int32_t>((offset & 0xffff) * 0x10001), 32);
  for (Value &pair : pairs)
    pair = offset ? callIntrinsic(builder, "llvm.arm.sxtab16", {both, pair})
                  : callIntrinsic(builder, "llvm.arm.sxtb16", pair);
  return pairs;
}

Value memplan::cpu::buildPairProducts(KernelBuilder &builder, Pairs lhs,
                                      Pairs rhs, Value sum) {
  for (auto [left, right] : llvm::zip(lhs, rhs))
    sum = callIntrinsic(builder, "llvm.arm.smlad", {left, right, sum});
  // This emits nothing, but keeps LLVM from loading so early that it spills.
  return LLVM::InlineAsmOp::create(
             builder, sum.getType(), sum, "", "=r,0,~{memory}",
             /*has_side_effects=*/true, /*is_align_stack=*/false,
             LLVM::TailCallKind::None, {}, {})
      .getRes();
}
