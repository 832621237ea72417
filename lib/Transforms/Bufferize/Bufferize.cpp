//===- Bufferize.cpp - From tensors to buffers ----------------------------===//
//
// Stock passes do the work. Nothing here tries to save memory: that is left to
// memplan-shrink, which serves programs that arrive as buffers too.
//
//===----------------------------------------------------------------------===//

#include "Analysis/BufferFlow.h"
#include "Analysis/Calls.h"
#include "Transforms/Bufferize/Prepare.h"
#include "memplan/Dialect/MemPlan.h"
#include "memplan/Passes/Shrink.h"
#include "mlir/Conversion/Passes.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

#include <map>

namespace memplan {
#define GEN_PASS_DEF_BUFFERIZEPASS
#include "memplan/Passes/Shrink.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;

static constexpr StringLiteral kWritableAttr =
    bufferization::BufferizationDialect::kWritableAttrName;

static bool hasTensor(TypeRange types) {
  return llvm::any_of(types, llvm::IsaPred<TensorType>);
}

static bool usesTensors(Operation *op) {
  if (auto function = dyn_cast<FunctionOpInterface>(op))
    return hasTensor(function.getArgumentTypes()) ||
           hasTensor(function.getResultTypes());
  return hasTensor(op->getOperandTypes()) || hasTensor(op->getResultTypes());
}

/// The first op under `root` that satisfies `test`, or null.
static Operation *findOp(Operation *root,
                         function_ref<bool(Operation *)> test) {
  Operation *found = nullptr;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    found = test(op) ? op : nullptr;
    return found ? WalkResult::interrupt() : WalkResult::advance();
  });
  return found;
}

static LogicalResult markDonated(ModuleOp module, StringRef entry,
                                 ArrayRef<unsigned> arguments) {
  if (arguments.empty())
    return success();
  SmallVector<func::FuncOp> entries;
  for (auto function : module.getOps<func::FuncOp>())
    if (entry.empty() ? function.isPublic() : function.getName() == entry)
      entries.push_back(function);
  if (entries.size() != 1)
    return emitError(module.getLoc(), "donating an argument needs an entry: ")
           << entries.size() << " functions are "
           << (entry.empty() ? "public" : "named '" + entry.str() + "'");
  func::FuncOp function = entries.front();
  for (unsigned index : arguments) {
    if (index >= function.getNumArguments() ||
        !isa<TensorType, BaseMemRefType>(function.getArgumentTypes()[index]))
      return emitError(function.getLoc(), "cannot donate argument ")
             << index << " of @" << function.getName()
             << ", which has no such tensor or buffer";
    kDonatedAttr.set(function, index);
  }
  return success();
}

/// Stock bufferization would write to any argument.
static void protectArguments(func::FuncOp function) {
  Builder builder(function);
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    if (!isa<TensorType>(type))
      continue;
    auto writable = function.getArgAttrOfType<BoolAttr>(index, kWritableAttr);
    if (writable && writable.getValue())
      kDonatedAttr.set(function, index);
    else if (!kDonatedAttr.isSet(function, index))
      function.setArgAttr(index, kWritableAttr, builder.getBoolAttr(false));
  }
}

static LogicalResult checkBufferizable(ModuleOp module) {
  Operation *op = findOp(module, [](Operation *op) {
    return usesTensors(op) && !isa<bufferization::BufferizableOpInterface>(op);
  });
  if (!op)
    return success();
  InFlightDiagnostic error = emitError(op->getLoc())
                             << "'" << op->getName()
                             << "' works on tensors and cannot be bufferized";
  error.attachNote() << "lower it to linalg, tensor or scf ops first";
  return error;
}

/// Whether a buffer's address stays in views that its own block defines, and
/// nothing frees it.
static bool diesWithBlock(Value buffer, const BufferFlow &flow) {
  return !flow.isReturned(buffer) && !flow.getEscape(buffer) &&
         llvm::all_of(flow.getAliases(buffer), [&](Value alias) {
           const BufferFlow::Node &node = flow.getNode(alias);
           return node.frees.empty() &&
                  (alias == buffer ||
                   alias.getDefiningOp<ViewLikeOpInterface>()) &&
                  llvm::all_of(node.accesses, [&](OpOperand *use) {
                    return !isConcurrent(use->getOwner()) &&
                           buffer.getParentBlock()->findAncestorOpInBlock(
                               *use->getOwner());
                  });
         });
}

