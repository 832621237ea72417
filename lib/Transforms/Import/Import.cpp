//===- Import.cpp - Turn temporary allocations into intervals -------------===//
//
// Each function is handled in three phases, so that no decision looks at IR
// that has been rewritten: decide for every allocation, remove the chosen
// ones' deallocations, and replace them.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Calls.h"
#include "Analysis/Lifetimes.h"
#include "Analysis/Sizes.h"
#include "Dialect/Diagnostics.h"
#include "Dialect/Layout.h"
#include "Dialect/ScaledArena.h"
#include "Transforms/Import/BoundChecks.h"
#include "Transforms/Import/Deallocations.h"
#include "Transforms/Import/Instances.h"
#include "Transforms/Import/PoolChooser.h"
#include "Transforms/Import/Scaling.h"
#include "Transforms/Import/Temporaries.h"
#include "Transforms/Import/Transfers.h"
#include "Transforms/Utils/ViewBuilder.h"
#include "memplan/Passes/Plan.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace memplan {
#define GEN_PASS_DEF_IMPORTPASS
#include "memplan/Passes/Plan.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;

namespace {
/// An allocation that can become an interval, and how.
struct Candidate {
  TypedValue<MemRefType> buffer;
  PoolOp pool;
  SmallVector<int64_t> bounds;
  SmallVector<Value, 0> carriers;
  Instances instances;
  AffineMap extents;
};

/// Why an allocation stays one.
struct Refusal {
  StringRef reason;
  Operation *culprit = nullptr;
};

class FunctionImporter {
public:
  FunctionImporter(FunctionOpInterface function, const Calls &calls,
                   PoolChooser &pools, const ImportPassOptions &options);

  LogicalResult run();

private:
  LogicalResult consider(Operation *op);
  std::optional<Refusal> examine(Candidate &candidate);
  AffineMap findExtents(const Candidate &candidate);
  LogicalResult findBounds(Candidate &candidate);
  LogicalResult leaveUnplanned(Operation *op, Refusal refusal) const;
  IntervalOp buildInterval(const Candidate &candidate) const;

  FunctionOpInterface function;
  const Calls &calls;
  PoolChooser &pools;
  const ImportPassOptions &options;
  Sizes sizes;
  Lifetimes lifetimes;
  /// Each buffer's alias that needs the largest alignment.
  DenseMap<Value, Value> strictest;
  SmallVector<Candidate, 0> candidates;
};

struct ImportPass : memplan::impl::ImportPassBase<ImportPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registerSizeBoundModels(registry);
  }
  void runOnOperation() override;
};
} // namespace

/// The alignment that an alias relies on. The heap gives it without being
/// asked, as when bytes are viewed as floats.
static int64_t getAssumedAlignment(Value alias) {
  if (auto assume = alias.getDefiningOp<memref::AssumeAlignmentOp>())
    return assume.getAlignment();
  auto type = dyn_cast<BaseMemRefType>(alias.getType());
  std::optional<Request> element =
      type ? getElementRequest(type.getElementType()) : std::nullopt;
  return element ? element->alignment : 1;
}

FunctionImporter::FunctionImporter(FunctionOpInterface function,
                                   const Calls &calls, PoolChooser &pools,
                                   const ImportPassOptions &options)
    : function(function), calls(calls), pools(pools), options(options),
      lifetimes(function, calls) {
  auto values = llvm::to_vector(lifetimes.getFlow().getNodes().keys());
  llvm::stable_sort(values, [](Value lhs, Value rhs) {
    return getAssumedAlignment(lhs) > getAssumedAlignment(rhs);
  });
  strictest = lifetimes.getFlow().findFirstReached(values);
}

static ValueRange getDynamicSizes(Operation *allocation) {
  if (auto device = dyn_cast<gpu::AllocOp>(allocation))
    return device.getDynamicSizes();
  return cast<memref::AllocOp>(allocation).getDynamicSizes();
}

/// Null unless the buffer can follow the shapes of the function's arguments.
AffineMap FunctionImporter::findExtents(const Candidate &candidate) {
  Operation *op = candidate.buffer.getDefiningOp();
  MemRefType type = candidate.buffer.getType();
  ScalingAttr scaling = kScalingAttr.get(function);
  if (!scaling || !isa<memref::AllocOp>(op) || type.getMemorySpace() ||
      op->hasAttr(kPoolAttr) || !type.getLayout().isIdentity() ||
      candidate.instances.getCount() > 1 || !candidate.carriers.empty())
    return {};
  SmallVector<AffineExpr> extents;
  for (Value size : getDynamicSizes(op))
    if (!extents.emplace_back(sizes.getExtent(sizes.get(size), function)))
      return {};
  return AffineMap::get(0, scaling.getSizes().size(), extents,
                        op->getContext());
}

