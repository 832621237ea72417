//===- HostObject.cpp - Host code as an object file -----------------------===//

#include "Backend/Host/HostObject.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace mlir;
using namespace memplan;

/// LLVM calls these where a processor cannot round to bf16, and libgcc has them
/// only from version 13. They round to the nearest, ties to even. A double
/// first rounds to an odd float, so that it is not rounded twice.
static constexpr StringLiteral kRoundToBFloat = R"(
define weak hidden bfloat @__truncsfbf2(float %value) {
  %bits = bitcast float %value to i32
  %high = lshr i32 %bits, 16
  %odd = and i32 %high, 1
  %bias = add i32 %odd, 32767
  %biased = add i32 %bits, %bias
  %rounded = lshr i32 %biased, 16
  %quiet = or i32 %high, 64
  %isNaN = fcmp uno float %value, 0.0
  %chosen = select i1 %isNaN, i32 %quiet, i32 %rounded
  %half = trunc i32 %chosen to i16
  %result = bitcast i16 %half to bfloat
  ret bfloat %result
}
define weak hidden bfloat @__truncdfbf2(double %value) {
  %near = fptrunc double %value to float
  %back = fpext float %near to double
  %bits = bitcast float %near to i32
  %size = call double @llvm.fabs.f64(double %value)
  %nearSize = call double @llvm.fabs.f64(double %back)
  %grew = fcmp ogt double %nearSize, %size
  %excess = zext i1 %grew to i32
  %truncated = sub i32 %bits, %excess
  %inexact = fcmp one double %back, %value
  %sticky = zext i1 %inexact to i32
  %odd = or i32 %truncated, %sticky
  %single = bitcast i32 %odd to float
  %result = call bfloat @__truncsfbf2(float %single)
  ret bfloat %result
})";

std::unique_ptr<Backend>
memplan::createHostBackend(ModuleOp module, const Processor &processor) {
  return Backend::create(module, processor.triple.str(), processor.name,
                         processor.features);
}

/// Several of LLVM's analyses are quadratic in the loops of one function, and a
/// model has hundreds. So each nest becomes a function of its own, and layers
/// that repeat are compiled once.
static LogicalResult separateLoopNests(Backend &backend) {
  size_t ownFunctions = backend.getModule().size();
  // Kernels are apart already, and extraction passes over what is so marked.
  auto kernels =
      llvm::make_filter_range(backend.getModule(), [](llvm::Function &it) {
        return it.getName().starts_with(kKernelPrefix);
      });
  for (llvm::Function &kernel : kernels) {
    kernel.addFnAttr(llvm::Attribute::NoInline);
    kernel.addFnAttr(llvm::Attribute::OptimizeNone);
  }
  if (failed(backend.optimize(
          "function(early-cse,adce,simplifycfg,loop-simplify),loop-extract")))
    return failure();
  for (llvm::Function &kernel : kernels)
    kernel.removeFnAttr(llvm::Attribute::OptimizeNone);
  for (llvm::Function &nest :
       llvm::drop_begin(backend.getModule(), ownFunctions))
    if (!nest.isDeclaration())
      nest.addFnAttr(llvm::Attribute::NoInline);
  return backend.optimize("mergefunc");
}

static LogicalResult optimizeHostCode(Backend &backend, HostWork work) {
  if (work == HostWork::Launches)
    return backend.optimize("function(early-cse,adce),globaldce");
  if (failed(separateLoopNests(backend)))
    return failure();
  return backend.optimize("default<O2>");
}

FailureOr<std::string> memplan::emitHostObject(Backend &backend,
                                               HostWork work) {
  llvm::SMDiagnostic unused;
  // Nothing else may bring a call that a small board would have to link.
  bool roundsToBFloat =
      llvm::any_of(backend.getModule(), [](llvm::Function &it) {
        return llvm::any_of(llvm::instructions(it), [](llvm::Instruction &op) {
          return op.getType()->getScalarType()->isBFloatTy();
        });
      });
  if (failed(optimizeHostCode(backend, work)) ||
      (roundsToBFloat &&
       failed(backend.link(
           llvm::parseAssemblyString(kRoundToBFloat, unused,
                                     backend.getModule().getContext()),
           /*library=*/false))))
    return failure();
  return backend.emit(llvm::CodeGenFileType::ObjectFile,
                      work == HostWork::Launches
                          ? llvm::CodeGenOptLevel::None
                          : llvm::CodeGenOptLevel::Default);
}
