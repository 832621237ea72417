//===- Uses.cpp - What one op does with an address ------------------------===//

#include "Analysis/Uses.h"

#include "Analysis/Calls.h"
#include "Analysis/Completion.h"
#include "Analysis/Ownership.h"
#include "Dialect/ForeignOps.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace memplan;

static UseEffects escapes(StringRef reason) {
  return {.accesses = true, .escape = reason};
}

/// Numbers and completion tokens are the only types known not to hold one.
static bool mayHoldAddress(Type type) {
  if (auto value = dyn_cast<async::ValueType>(type))
    return mayHoldAddress(value.getValueType());
  return !type.isIntOrIndexOrFloat() && !isa<VectorType, ComplexType>(type) &&
         !isToken(type);
}

static void addAddressResults(Operation *op, UseEffects &effects) {
  if (hasSingleEffect<MemoryEffects::Allocate>(op))
    return;
  for (Value result : op->getResults())
    if (mayHoldAddress(result.getType()) &&
        !(isa<AsyncOpInterface>(op) && isForeignToken(result)) &&
        !hasEffect<MemoryEffects::Allocate>(op, result))
      effects.targets.push_back(result);
}

static UseEffects classifyCallUse(OpOperand &use, CallOpInterface call,
                                  const Calls &calls) {
  FunctionOpInterface callee = calls.getCallee(call);
  OperandRange arguments = call.getArgOperands();
  if (!callee || arguments.empty())
    return escapes("is passed to an indirect call");
  Calls::ArgumentFate fate = calls.getFate(
      callee, use.getOperandNumber() - arguments.getBeginOperandIndex());
  UseEffects effects{.accesses = true, .escape = fate.escape};
  if (fate.isReturned)
    addAddressResults(call, effects);
  return effects;
}

SmallVector<Value> memplan::findSuccessorInputs(OpOperand &use) {
  Operation *op = use.getOwner();
  if (auto branch = dyn_cast<BranchOpInterface>(op))
    if (auto input = branch.getSuccessorBlockArgument(use.getOperandNumber()))
      return {*input};

  RegionBranchSuccessorMapping mapping;
  if (auto parent = dyn_cast<RegionBranchOpInterface>(op))
    parent.getSuccessorOperandInputMapping(mapping,
                                           RegionBranchPoint::parent());
  else if (auto yield = dyn_cast<RegionBranchTerminatorOpInterface>(op))
    if (auto parent = dyn_cast<RegionBranchOpInterface>(op->getParentOp()))
      parent.getSuccessorOperandInputMapping(mapping, RegionBranchPoint(yield));
  if (mapping.contains(&use))
    return mapping[&use];

  // A loop that is known never to run gives its body no successor.
  auto loop = dyn_cast<LoopLikeOpInterface>(op->getParentOp());
  if (loop && op->hasTrait<OpTrait::ReturnLike>() &&
      loop.getYieldedValues().size() == op->getNumOperands() &&
      loop->getNumResults() == op->getNumOperands())
    return {loop->getResult(use.getOperandNumber())};
  return {};
}

/// Ops whose interfaces say too little.
static std::optional<UseEffects> classifyKnownUse(OpOperand &use) {
  auto forwardTo = [](Value target, bool accesses = false) {
    return UseEffects{.targets = {target}, .accesses = accesses};
  };
  return TypeSwitch<Operation *, std::optional<UseEffects>>(use.getOwner())
      .Case<memref::DimOp, memref::RankOp, IntervalOp, ContainsOp>(
          [](auto) { return UseEffects(); })
      .Case<memref::DeallocOp, gpu::DeallocOp>(
          [](auto) { return UseEffects{.frees = true}; })
      .Case([&](bufferization::DeallocOp op) {
        return UseEffects{.frees =
                              use.getOperandNumber() < op.getMemrefs().size()};
      })
      .Case<DescriptorOp, TensorMapOp, TextureOp>(
          [&](Operation *op) { return forwardTo(op->getResult(0), true); })
      .Case([&](async::AwaitOp op) { return forwardTo(op.getResult()); })
      .Case<gpu::LaunchFuncOp, memref::DmaStartOp, memref::DmaWaitOp,
            memref::PrefetchOp, affine::AffineDmaStartOp,
            affine::AffineDmaWaitOp, affine::AffinePrefetchOp,
            async::AddToGroupOp, GroupOp>(
          [](auto) { return UseEffects{.accesses = true}; })
      .Case([](memref::ExtractAlignedPointerAsIndexOp op) {
        return onlyDecidesOwnership(op) ? UseEffects()
                                        : escapes("has its address taken");
      })
      .Case([&](memref::ReallocOp) { return escapes("is reallocated"); })
      .Case([&](UnrealizedConversionCastOp op) {
        if (llvm::all_of(op.getResultTypes(), llvm::IsaPred<BaseMemRefType>))
          return UseEffects{.targets = op->getResults()};
        return escapes("has its address taken");
      })
      .Default(std::nullopt);
}

