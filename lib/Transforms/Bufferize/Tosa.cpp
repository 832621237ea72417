//===- Tosa.cpp - From TOSA to linalg on tensors --------------------------===//

#include "Transforms/Bufferize/Tosa.h"

#include "Transforms/Bufferize/Rescale.h"
#include "Transforms/Bufferize/Unsigned.h"
#include "mlir/Conversion/Passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;
using namespace memplan;

void memplan::addTosaPasses(OpPassManager &pm) {
  pm.addPass(createTosaToMLProgram());
  OpPassManager &functions = pm.nest<func::FuncOp>();
  functions.addPass(createTosaToSCFPass());
  functions.addPass(tosa::createTosaToLinalgNamed());
  functions.addPass(tosa::createTosaToLinalg());
  functions.addPass(createTosaToArithPass());
  functions.addPass(createTosaToTensorPass());
}

/// Upstream starts a maximum from the lowest finite number, and pads with it.
static void startFromInfinity(arith::ConstantOp constant) {
  auto value = dyn_cast<FloatAttr>(constant.getValue());
  if (!value || !value.getValue().isLargest() ||
      !APFloat::semanticsHasInf(value.getValue().getSemantics()) ||
      !llvm::all_of(constant->getUsers(),
                    llvm::IsaPred<linalg::FillOp, tensor::YieldOp>))
    return;
  constant.setValueAttr(FloatAttr::get(
      value.getType(), APFloat::getInf(value.getValue().getSemantics(),
                                       value.getValue().isNegative())));
}

LogicalResult memplan::convertTosa(ModuleOp module,
                                   function_ref<LogicalResult()> run) {
  RewritePatternSet patterns(module.getContext());
  tosa::populateTosaDecomposeTransposeConv(module.getContext(), patterns);
  walkAndApplyPatterns(module, std::move(patterns));
  DenseSet<Operation *> given;
  DenseSet<Location> extremes;
  module.walk([&](Operation *op) {
    if (isa<arith::ConstantOp>(op))
      given.insert(op);
    if (isa<tosa::ReduceMaxOp, tosa::ReduceMinOp, tosa::MaxPool2dOp,
            tosa::ArgMaxOp>(op))
      extremes.insert(op->getLoc());
    if (isa_and_present<tosa::TosaDialect>(op->getDialect()))
      prepareUnsigned(op);
  });
  if (failed(run()))
    return failure();
  lowerRescales(module);
  module.walk([&](Operation *op) {
    auto constant = dyn_cast<arith::ConstantOp>(op);
    if (constant && !given.contains(op) && extremes.contains(op->getLoc()))
      startFromInfinity(constant);
  });
  return success();
}
