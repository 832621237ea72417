//===- Check.cpp - A run against the unplanned program --------------------===//

#include "Compiler/Check.h"

#include "Compiler/Reference/Reference.h"
#include "Compiler/Steps.h"
#include "Compiler/Values.h"
#include "Pipelines/Stages.h"
#include "Support/Arrays/Compare.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace memplan;

/// For a program that was placed before we were given it.
static void forgetPlan(ModuleOp module) {
  module.walk([](Operation *op) {
    if (auto interval = dyn_cast<IntervalOp>(op))
      interval.getOverMutable().clear();
    if (isa<SummaryOp, FrameOp>(op))
      op->erase();
    else if (auto placed = dyn_cast<PlaceableOpInterface>(op))
      placed.setOffsetAttr({});
  });
}

/// Runs the program on the device, with every buffer in bytes of its own.
static LogicalResult runWithoutReuse(CheckRequest &request,
                                     const Device &device,
                                     std::vector<Output> &expected) {
  PlanOptions options{
      .target = targetsGPU(request.options) ? request.options.target : "cpu",
      .entry = request.options.entry,
      .effort = Effort::Fast,
      .shrink = ShrinkLevel::None,
      .cpu = "native",
      .reuseLimit = 0};
  MLIRContext *context = request.source.getContext();
  ScopedDiagnosticHandler onlyErrors(context, [](Diagnostic &message) {
    return success(message.getSeverity() != DiagnosticSeverity::Error);
  });
  forgetPlan(request.source);
  CompiledModel compiled;
  PassManager pm(context);
  addCompilePass(pm, options, &compiled);
  if (failed(pm.run(request.source)))
    return failure();
  std::optional<LoadedObject> code =
      loadHostCode(request.source.getLoc(),
                   finishModel(request.source, compiled.program, options.cpu));
  if (!code)
    return failure();
  llvm::Expected<Execution> execution = device.run(
      {compiled.program.artifact, code->getEntry<MemPlanHostEntry>()},
      std::move(request.inputs), CompilerOptions());
  if (!execution)
    return emitError(request.source.getLoc())
           << toString(execution.takeError());
  expected = std::move(execution->outputs);
  return success();
}

/// The interpreter runs no kernel, and knows fewer ops than we can lower. The
/// first line printed says which reference it was.
static LogicalResult runReference(CheckRequest &request, const Device &device,
                                  const runtime::Signature &signature,
                                  std::vector<Output> &expected,
                                  raw_ostream &os) {
  request.options.onActivity("running the reference");
  std::string obstacle;
  FailureOr<std::vector<Array>> results = failure();
  if (hasKernels(request.source))
    obstacle = "it has kernels";
  else
    results =
        interpret(request.source, signature.name, request.inputs, obstacle);
  if (!obstacle.empty()) {
    os << "reference: the program on the same device, with no reuse, since "
          "it cannot be interpreted: "
       << obstacle << "\n";
    return runWithoutReuse(request, device, expected);
  }
  if (failed(results))
    return failure();
  os << "reference: the program as it was read, interpreted\n";
  expected =
      collectOutputs(signature, std::move(*results), std::move(request.inputs));
  return success();
}

static llvm::Error compareOutput(const Output &output, const Array &reference,
                                 double tolerance, raw_ostream &os) {
  if (output.array.shape != reference.shape)
    return llvm::createStringError(llvm::formatv(
        "check failed: '{0}' is {1}, and should be {2}", output.name,
        output.array.describeType(), reference.describeType()));
  Difference difference = compare(output.array, reference);
  std::string error =
      llvm::formatv("'{0}' has a relative error of {1:e1} (allowed {2:e1})",
                    output.name, difference.relativeError, tolerance);
  if (difference.relativeError > tolerance)
    return llvm::createStringError(llvm::formatv(
        "check failed: {0}; element {1} is {2}, and should be {3}", error,
        difference.worstIndex,
        formatNumber(output.array, difference.worstIndex),
        formatNumber(reference, difference.worstIndex)));
  os << "check passed: " << error;
  if (difference.nonFinite > 0)
    os << llvm::formatv(", but {0} of its {1} numbers are infinite or NaN in "
                        "both, and so show nothing",
                        difference.nonFinite, reference.countNumbers());
  os << "\n";
  return llvm::Error::success();
}

llvm::Error memplan::checkOutputs(CheckRequest request, const Device &device,
                                  const runtime::Signature &signature,
                                  ArrayRef<Output> outputs, raw_ostream &os) {
  if (outputs.empty())
    return llvm::createStringError("'" + signature.name +
                                   "' has no output to check");
  std::vector<Output> expected;
  if (failed(runReference(request, device, signature, expected, os)))
    return llvm::createStringError(
        "the reference did not run, so nothing was checked");

  for (auto [output, reference] : llvm::zip(outputs, expected)) {
    double tolerance = getDefaultTolerance(reference.array.element);
    // TF32 has as many digits as f16.
    if (request.options.tf32 && tolerance > 0)
      tolerance = std::max(tolerance,
                           getDefaultTolerance(*ElementType::fromName("f16")));
    if (llvm::Error error =
            compareOutput(output, reference.array,
                          request.options.tolerance.value_or(tolerance), os))
      return error;
  }
  return llvm::Error::success();
}
