//===- InlineCalls.cpp - Inline the calls that hinder planning ------------===//
//
// Callees are handled first, so that what is inlined has had its own calls
// dealt with. A call that cannot be inlined stays, and memplan-import then says
// which buffers that leaves unplanned.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Calls.h"
#include "Analysis/Ownership.h"
#include "Analysis/Sizes.h"
#include "Support/Nesting.h"
#include "memplan/Dialect/MemPlan.h"
#include "memplan/Passes/Plan.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/Inliner.h"
#include "mlir/Transforms/InliningUtils.h"

namespace memplan {
#define GEN_PASS_DEF_INLINECALLSPASS
#include "memplan/Passes/Plan.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;

/// Inlining a chain of functions that each call the next twice doubles the
/// program at every step.
static constexpr int64_t kMaxInlinedOps = 1'000'000;

namespace {
/// What a function holds, its callees included.
struct Contents {
  int64_t ownOps = 0;
  int depth = 0;
  bool allocates = false;
  /// Such a size may have a bound that only the caller knows.
  bool allocatesDynamically = false;
  /// It may free a buffer that is not its own.
  bool frees = false;
  bool forbidsReuse = false;
  bool growsStack = false;
};

/// Notes the calls that inlining copies, which may need inlining in turn.
struct CallCollector : InlinerInterface {
  using InlinerInterface::InlinerInterface;

  // Upstream's async dialect has no rules for inlining, and needs none.
  bool isLegalToInline(Operation *op, Region *target, bool clones,
                       IRMapping &mapping) const override {
    return isa_and_present<async::AsyncDialect>(op->getDialect()) ||
           InlinerInterface::isLegalToInline(op, target, clones, mapping);
  }
  using InlinerInterface::isLegalToInline;

  void processInlinedBlocks(iterator_range<Region::iterator> blocks) override {
    for (Block &block : blocks)
      block.walk([&](func::CallOp call) { pending.push_back(call); });
  }

  SmallVector<func::CallOp> pending;
};

struct InlineCallsPass : memplan::impl::InlineCallsPassBase<InlineCallsPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry
        .insert<arith::ArithDialect, memref::MemRefDialect, scf::SCFDialect>();
    func::registerInlinerExtension(registry);
    registerSizeBoundModels(registry);
  }
  void runOnOperation() override;
};

class CallInliner {
public:
  CallInliner(ModuleOp module, const InlineCallsPassOptions &options)
      : module(module), calls(module), options(options) {}

  void run();

private:
  func::FuncOp resolve(func::CallOp call);
  Contents survey(FunctionOpInterface function);
  bool mayBringBounds(func::CallOp call) const;
  bool shouldInline(func::CallOp call, func::FuncOp callee);
  void inlineInto(FunctionOpInterface caller);

  ModuleOp module;
  Calls calls;
  InlineCallsPassOptions options;
  SymbolTableCollection tables;
  DenseMap<Operation *, Contents> contents;
  DenseSet<Operation *> inlined;
  int64_t budget = kMaxInlinedOps;
};
} // namespace

func::FuncOp CallInliner::resolve(func::CallOp call) {
  return tables.lookupNearestSymbolFrom<func::FuncOp>(call,
                                                      call.getCalleeAttr());
}

static int getDepth(Operation *op) {
  int depth = 0;
  while ((op = op->getParentOp()))
    ++depth;
  return depth;
}

Contents CallInliner::survey(FunctionOpInterface function) {
  Contents found;
  function.getFunctionBody().walk([&](Operation *op) {
    ++found.ownOps;
    if (op->hasTrait<OpTrait::IsTerminator>())
      found.depth = std::max(found.depth, getDepth(op));
    bool isStack = isa<memref::AllocaOp>(op);
    found.growsStack |= isStack;
    bool allocates = !isStack && hasEffect<MemoryEffects::Allocate>(op);
    found.allocates |= allocates;
    found.allocatesDynamically |=
        allocates && llvm::any_of(op->getResultTypes(), [](Type type) {
          auto buffer = dyn_cast<MemRefType>(type);
          return buffer && !buffer.hasStaticShape();
        });
    found.frees |= hasEffect<MemoryEffects::Free>(op) &&
                   !(isa<memref::DeallocOp>(op) &&
                     op->getOperand(0).getDefiningOp<memref::AllocOp>());
    found.forbidsReuse |= kNoReuseAttr.isSet(op);
    if (auto call = dyn_cast<func::CallOp>(op))
      found.allocates |= contents.lookup(resolve(call)).allocates;
  });
  return found;
}

/// Whether a call may tell its callee more about sizes than the callee knows.
bool CallInliner::mayBringBounds(func::CallOp call) const {
  auto caller = call->getParentOfType<FunctionOpInterface>();
  if (options.hasBounds || !caller.isPublic())
    return true;
  Sizes sizes;
  return llvm::any_of(call.getOperands(), [&](Value operand) {
    auto type = dyn_cast<MemRefType>(operand.getType());
    if (!type)
      return operand.getType().isIndex()
                 ? findUpperBound(operand, sizes).has_value()
                 : operand.getType().isInteger() &&
                       !isa<BlockArgument>(operand);
    return llvm::any_of(llvm::seq(type.getRank()), [&](int64_t dim) {
      // Only an argument's own size is sure to have no other bound.
      return type.isDynamicDim(dim) &&
             (!isa<BlockArgument>(operand) || getDeclaredBound(operand, dim));
    });
  });
}

