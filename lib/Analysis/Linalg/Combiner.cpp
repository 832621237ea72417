//===- Combiner.cpp - Reductions that may be reordered --------------------===//

#include "Analysis/Linalg/Combiner.h"

#include "Analysis/Memory/Alignment.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace memplan;

TypedAttr Combiner::getIdentity() const {
  TypedAttr identity = *arith::getNeutralElement(op);
  if (auto real = dyn_cast<FloatAttr>(identity))
    return FloatAttr::get(type, real.getValueAsDouble());
  return identity;
}

static bool isSumOfProducts(Operation *sum, Operation *product) {
  return (isa<arith::AddFOp>(sum) && isa_and_present<arith::MulFOp>(product)) ||
         (isa<arith::AddIOp>(sum) && isa_and_present<arith::MulIOp>(product));
}

static std::optional<Combiner> matchCombiner(const Access &output,
                                             Value yielded) {
  Operation *op = yielded.getDefiningOp();
  Type type = yielded.getType();
  if (!output.isRead || !output.argument.hasOneUse() || !yielded.hasOneUse() ||
      op != *output.argument.user_begin() ||
      !(isPackable(type) || type.isInteger(1)) ||
      !isa<arith::AddFOp, arith::AddIOp, arith::AndIOp, arith::MaximumFOp,
           arith::MaxNumFOp, arith::MaxSIOp, arith::MaxUIOp, arith::MinimumFOp,
           arith::MinNumFOp, arith::MinSIOp, arith::MinUIOp, arith::MulFOp,
           arith::MulIOp, arith::OrIOp, arith::XOrIOp>(op) ||
      !arith::getNeutralElement(op))
    return std::nullopt;

  if (isa<FloatType>(type) && type.getIntOrFloatBitWidth() < 32)
    type = Float32Type::get(type.getContext());
  Value term = op->getOperand(op->getOperand(0) == output.argument ? 1 : 0);
  Operation *product = term.getDefiningOp();
  if (isSumOfProducts(op, product) && product->getBlock() == op->getBlock())
    return Combiner{op, {product->getOperand(0), product->getOperand(1)}, type};
  return Combiner{op, {term}, type};
}

SmallVector<Combiner, 1> memplan::matchCombiners(const Stage &stage) {
  if (!stage.hasStillOutputs() || !stage.getGathered())
    return {};

  SmallVector<Combiner, 1> combiners;
  for (auto [output, yielded] :
       llvm::zip(stage.getOutputs(),
                 stage.op.getBlock()->getTerminator()->getOperands())) {
    std::optional<Combiner> combiner = matchCombiner(output, yielded);
    if (!combiner)
      return {};
    combiners.push_back(*combiner);
  }
  return combiners;
}
