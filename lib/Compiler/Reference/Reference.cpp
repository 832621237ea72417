//===- Reference.cpp - A program's results, without MemPlan ---------------===//

#include "Compiler/Reference/Reference.h"

#include "Compiler/Reference/Interpreter.h"
#include "mlir/Conversion/Passes.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::reference;

/// Leaves the ops that the interpreter knows, which upstream converts wrongly.
static LogicalResult convertMostOfTosa(ModuleOp module) {
  ConversionTarget target(*module.getContext());
  target.markUnknownOpDynamicallyLegal([](Operation *op) {
    return !isa_and_present<tosa::TosaDialect>(op->getDialect());
  });
  target.addLegalOp<tosa::CastOp, tosa::MaxPool2dOp, tosa::ReduceMaxOp,
                    tosa::ReduceMinOp>();
  // Later passes convert these.
  target.addLegalOp<tosa::ApplyScaleOp, tosa::ConcatOp, tosa::ConstOp,
                    tosa::ConstShapeOp, tosa::PadOp, tosa::ReshapeOp,
                    tosa::SliceOp>();
  TypeConverter unchanged;
  unchanged.addConversion([](Type type) { return type; });
  RewritePatternSet patterns(module.getContext());
  tosa::populateTosaToLinalgConversionPatterns(unchanged, &patterns);
  tosa::populateTosaToLinalgNamedConversionPatterns(unchanged, &patterns, {});
  return applyPartialConversion(module, target, std::move(patterns));
}

static LogicalResult lowerForInterpreter(ModuleOp module) {
  // Conversions fold, and upstream folds away a pad that only shifts.
  module.walk([](tensor::PadOp pad) { pad.setNofold(true); });
  PassManager before(module.getContext()), after(module.getContext());
  before.addPass(createTosaToMLProgram());
  before.addNestedPass<func::FuncOp>(createTosaToSCFPass());
  after.addPass(createTosaToArithPass({.includeApplyRescale = true}));
  after.addPass(createTosaToTensorPass());
  after.addPass(createLowerAffinePass());
  module.getContext()
      ->loadDialect<index::IndexDialect, linalg::LinalgDialect,
                    math::MathDialect>();
  if (failed(before.run(module)) || failed(convertMostOfTosa(module)) ||
      failed(after.run(module)))
    return failure();
  module.walk([](tosa::ConstShapeOp shape) {
    if (shape->use_empty())
      shape.erase();
  });
  return success();
}

static Array toArray(const Datum &datum, Type type) {
  Type element = getElementTypeOrSelf(type);
  Shaped dense =
      datum.storage ? datum.clone() : Shaped::create(*Format::of(element), {});
  if (!datum.storage)
    dense.set({}, datum.scalar);
  return {*ElementType::fromName(debugString(element)),
          {dense.sizes.begin(), dense.sizes.end()},
          std::move(*dense.storage)};
}

FailureOr<std::vector<Array>> memplan::interpret(ModuleOp source,
                                                 StringRef entry,
                                                 std::vector<Array> &arguments,
                                                 std::string &obstacle) {
  OwningOpRef<ModuleOp> module = source.clone();
  {
    ScopedDiagnosticHandler keep(source.getContext(), [&](Diagnostic &message) {
      if (obstacle.empty() &&
          message.getSeverity() == DiagnosticSeverity::Error)
        obstacle = message.str();
    });
    if (failed(lowerForInterpreter(*module)))
      return failure();
  }
  auto function = module->lookupSymbol<func::FuncOp>(entry);
  Data given;
  for (auto [array, type] : llvm::zip(arguments, function.getArgumentTypes())) {
    std::optional<Format> format = Format::of(getElementTypeOrSelf(type));
    if (!format) {
      obstacle = "it takes " + debugString(type);
      return failure();
    }
    Shaped shaped = Shaped::create(*format, array.shape);
    *shaped.storage = array.bytes;
    given.push_back(isa<ShapedType>(type) ? Datum(shaped) : shaped.get({}));
  }

  Interpreter interpreter;
  FailureOr<Data> returned = interpreter.call(function, given);
  obstacle = interpreter.getObstacle();
  if (failed(returned))
    return failure();
  for (auto [array, datum] : llvm::zip(arguments, given))
    if (datum.storage)
      array.bytes = *datum.storage;
  std::vector<Array> results;
  for (auto [datum, type] : llvm::zip(*returned, function.getResultTypes()))
    results.push_back(toArray(datum, type));
  return results;
}