/// Whether `op` could write the operand itself into another operand.
static bool mayStoreOperand(OpOperand &use) {
  Type type = use.get().getType();
  bool isBuffer = isa<BaseMemRefType>(type);
  Operation *op = use.getOwner();
  return llvm::any_of(op->getOperands(), [&](Value other) {
    auto container = dyn_cast<BaseMemRefType>(other.getType());
    if (container && container.getElementType() == type)
      return true;
    return !isBuffer && other != use.get() &&
           other.getType().getDialect().getNamespace() == "llvm";
  });
}

static UseEffects classifyPureUse(OpOperand &use) {
  Operation *op = use.getOwner();
  UseEffects effects;
  // Arithmetic on a descriptor's field still leads to the buffer.
  if (use.get().getType().isIntOrIndex())
    effects.targets = op->getResults();
  else
    addAddressResults(op, effects);
  if (effects.targets.empty() && op->getNumResults() != 0)
    return escapes("is used by an op that may take its address");
  return effects;
}

static UseEffects classifyUseByInterfaces(OpOperand &use, const Calls &calls) {
  Operation *op = use.getOwner();
  if (auto call = dyn_cast<CallOpInterface>(op))
    return classifyCallUse(use, call, calls);
  if (SmallVector<Value> inputs = findSuccessorInputs(use); !inputs.empty())
    return {.targets = {inputs.begin(), inputs.end()}};
  if (op->hasTrait<OpTrait::IsTerminator>()) {
    if (!isa<FunctionOpInterface>(op->getParentOp()) || op->getNumSuccessors())
      return escapes("is yielded to an op with unknown control flow");
    if (use.get().getType().isIntOrIndex())
      return escapes("has its descriptor returned");
    return {.accesses = true, .returns = true};
  }
  if (op->getNumRegions() == 0 && isMemoryEffectFree(op))
    return classifyPureUse(use);
  if (!isa<MemoryEffectOpInterface>(op))
    return escapes("is used by an op with unknown effects");
  if (mayStoreOperand(use))
    return escapes("is stored in memory");
  if (hasEffect<MemoryEffects::Free>(op, use.get()))
    return escapes("is freed by an op that cannot be removed");

  UseEffects effects{.accesses = true};
  addAddressResults(op, effects);
  for (Region &region : op->getRegions())
    for (Value argument : region.getArguments())
      if (mayHoldAddress(argument.getType()))
        effects.targets.push_back(argument);
  return effects;
}

/// Whether an op between the value and its user might keep its region for
/// later, as a closure does.
static bool isCaptured(OpOperand &use) {
  for (Region *region = use.getOwner()->getParentRegion();
       region != use.get().getParentRegion();
       region = region->getParentRegion()) {
    Operation *op = region->getParentOp();
    if (!isa<RegionBranchOpInterface, MemoryEffectOpInterface>(op) &&
        !op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() &&
        !isa<memref::GenericAtomicRMWOp>(op))
      return true;
  }
  return false;
}

UseEffects memplan::classifyUse(OpOperand &use, const Calls &calls) {
  if (isCaptured(use))
    return escapes("is used inside an op with unknown control flow");
  if (std::optional<UseEffects> known = classifyKnownUse(use))
    return *known;
  return classifyUseByInterfaces(use, calls);
}

bool memplan::isOnlyForwarded(Value value) {
  if (Operation *op = value.getDefiningOp())
    return isa<ViewLikeOpInterface, SelectLikeOpInterface,
               RegionBranchOpInterface, memref::ExtractStridedMetadataOp,
               memref::TransposeOp, async::AwaitOp>(op);
  Block *block = value.getParentBlock();
  if (block->isEntryBlock())
    return isa<RegionBranchOpInterface>(block->getParentOp());
  return llvm::all_of(block->getPredecessors(), [](Block *from) {
    return isa<BranchOpInterface>(from->getTerminator());
  });
}
