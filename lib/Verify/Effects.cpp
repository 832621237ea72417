//===- Effects.cpp - What an op does with the addresses it takes ----------===//

#include "Verify/Effects.h"

#include "Dialect/ForeignOps.h"
#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"

using namespace mlir;
using namespace memplan;

static bool canHoldAddress(Type type) {
  if (auto future = dyn_cast<async::ValueType>(type))
    return canHoldAddress(future.getValueType());
  return !type.isIntOrIndexOrFloat() &&
         !isa<VectorType, ComplexType, TokenType, async::TokenType,
              gpu::AsyncTokenType, gpu::MMAMatrixType,
              nvgpu::DeviceAsyncTokenType>(type);
}

/// Which argument of the callee a call's or a launch's operand is.
static std::optional<unsigned> getArgumentNumber(OpOperand &use) {
  auto launch = dyn_cast<gpu::LaunchFuncOp>(use.getOwner());
  OperandRange arguments =
      launch ? launch.getKernelOperands()
             : cast<CallOpInterface>(use.getOwner()).getArgOperands();
  if (arguments.empty() ||
      use.getOperandNumber() < arguments.getBeginOperandIndex())
    return std::nullopt;
  unsigned number = use.getOperandNumber() - arguments.getBeginOperandIndex();
  return number < arguments.size() ? std::optional(number) : std::nullopt;
}

/// What `callee` promises about the argument that `use` is, or nothing.
static StringAttr getPromisedAccess(FunctionOpInterface callee,
                                    OpOperand &use) {
  std::optional<unsigned> number =
      callee ? getArgumentNumber(use) : std::nullopt;
  if (!number || *number >= callee.getNumArguments())
    return {};
  return kAccessAttr.get(callee, *number);
}

static bool mayBeReturned(OpOperand &use, OpResult result,
                          ModuleFacts &module) {
  FunctionOpInterface callee = module.getCallee(use.getOwner());
  auto facts = module.callees.find(callee);
  if (facts == module.callees.end() || !facts->second.isComplete)
    return !getPromisedAccess(callee, use);
  std::optional<unsigned> number = getArgumentNumber(use);
  return number &&
         llvm::is_contained(facts->second.returned,
                            std::pair(result.getResultNumber(), *number));
}

SmallVector<Value, 1> memplan::getAliasingResults(OpOperand &use,
                                                  ModuleFacts &module) {
  Operation *op = use.getOwner();
  if (op->getNumResults() == 0 || !isSingleStep(op))
    return {};
  if (isa<DescriptorOp>(op))
    return {op->getResult(0)};
  if (auto view = dyn_cast<ViewLikeOpInterface>(op);
      view && view.getViewSource() != use.get())
    return {};

  // Arithmetic on a descriptor's field still leads to its buffer.
  bool isArithmetic =
      use.get().getType().isIntOrIndex() && isMemoryEffectFree(op);
  SmallVector<Value, 1> results;
  for (OpResult result : op->getResults()) {
    if (isArithmetic ? result.getType().isInteger(1)
                     : !canHoldAddress(result.getType()))
      continue;
    if (isa<AsyncOpInterface>(op) && isForeignToken(result))
      continue;
    if (isa<CallOpInterface>(op)
            ? mayBeReturned(use, result, module)
            : !isa<IntervalOp, memref::LoadOp>(op) &&
                  !hasEffect<MemoryEffects::Allocate>(op, result))
      results.push_back(result);
  }
  return results;
}

bool memplan::isReadByBody(OpOperand &use) {
  auto op = dyn_cast<linalg::LinalgOp>(use.getOwner());
  return op && !op.getBlock()->getArgument(use.getOperandNumber()).use_empty();
}

OperandEffects::OperandEffects(Operation *op, ModuleFacts &module)
    : callee(module.getCallee(op)) {
  if (auto interface = dyn_cast<MemoryEffectOpInterface>(op)) {
    interface.getEffects(declared);
    isDeclared = true;
  } else {
    // These only hand their operands on, or free them.
    isDeclared = op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
                 isa<RegionBranchOpInterface, BranchOpInterface, async::AwaitOp,
                     bufferization::DeallocOp>(op);
  }
}

OperandEffects::Effect OperandEffects::get(OpOperand &use) const {
  if (StringAttr promised = getPromisedAccess(callee, use))
    return {promised != "write", promised != "read"};
  if (isa<GroupOp>(use.getOwner()))
    return {false, true};
  if (!isDeclared)
    return {true, true};

  Effect effect{.reads =
                    isa<TensorType>(use.get().getType()) || isReadByBody(use)};
  for (const MemoryEffects::EffectInstance &instance : declared) {
    if (isa<DescriptorResource>(instance.getResource()))
      continue;
    auto *operand = instance.getEffectValue<OpOperand *>();
    // Whoever takes a descriptor may use the buffer behind it.
    if (!isa<BaseMemRefType>(use.get().getType()))
      return {true, true};
    if (operand ? operand != &use
                : instance.getValue() && instance.getValue() != use.get())
      continue;
    effect.reads |= isa<MemoryEffects::Read>(instance.getEffect());
    effect.writes |= isa<MemoryEffects::Write>(instance.getEffect());
  }
  return effect;
}

bool memplan::overwritesAll(OpOperand &use) {
  if (auto copy = dyn_cast<memref::CopyOp>(use.getOwner()))
    return &use == &copy.getTargetMutable() && copy.getSource() != use.get();
  auto op = dyn_cast<linalg::LinalgOp>(use.getOwner());
  return op && op.isDpsInit(&use) && !isReadByBody(use) &&
         op.getMatchingIndexingMap(&use).isPermutation();
}
