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

Value memplan::cpu::buildPair(KernelBuilder &builder, Value address, bool isOdd,
                              int64_t offset) {
  Value word = LLVM::LoadOp::create(builder, builder.getI32Type(), address,
                                    /*alignment=*/1);
  if (isOdd)
    word = LLVM::FshrOp::create(builder, word, word,
                                arith::ConstantIntOp::create(builder, 8, 32));
  if (offset == 0)
    return callIntrinsic(builder, "llvm.arm.sxtb16", word);
  auto both = static_cast<int32_t>((offset & 0xffff) * 0x10001);
  return callIntrinsic(builder, "llvm.arm.sxtab16",
                       {arith::ConstantIntOp::create(builder, both, 32), word});
}

Value memplan::cpu::buildPairProducts(KernelBuilder &builder, Value lhs,
                                      Value rhs, Value sum) {
  return callIntrinsic(builder, "llvm.arm.smlad", {lhs, rhs, sum});
}
