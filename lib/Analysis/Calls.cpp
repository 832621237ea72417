//===- Calls.cpp - Who calls whom, and with what effect -------------------===//

#include "Analysis/Calls.h"

#include "Analysis/BufferFlow.h"
#include "Analysis/Completion.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/Analysis/CallGraph.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/ADT/SCCIterator.h"

using namespace mlir;
using namespace memplan;

bool memplan::isConcurrent(Operation *op) {
  for (; !isa<FunctionOpInterface>(op); op = op->getParentOp())
    if (isAsynchronous(op) || mayRunInParallel(*op->getParentRegion()))
      return true;
  return false;
}

Calls::Calls(Operation *module) {
  findUses(module);
  sortCalleesFirst(module);
  for (FunctionOpInterface function : order)
    if (!getCallsTo(function).empty() && !isRecursive(function))
      findFates(function);
  for (FunctionOpInterface function : llvm::reverse(order))
    functions[function].arenaObstacle = findArenaObstacle(function);
}

void Calls::findUses(Operation *module) {
  SymbolTableCollection tables;
  module->walk([&](Operation *op) {
    if (auto call = dyn_cast<CallOpInterface>(op)) {
      auto callee = dyn_cast_if_present<FunctionOpInterface>(
          call.resolveCallableInTable(&tables));
      auto caller = op->getParentOfType<FunctionOpInterface>();
      if (!callee || !caller)
        return;
      callees[op] = callee;
      functions[callee].incoming.push_back(call);
      functions[caller].outgoing.push_back(call);
    } else if (isa<SymbolUserOpInterface>(op) &&
               !isa<gpu::LaunchFuncOp, PlaceableOpInterface, SummaryOp>(op)) {
      op->getAttrDictionary().walk([&](SymbolRefAttr name) {
        if (auto function =
                tables.lookupNearestSymbolFrom<FunctionOpInterface>(op, name))
          functions[function].isAddressTaken = true;
      });
    }
  });
}

void Calls::sortCalleesFirst(Operation *module) {
  using Groups = llvm::scc_iterator<CallGraphNode *,
                                    llvm::GraphTraits<const CallGraphNode *>>;
  const CallGraph graph(module);
  DenseSet<Operation *> seen;
  // The graph's own entry leads only to what is visible from outside.
  module->walk<WalkOrder::PreOrder>([&](FunctionOpInterface root) {
    CallGraphNode *start =
        root.isExternal() ? nullptr : graph.lookupNode(&root.getFunctionBody());
    if (!start || seen.contains(root))
      return WalkResult::skip();
    for (auto group = Groups::begin(start); !group.isAtEnd(); ++group) {
      for (const CallGraphNode *node : *group) {
        auto function = node->isExternal()
                            ? nullptr
                            : dyn_cast<FunctionOpInterface>(
                                  node->getCallableRegion()->getParentOp());
        if (!function || !seen.insert(function).second)
          continue;
        functions[function].isRecursive = group.hasCycle();
        order.push_back(function);
      }
    }
    return WalkResult::skip();
  });
}

/// Whether the function may return while work that it started goes on.
static bool leavesWorkRunning(FunctionOpInterface function) {
  Timeline timeline(function);
  Completion completion(function, timeline);
  return function
      ->walk([&](Operation *op) {
        bool runs = isAsynchronous(op) && !completion.getLastOverlap(op);
        return runs ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

void Calls::findFates(FunctionOpInterface function) {
  BufferFlow flow(function, *this);
  SmallVector<Value> freed;
  for (const auto &[value, node] : flow.getNodes())
    if (!node.frees.empty())
      freed.push_back(value);
  DenseMap<Value, Value> isFreed = flow.findFirstReached(freed);
  bool isUnfinished = leavesWorkRunning(function);

  SmallVector<ArgumentFate> fates;
  for (Value argument : function.getArguments()) {
    ArgumentFate &fate = fates.emplace_back();
    fate.isReturned = flow.isReturned(argument);
    if (!flow.getNodes().contains(argument) || flow.getEscape(argument))
      fate = {.escape = "is passed to a function that may keep it"};
    else if (isFreed.contains(argument))
      fate.escape = "is passed to a function that may free it";
    else if (isUnfinished)
      fate.escape = "is passed to a function that leaves work running";
  }
  functions[function].fates = std::move(fates);
}

StringRef Calls::findArenaObstacle(Operation *function) const {
  if (!isa<func::FuncOp, gpu::GPUFuncOp>(function))
    return "is in a kind of function that cannot be given an arena";
  if (isRecursive(function))
    return "is in a recursive function";
  if (isAddressTaken(function))
    return "is in a function that may be called indirectly";
  for (CallOpInterface call : getCallsTo(function)) {
    if (isConcurrent(call))
      return "is in a function whose calls may overlap in time";
    if (!isa<func::CallOp>(call) ||
        !getArenaObstacle(call->getParentOfType<FunctionOpInterface>()).empty())
      return "is in a function whose caller has no arena to lend it";
  }
  return {};
}

StringRef Calls::getArenaObstacle(Operation *function) const {
  return get(function).arenaObstacle;
}

const Calls::Function &Calls::get(Operation *function) const {
  static const Function unused;
  auto found = functions.find(function);
  return found == functions.end() ? unused : found->second;
}

FunctionOpInterface Calls::getCallee(Operation *call) const {
  return callees.lookup(call);
}

ArrayRef<CallOpInterface> Calls::getCallsTo(Operation *function) const {
  return get(function).incoming;
}

ArrayRef<CallOpInterface> Calls::getCallsFrom(Operation *function) const {
  return get(function).outgoing;
}

bool Calls::isRecursive(Operation *function) const {
  return get(function).isRecursive;
}

bool Calls::isAddressTaken(Operation *function) const {
  return get(function).isAddressTaken;
}

Calls::ArgumentFate Calls::getFate(FunctionOpInterface callee,
                                   unsigned argument) const {
  if (ArrayRef<ArgumentFate> fates = get(callee).fates; argument < fates.size())
    return fates[argument];
  if (argument < callee.getNumArguments() &&
      callee.getArgAttr(argument, kAccessAttr))
    return {};
  return {.escape = callee.isExternal() ? "is passed to an external function"
                                        : "is passed to a recursive function"};
}
