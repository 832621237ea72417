//===- Uniform.cpp - Steps that write one known value ---------------------===//
//
// Exports hold tensors of zeros as constants, and compute masks and scales from
// such tensors at run time. As fills, they take no weights, and fold away.
//
//===----------------------------------------------------------------------===//

#include "Dialect/ForeignOps.h"
#include "Transforms/Shrink/Techniques.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::shrink;

/// The value of every element of `input`, if that is one constant.
static Attribute getUniformValue(const NestOperand &input,
                                 BlockBuffers &buffers) {
  Attribute value;
  if (!input.getType()) {
    matchPattern(input.value, m_Constant(&value));
    return value;
  }
  DenseElementsAttr contents = buffers.getContents(buffers.get(input.value));
  return contents && contents.isSplat() ? contents.getSplatValue<Attribute>()
                                        : value;
}

/// Upstream folds neither of these, which every batch normalisation has.
static Attribute foldRounded(Operation &op, Attribute operand) {
  auto number = dyn_cast<FloatAttr>(operand);
  Type type = op.getResultTypes().front();
  if (!number || !isa<Float32Type, Float64Type>(number.getType()))
    return nullptr;
  double value = number.getValueAsDouble();
  if (isa<math::RsqrtOp>(op))
    return FloatAttr::get(type, 1 / std::sqrt(value));
  auto narrow = dyn_cast<arith::TruncFOp>(op);
  return narrow && !narrow.getRoundingmode() && type.isF32()
             ? FloatAttr::get(type, value)
             : nullptr;
}

Attribute shrink::foldBody(Block &body, DenseMap<Value, Attribute> known) {
  auto get = [&](Value value) {
    Attribute constant = known.lookup(value);
    if (!constant)
      matchPattern(value, m_Constant(&constant));
    return constant;
  };
  for (Operation &op : body.without_terminator()) {
    if (op.getNumResults() == 1 && known.contains(op.getResult(0)))
      continue;
    SmallVector<Attribute> operands =
        llvm::map_to_vector(op.getOperands(), get);
    if (op.getNumRegions() || op.getNumResults() != 1 ||
        isa<linalg::IndexOp>(op) || llvm::is_contained(operands, nullptr))
      return nullptr;
    if (Attribute rounded =
            operands.empty() ? nullptr : foldRounded(op, operands.front())) {
      known[op.getResult(0)] = rounded;
      continue;
    }
    // A folder may change the op that it is given.
    OwningOpRef<Operation *> copy = op.clone();
    SmallVector<OpFoldResult> results;
    if (failed(copy->fold(operands, results)) || results.empty())
      return nullptr;
    auto same = dyn_cast<Value>(results.front());
    known[op.getResult(0)] =
        same ? get(same) : cast<Attribute>(results.front());
  }
  return get(body.back().getOperand(0));
}

bool shrink::replaceByFill(BlockSteps &blockSteps, int position) {
  const std::optional<Nest> &nest = blockSteps[position].nest;
  if (!nest || !nest->isElementwise() || blockSteps[position].isFill() ||
      isa<linalg::FillOp>(nest->op) || hasForeignAttributes(nest->op))
    return false;
  const NestOperand &output = nest->outputs.front();
  if (!nest->getLoopsOfView(output))
    return false;
  DenseMap<Value, Attribute> known;
  Attribute value;
  for (const NestOperand &input : nest->inputs) {
    value = getUniformValue(input, blockSteps.getBuffers());
    if (!value)
      return false;
    if (input.argument)
      known[input.argument] = value;
  }
  if (Block *body = nest->payload.body)
    value = foldBody(*body, std::move(known));
  if (!value ||
      !arith::ConstantOp::isBuildableWith(value,
                                          output.getType().getElementType()) ||
      !output.getType().getElementType().isIntOrFloat())
    return false;
  ImplicitLocOpBuilder builder(nest->op->getLoc(), nest->op);
  Value element = arith::ConstantOp::create(builder, cast<TypedAttr>(value));
  blockSteps.replace(position,
                     linalg::FillOp::create(builder, element, output.value));
  return true;
}