bool CallInliner::shouldInline(func::CallOp call, func::FuncOp callee) {
  if (!callee || callee.isExternal() || calls.isRecursive(callee))
    return false;
  // Only its name says that the addresses it is given go no further.
  if (callee.getName() == kDeallocHelper)
    return false;
  Contents held = contents.lookup(callee);
  if (getDepth(call) + held.depth > kDeepestNesting)
    return false;
  // Stack buffers are released on return, which an inlined body never does.
  if (held.growsStack && (!isa<FunctionOpInterface>(call->getParentOp()) ||
                          !call->getBlock()->isEntryBlock()))
    return false;
  auto hasBuffer = [](TypeRange types) {
    return llvm::any_of(types, llvm::IsaPred<BaseMemRefType>);
  };
  return options.all || held.forbidsReuse ||
         (held.allocatesDynamically && mayBringBounds(call)) ||
         hasBuffer(call.getResultTypes()) ||
         (held.frees && hasBuffer(call.getOperandTypes())) ||
         (held.allocates && isConcurrent(call));
}

/// Gives a call a region of its own. Most regions take only one block, and some
/// dialects let little or nothing be inlined into theirs.
static void wrapInRegion(func::CallOp call) {
  OpBuilder builder(call);
  auto region = scf::ExecuteRegionOp::create(builder, call.getLoc(),
                                             call.getResultTypes());
  call->replaceAllUsesWith(region);
  Block *body = builder.createBlock(&region.getRegion());
  call->moveBefore(body, body->end());
  scf::YieldOp::create(builder, call.getLoc(), call.getResults());
}

/// Affine ops may not move to where their symbols would be defined in a loop.
static LogicalResult lowerAffineOps(func::FuncOp function) {
  RewritePatternSet patterns(function.getContext());
  populateAffineToStdConversionPatterns(patterns);
  ConversionTarget target(*function.getContext());
  target.addLegalDialect<arith::ArithDialect, memref::MemRefDialect,
                         scf::SCFDialect>();
  return applyPartialConversion(function, target, std::move(patterns));
}

void CallInliner::inlineInto(FunctionOpInterface caller) {
  CallCollector inliner(caller.getContext());
  caller->walk([&](func::CallOp call) { inliner.pending.push_back(call); });
  while (!inliner.pending.empty()) {
    func::CallOp call = inliner.pending.pop_back_val();
    func::FuncOp callee = resolve(call);
    if (!shouldInline(call, callee))
      continue;
    int64_t size = contents.lookup(callee).ownOps;
    if (size > budget) {
      emitRemark(call.getLoc()) << "not inlined: inlining may add at most "
                                << kMaxInlinedOps << " ops to a module";
      return;
    }
    Operation *parent = call->getParentOp();
    if (!inliner.getInterfaceFor(parent) ||
        isa<affine::AffineDialect>(parent->getDialect()) ||
        (!callee.getBody().hasOneBlock() &&
         !isa<FunctionOpInterface, scf::ExecuteRegionOp>(parent)))
      wrapInRegion(call);
    auto tryToInline = [&] {
      return succeeded(inlineCall(inliner, InlinerConfig().getCloneCallback(),
                                  call, callee, &callee.getBody()));
    };
    if (!tryToInline() && (failed(lowerAffineOps(callee)) || !tryToInline()))
      continue;
    call.erase();
    budget -= size;
    inlined.insert(callee);
  }
}

void CallInliner::run() {
  ArrayRef<FunctionOpInterface> functions = calls.getCalleesFirst();
  for (FunctionOpInterface function : functions) {
    inlineInto(function);
    contents[function] = survey(function);
  }

  // Callers come first here, so only live functions keep their callees.
  DenseSet<Operation *> named;
  module.walk([&](SummaryOp summary) {
    if (FlatSymbolRefAttr function = summary.getFunctionAttr())
      named.insert(tables.lookupNearestSymbolFrom(summary, function));
  });
  SmallVector<FunctionOpInterface> dead;
  for (FunctionOpInterface function : llvm::reverse(functions)) {
    if (inlined.contains(function) && function.isPrivate() &&
        !named.contains(function) && !calls.isAddressTaken(function))
      dead.push_back(function);
    else
      function->walk([&](CallOpInterface call) {
        named.insert(call.resolveCallableInTable(&tables));
      });
  }
  for (FunctionOpInterface function : dead)
    function.erase();
}

void InlineCallsPass::runOnOperation() {
  auto stop = [](func::CallOp) { return WalkResult::interrupt(); };
  if (!getOperation().walk(stop).wasInterrupted())
    return markAllAnalysesPreserved();
  CallInliner(getOperation(), {all, hasBounds}).run();
  getOperation().walk([&](func::CallOp) { ++numCalls; });
}