/// A buffer of dynamic shape cannot be planned without a bound, and would then
/// leak on every call.
static void freeDynamicBuffers(ModuleOp module) {
  SmallVector<memref::AllocOp> buffers;
  module.walk([&](memref::AllocOp alloc) {
    if (!alloc.getType().hasStaticShape())
      buffers.push_back(alloc);
  });
  if (buffers.empty())
    return;
  Calls calls(module);
  std::map<Operation *, BufferFlow> flows;
  for (memref::AllocOp alloc : buffers) {
    auto function = alloc->getParentOfType<FunctionOpInterface>();
    if (!function ||
        !diesWithBlock(
            alloc, flows.try_emplace(function, function, calls).first->second))
      continue;
    OpBuilder builder(&alloc->getBlock()->back());
    memref::DeallocOp::create(builder, alloc.getLoc(), alloc);
  }
}

static void addTosaPasses(OpPassManager &pm) {
  pm.addPass(createTosaToMLProgram());
  OpPassManager &functions = pm.nest<func::FuncOp>();
  functions.addPass(createTosaToSCFPass());
  functions.addPass(tosa::createTosaToLinalgNamed());
  functions.addPass(tosa::createTosaToLinalg());
  functions.addPass(createTosaToArithPass({.includeApplyRescale = true}));
  functions.addPass(createTosaToTensorPass());
}

static void addLinalgPasses(OpPassManager &pm) {
  pm.addPass(createConvertElementwiseToLinalgPass());
  // This pattern makes a load from a tensor's buffer read the tensor, and so
  // miss what was stored there. Clang and GCC spell its name differently.
  pm.addPass(createCanonicalizerPass(GreedyRewriteConfig(),
                                     {"(anonymous namespace)::LoadOfToBuffer",
                                      "{anonymous}::LoadOfToBuffer"}));
}

static void addBufferPasses(OpPassManager &pm) {
  pm.addPass(bufferization::createOneShotBufferizePass(
      {.allowReturnAllocsFromLoops = true,
       .bufferizeFunctionBoundaries = true,
       .functionBoundaryTypeConversion =
           bufferization::LayoutMapOption::IdentityLayoutMap}));
  pm.addPass(createCanonicalizerPass());
}

namespace {
struct Bufferize : memplan::impl::BufferizePassBase<Bufferize> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    OpPassManager pm(ModuleOp::getOperationName());
    addTosaPasses(pm);
    addLinalgPasses(pm);
    addBufferPasses(pm);
    pm.getDependentDialects(registry);
    registry.insert<MemPlanDialect, ml_program::MLProgramDialect>();
  }

  void runOnOperation() override {
    if (failed(markDonated(getOperation(), entry, donate)) ||
        failed(bufferize(getOperation())))
      signalPassFailure();
  }

  LogicalResult bufferize(ModuleOp module);

  LogicalResult runPasses(void (*add)(OpPassManager &)) {
    OpPassManager pm(ModuleOp::getOperationName());
    add(pm);
    return runPipeline(pm, getOperation());
  }
};
} // namespace

LogicalResult Bufferize::bufferize(ModuleOp module) {
  if (!findOp(module, usesTensors)) {
    if (donate.empty() && !findOp(module, llvm::IsaPred<ml_program::GlobalOp>))
      markAllAnalysesPreserved();
    return convertGlobals(module);
  }
  distinguishElidedConstants(module);
  if (findOp(module, [](Operation *op) {
        return isa_and_present<tosa::TosaDialect>(op->getDialect());
      })) {
    decomposeTosa(module);
    if (failed(runPasses(addTosaPasses)))
      return failure();
  }
  if (failed(convertGlobals(module)))
    return failure();
  decomposeAggregates(module);
  if (failed(runPasses(addLinalgPasses)) || failed(checkBufferizable(module)))
    return failure();
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic())
      protectArguments(function);
  if (failed(runPasses(addBufferPasses)))
    return failure();
  freeDynamicBuffers(module);
  return success();
}
