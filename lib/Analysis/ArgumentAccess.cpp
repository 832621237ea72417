//===- ArgumentAccess.cpp - What a function does with an argument ---------===//

#include "Analysis/ArgumentAccess.h"

#include "Analysis/Uses.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;
using namespace memplan;

static constexpr ArgumentAccess kAnyAccess{true, true};

std::optional<ArgumentAccess>
memplan::getDeclaredAccess(FunctionOpInterface function, unsigned argument) {
  auto text = kAccessAttr.get(function, argument);
  if (!text)
    return std::nullopt;
  return ArgumentAccess{text != "write", text != "read"};
}

ArgumentAccess ArgumentAccessAnalysis::get(FunctionOpInterface function,
                                           unsigned argument) {
  if (!function)
    return kAnyAccess;
  if (auto declared = getDeclaredAccess(function, argument))
    return *declared;
  return function.isExternal() ? kAnyAccess
                               : infer(function.getArgument(argument));
}

ArgumentAccess ArgumentAccessAnalysis::classify(OpOperand &use) {
  Operation *op = use.getOwner();
  unsigned position = use.getOperandNumber();
  if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op))
    return get(symbols.lookupNearestSymbolFrom<FunctionOpInterface>(
                   op, launch.getKernel()),
               position - launch.getKernelOperands().getBeginOperandIndex());
  if (auto call = dyn_cast<CallOpInterface>(op))
    return get(calls.getCallee(op),
               position - call.getArgOperands().getBeginOperandIndex());

  auto interface = dyn_cast<MemoryEffectOpInterface>(op);
  if (!interface)
    return kAnyAccess;
  SmallVector<MemoryEffects::EffectInstance> effects;
  interface.getEffects(effects);
  ArgumentAccess access;
  for (const MemoryEffects::EffectInstance &effect : effects) {
    bool isOurs = effect.getValue() == use.get();
    if ((effect.getValue() && !isOurs) ||
        isa<DescriptorResource>(effect.getResource()))
      continue;
    if (isa<MemoryEffects::Read>(effect.getEffect())) {
      access.reads = true;
      access.reader = isOurs ? op : access.reader;
    } else if (isa<MemoryEffects::Write>(effect.getEffect())) {
      access.writes = true;
      access.writer = isOurs ? op : access.writer;
    }
  }
  return access;
}

ArgumentAccess ArgumentAccessAnalysis::infer(BlockArgument argument) {
  // A recursive call finds this first answer, which is safe.
  auto [known, isNew] = inferred.try_emplace(argument, kAnyAccess);
  if (!isNew)
    return known->second;

  ArgumentAccess total;
  SetVector<Value> aliases;
  aliases.insert(argument);
  DenseSet<Value> views{argument};
  for (size_t next = 0; next < aliases.size(); ++next) {
    bool isView = views.contains(aliases[next]);
    for (OpOperand &use : aliases[next].getUses()) {
      UseEffects effects = classifyUse(use, calls);
      aliases.insert_range(effects.targets);
      if (isView && isa<ViewLikeOpInterface>(use.getOwner()))
        views.insert_range(effects.targets);

      ArgumentAccess access =
          effects.accesses ? classify(use) : ArgumentAccess();
      total.reads |= access.reads || !effects.escape.empty();
      total.writes |= access.writes || !effects.escape.empty();
      if (isView) {
        total.reader = total.reader ? total.reader : access.reader;
        total.writer = total.writer ? total.writer : access.writer;
      }
    }
  }
  return inferred[argument] = total;
}