/// Finds the largest size of each dimension, at the sizes that are planned for.
LogicalResult FunctionImporter::findBounds(Candidate &candidate) {
  Operation *op = candidate.buffer.getDefiningOp();
  MemRefType type = candidate.buffer.getType();
  auto declared = kBoundsAttr.get(op);
  candidate.extents = findExtents(candidate);
  candidate.bounds.assign(type.getShape());
  for (auto [dim, bound] : llvm::enumerate(candidate.bounds)) {
    if (!type.isDynamicDim(dim))
      continue;
    unsigned index = type.getDynamicDimIndex(dim);
    std::optional<int64_t> proven =
        findUpperBound(getDynamicSizes(op)[index], sizes);
    if (candidate.extents)
      proven =
          std::min(proven.value_or(kMaxBytes),
                   // An empty range would be kept apart from nothing.
                   std::max<int64_t>(
                       evaluateExtent(candidate.extents.getResult(index),
                                      kScalingAttr.get(function).getSizes()),
                       1));
    if (!proven && !declared)
      return failure();
    bound = std::min(proven.value_or(kMaxBytes),
                     declared ? declared[dim] : kMaxBytes);
  }
  return success();
}

std::optional<Refusal> FunctionImporter::examine(Candidate &candidate) {
  Operation *op = candidate.buffer.getDefiningOp();
  MemRefType type = candidate.buffer.getType();
  for (StringRef obstacle :
       {calls.getArenaObstacle(function), candidate.instances.getObstacle()})
    if (!obstacle.empty())
      return Refusal{obstacle};
  if (lifetimes.getFlow().isReturned(candidate.buffer) &&
      !calls.getCallsTo(function).empty())
    return Refusal{"is returned by a function that was not inlined"};

  Lifetime lifetime = lifetimes.get(candidate.buffer);
  if (lifetime.escape && !lifetime.escape->isField)
    return Refusal{lifetime.escape->reason, lifetime.escape->op};
  candidate.carriers = lifetime.carriers;
  if (!llvm::all_of(ValueRange(lifetime.carriers).getTypes(),
                    llvm::IsaPred<BaseMemRefType>))
    return Refusal{"reaches its loop's next trip in a value that is no memref"};
  if (!lifetime.carriers.empty() && isConcurrent(op))
    return Refusal{"is carried by a loop inside concurrent work"};

  if (!getElementRequest(type.getElementType()))
    return Refusal{"has elements of unknown size"};
  if (!type.hasStaticShape() && failed(findBounds(candidate)))
    return Refusal{"has a dynamic size with no known bound; declare one with "
                   "'memplan.bounds'"};
  if (!getSpan(type, candidate.bounds))
    return Refusal{"has a layout without static, non-negative strides"};
  return std::nullopt;
}

LogicalResult FunctionImporter::leaveUnplanned(Operation *op,
                                               Refusal refusal) const {
  std::string reason = ("it " + refusal.reason).str();
  if (!op->hasAttr(kUnplannedAttr))
    kUnplannedAttr.set(op, StringAttr::get(op->getContext(), reason));
  bool requirePlanned = options.requirePlanned;
  InFlightDiagnostic message = requirePlanned
                                   ? emitKind(op->getLoc(), Kind::Unplanned)
                                   : emitRemark(op->getLoc());
  message << describeBuffer(op) << " is left unplanned: " << reason;
  if (refusal.culprit)
    message.attachNote(refusal.culprit->getLoc()) << "by this op";
  if (requirePlanned)
    attachRemedy(message, Kind::Unplanned);
  return failure(requirePlanned);
}

/// A buffer that stays on the heap is refused too if its size would wrap.
static LogicalResult checkSize(Operation *op, MemRefType type) {
  std::optional<Request> request = getRequest(type);
  if (!request || !request->size.overflowed())
    return success();
  return emitViolation(op->getLoc(), describeBuffer(op),
                       checkRange({}, 0, *request).getViolation(), {});
}

LogicalResult FunctionImporter::consider(Operation *op) {
  auto buffer = cast<TypedValue<MemRefType>>(Value(op->getResult(0)));
  if (failed(checkSize(op, buffer.getType())))
    return failure();
  if (isEntry(function, calls) && !options.planResults &&
      lifetimes.getFlow().isReturned(buffer))
    return success();
  if (op->hasAttr(kUnplannedAttr))
    return leaveUnplanned(op, {"is marked 'memplan.unplanned'"});
  if (!isa<memref::AllocOp, gpu::AllocOp>(op))
    return leaveUnplanned(op, {"is made by an op that cannot use an arena"});

  Candidate candidate{.buffer = buffer, .instances = Instances(op)};
  if (std::optional<Refusal> refusal = examine(candidate))
    return leaveUnplanned(op, *refusal);
  candidate.pool = pools.choose(op);
  if (!candidate.pool)
    return failure();
  candidates.push_back(std::move(candidate));
  return success();
}

