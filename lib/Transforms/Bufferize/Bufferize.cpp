//===- Bufferize.cpp - From tensors to buffers ----------------------------===//
//
// Stock conversions do the work, between steps that keep from them what they
// get wrong. Nothing here tries to save memory: that is left to memplan-shrink,
// which serves programs that arrive as buffers too.
//
//===----------------------------------------------------------------------===//

#include "Support/Entry.h"
#include "Transforms/Bufferize/Buffers.h"
#include "Transforms/Bufferize/CutChains.h"
#include "Transforms/Bufferize/Decompose.h"
#include "Transforms/Bufferize/Prepare.h"
#include "Transforms/Bufferize/Simplify.h"
#include "Transforms/Bufferize/State.h"
#include "Transforms/Bufferize/Tosa.h"
#include "Transforms/Bufferize/Unsigned.h"
#include "memplan/Dialect/MemPlan.h"
#include "memplan/Passes/Shrink.h"
#include "mlir/Conversion/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Pass/PassManager.h"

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
  llvm::Expected<func::FuncOp> found = findEntry(module, entry);
  if (!found)
    return emitError(module.getLoc(), "donating an argument needs an entry: ")
           << toString(found.takeError());
  func::FuncOp function = *found;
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

static void offerDonations(func::FuncOp function) {
  for (BlockArgument argument : function.getArguments())
    if (function.getBody().hasOneBlock() &&
        kDonatedAttr.isSet(function, argument.getArgNumber()))
      (void)llvm::any_of(
          function.front().back().getOperands(),
          [&](Value result) { return offerStorage(argument, result); });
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

static void addLinalgPasses(OpPassManager &pm) {
  pm.addPass(createConvertElementwiseToLinalgPass());
}

/// Only in structured control flow can a temporary be given an owner.
static void addLiftingPasses(OpPassManager &pm) {
  pm.addPass(createLiftControlFlowToSCFPass());
}

static bool branchesOnTensors(Operation *op) {
  return isa<BranchOpInterface>(op) && usesTensors(op);
}

static void addBufferPasses(OpPassManager &pm) {
  pm.addPass(bufferization::createOneShotBufferizePass(
      {.allowReturnAllocsFromLoops = true,
       .bufferizeFunctionBoundaries = true,
       .functionBoundaryTypeConversion =
           bufferization::LayoutMapOption::IdentityLayoutMap}));
}

namespace {
struct Bufferize : memplan::impl::BufferizePassBase<Bufferize> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    OpPassManager pm(ModuleOp::getOperationName());
    addTosaPasses(pm);
    addLinalgPasses(pm);
    addLiftingPasses(pm);
    addBufferPasses(pm);
    pm.getDependentDialects(registry);
    registry.insert<MemPlanDialect, affine::AffineDialect,
                    complex::ComplexDialect, ml_program::MLProgramDialect>();
  }

  void runOnOperation() override {
    if (failed(markDonated(getOperation(), entry, donate)) ||
        failed(bufferize(getOperation())))
      signalPassFailure();
  }

  LogicalResult bufferize(ModuleOp module);
  LogicalResult convertToBuffers(ModuleOp module);

  LogicalResult runPasses(void (*add)(OpPassManager &)) {
    OpPassManager pm(ModuleOp::getOperationName());
    add(pm);
    return runPipeline(pm, getOperation());
  }
};
} // namespace

LogicalResult Bufferize::convertToBuffers(ModuleOp module) {
  if (findOp(module, branchesOnTensors) && failed(runPasses(addLiftingPasses)))
    return failure();
  decomposeTensorOps(module);
  if (failed(runPasses(addLinalgPasses)))
    return failure();
  simplify(module);
  llvm::StringSet<> state = gatherStateAccesses(module);
  if (failed(convertGlobals(module)))
    return failure();
  expandSplats(module);
  if (failed(checkBufferizable(module)))
    return failure();
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic()) {
      protectArguments(function);
      offerDonations(function);
    }
  cutUpdateChains(module);
  hideUnevenResults(module);
  // The program's own casts say what it knows.
  DenseSet<Operation *> given;
  module.walk([&](memref::CastOp cast) { given.insert(cast); });
  if (failed(runPasses(addBufferPasses)))
    return failure();
  module.walk([&](memref::CastOp cast) {
    if (!given.contains(cast))
      copyIfNotDense(cast);
  });
  for (auto function : module.getOps<func::FuncOp>()) {
    computeSizesOnEntry(function);
    shortenReshapes(function);
    raiseLoads(function);
  }
  if (!state.empty())
    simplify(module);
  keepStateInPlace(module, state);
  return success();
}

LogicalResult Bufferize::bufferize(ModuleOp module) {
  if (!findOp(module, usesTensors)) {
    if (donate.empty() && !findOp(module, llvm::IsaPred<ml_program::GlobalOp>))
      markAllAnalysesPreserved();
    return convertGlobals(module);
  }
  distinguishElidedConstants(module);
  // Upstream folds away any pad that keeps a static shape, even one that
  // shifts.
  module.walk([](tensor::PadOp pad) {
    if (!pad.hasZeroLowPad())
      pad.setNofold(true);
  });
  if (findOp(module,
             [](Operation *op) {
               return isa_and_present<tosa::TosaDialect>(op->getDialect());
             }) &&
      failed(convertTosa(module, [&] { return runPasses(addTosaPasses); })))
    return failure();
  convertSignCasts(module);
  // What the program itself allocates, it must free. Rewrites keep a location.
  DenseSet<Location> given;
  module.walk([&](memref::AllocOp alloc) { given.insert(alloc.getLoc()); });
  if (failed(convertToBuffers(module)))
    return failure();
  simplify(module);
  module.walk([&](memref::AllocOp alloc) {
    if (given.contains(alloc.getLoc()))
      return;
    kTemporaryAttr.set(alloc);
    ++numTemporaries;
  });
  return success();
}