IntervalOp FunctionImporter::buildInterval(const Candidate &candidate) const {
  Operation *op = candidate.buffer.getDefiningOp();
  MemRefType type = candidate.buffer.getType();
  OpBuilder builder(op);
  if (auto declared = kBoundsAttr.get(op))
    buildBoundChecks(builder, op->getLoc(), describeBuffer(op), type,
                     getDynamicSizes(op), declared);
  Value slot;
  if (candidate.instances.getCount() > 1)
    slot = candidate.instances.buildIndex(builder, op->getLoc());

  auto interval = IntervalOp::create(builder, op->getLoc(), type,
                                     FlatSymbolRefAttr::get(candidate.pool),
                                     getDynamicSizes(op));
  if (!candidate.bounds.empty())
    interval.setBounds(ArrayRef(candidate.bounds));
  if (candidate.extents)
    interval.setExtents(candidate.extents);
  if (slot)
    interval.getSlotMutable().assign(slot);
  interval.getAvoidingMutable().assign(candidate.carriers);
  if (slot || !candidate.carriers.empty())
    interval.setSlots(candidate.instances.getCount() +
                      candidate.carriers.size());
  interval.setLabelAttr(kNameAttr.get(op));
  interval.setNoReuse(kNoReuseAttr.isSet(op));
  interval.setReturned(lifetimes.getFlow().isReturned(candidate.buffer));

  if (auto host = dyn_cast<memref::AllocOp>(op))
    interval.setAlignmentAttr(host.getAlignmentAttr());
  int64_t assumed = getAssumedAlignment(strictest.lookup(candidate.buffer));
  if (int64_t own = interval.getSlotRequest().alignment; own % assumed != 0)
    interval.setAlignment(commonAlignment(own, assumed).valueOr(own));
  return interval;
}

/// Whether `op` takes a new memref from the heap.
static bool allocatesOnHeap(Operation *op) {
  return op->getNumResults() != 0 && isa<MemRefType>(op->getResultTypes()[0]) &&
         isa<memref::AllocOp, memref::ReallocOp, gpu::AllocOp,
             bufferization::CloneOp>(op);
}

LogicalResult FunctionImporter::run() {
  bool refused = false;
  function->walk([&](Operation *op) {
    if (allocatesOnHeap(op))
      refused |= failed(consider(op));
  });
  if (refused)
    return failure();

  llvm::MapVector<Value, PoolOp> planned;
  for (const Candidate &candidate : candidates)
    planned[candidate.buffer] = candidate.pool;
  removeDeallocations(lifetimes.getFlow(), planned);

  SmallVector<IntervalOp> intervals =
      llvm::map_to_vector(candidates, [&](const Candidate &candidate) {
        return buildInterval(candidate);
      });
  for (auto [candidate, interval] : llvm::zip_equal(candidates, intervals)) {
    Operation *op = candidate.buffer.getDefiningOp();
    candidate.buffer.replaceAllUsesWith(interval);
    forwardToken(op);
    op->erase();
  }
  return success();
}

/// Spells a clone as an allocation and a copy.
static void expandClone(bufferization::CloneOp clone) {
  auto type = dyn_cast<MemRefType>(clone.getType());
  if (!type)
    return;
  MemRefType dense = MemRefType::Builder(type).setLayout({});
  if (!memref::CastOp::areCastCompatible({dense}, {type}))
    return;
  IRRewriter rewriter(clone);
  rewriter.replaceOp(clone, createHeapCopy(rewriter, clone.getInput(), type));
}

void ImportPass::runOnOperation() {
  ModuleOp module = getOperation();
  module.walk(expandClone);
  if (dynamicBound != kMaxBytes &&
      failed(declareArgumentBounds(module, dynamicBound)))
    return signalPassFailure();
  if (io == IOMode::Workspace)
    insertTransfers(module);
  module.walk(buildArgumentBoundChecks);

  Calls calls(module);
  DenseMap<Operation *, ScalingAttr> scalings;
  for (FunctionOpInterface function : calls.getCalleesFirst())
    if (typicalSize > 0 && isEntry(function, calls) &&
        calls.getCallsTo(function).empty())
      scalings[function] = chooseScaling(function, typicalSize, capacity);
  PoolChooser pools;
  ImportPassOptions options{requirePlanned, planResults, dynamicBound};
  for (FunctionOpInterface function : calls.getCalleesFirst()) {
    if (isEntry(function, calls))
      separateResults(function, calls);
    if (ScalingAttr scaling = scalings.lookup(function))
      kScalingAttr.set(function, scaling);
    if (failed(FunctionImporter(function, calls, pools, options).run()))
      signalPassFailure();
    bool scales = false;
    function.walk([&](IntervalOp interval) {
      scales |= interval.getExtents().has_value();
      ++numIntervals;
    });
    if (!scales)
      function->removeAttr(kScalingAttr);
  }
  freeTemporaries(module);
}
