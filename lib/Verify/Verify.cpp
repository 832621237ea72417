//===- Verify.cpp - Checks placed IR, whoever placed it -------------------===//
//
// Checks the module's ranges and kernels, and then each function after those
// that it calls, since a callee's buffers lie in its caller's arena.
//
//===----------------------------------------------------------------------===//

#include "memplan/Passes/Verify.h"

#include "Dialect/Pools.h"
#include "Verify/Checks.h"
#include "mlir/Analysis/CallGraph.h"
#include "llvm/ADT/SCCIterator.h"

namespace memplan {
#define GEN_PASS_DEF_VERIFYPASS
#include "memplan/Passes/Verify.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;

PlaceableOpInterface memplan::getPlaced(Value origin, ModuleFacts &facts) {
  Operation *op = origin.getDefiningOp();
  if (auto address = dyn_cast_if_present<AddressOfOp>(op))
    op = lookupOutward(op, address.getStorageAttr(), &facts.tables);
  auto placed = dyn_cast_if_present<PlaceableOpInterface>(op);
  return placed && getExtent(placed) ? placed : nullptr;
}

/// Functions that call one another have one frame between them.
static void findFrames(ArrayRef<FunctionOpInterface> cycle,
                       ModuleFacts &facts) {
  llvm::SmallMapVector<PoolOp, Extent, 2> frames;
  for (FunctionOpInterface function : cycle)
    function->walk([&](Operation *op) {
      if (isa<IntervalOp, LocalOp>(op) && !op->use_empty()) {
        auto buffer = cast<PlaceableOpInterface>(op);
        if (std::optional<Extent> extent = getExtent(buffer))
          frames[getPool(buffer, &facts.tables)].cover(*extent);
      } else if (isa<CallOpInterface>(op)) {
        for (auto [pool, extent] :
             facts.callees.lookup(facts.getCallee(op)).frames)
          frames[pool].cover(extent);
      }
    });
  frames.remove_if([](auto &frame) { return !frame.second.end; });
  for (FunctionOpInterface function : cycle)
    facts.callees[function].frames = frames;
}

/// Records which arguments may be returned. No planned buffer may be.
static bool outlivesCall(Value buffer, FunctionOpInterface function) {
  auto interval = buffer.getDefiningOp<IntervalOp>();
  if (!interval)
    return buffer.getDefiningOp<AddressOfOp>();
  auto uses = SymbolTable::getSymbolUses(function, function->getParentOp());
  return interval.getReturned() && uses &&
         llvm::all_of(*uses, [](const SymbolTable::SymbolUse &use) {
           return isa<SummaryOp>(use.getUser());
         });
}

static LogicalResult checkReturns(const Program &program, CalleeFacts &facts) {
  Verdict verdict;
  for (Block &block : program.getFunction().getFunctionBody()) {
    if (block.empty() || !block.back().hasTrait<OpTrait::ReturnLike>())
      continue;
    for (OpOperand &use : block.back().getOpOperands())
      for (Value origin : program.getOrigins(use.get())) {
        if (auto argument = dyn_cast<BlockArgument>(origin))
          facts.returned.emplace_back(use.getOperandNumber(),
                                      argument.getArgNumber());
        else if (!outlivesCall(origin, program.getFunction()) &&
                 isa<BaseMemRefType>(use.get().getType()))
          verdict &= emitRefusal(block.back().getLoc(), Kind::LiveOverlap)
                     << describeBuffer(origin.getDefiningOp())
                     << " is returned, but its bytes serve other buffers once "
                        "its function ends";
      }
  }
  facts.isComplete = true;
  return verdict;
}

static LogicalResult checkFunction(FunctionOpInterface function,
                                   ModuleFacts &facts) {
  Program program(function, facts);
  Verdict verdict;
  verdict &= checkReturns(program, facts.callees[function]);
  verdict &= checkFrames(program, facts);
  verdict &= checkBounds(program, facts);
  verdict &= checkDescriptors(program, facts);
  verdict &= checkSlots(program);
  verdict &= checkContents(program);
  verdict &= checkRaces(program);
  verdict &= checkTransfers(program, facts);
  return verdict;
}

static LogicalResult checkFunctions(ModuleOp module, ModuleFacts &facts) {
  Verdict verdict;
  const CallGraph calls(module);
  for (auto nodes = llvm::scc_begin(&calls); !nodes.isAtEnd(); ++nodes) {
    SmallVector<FunctionOpInterface> cycle;
    for (const CallGraphNode *node : *nodes)
      if (!node->isExternal())
        if (auto function = dyn_cast<FunctionOpInterface>(
                node->getCallableRegion()->getParentOp()))
          cycle.push_back(function);
    findFrames(cycle, facts);
    for (FunctionOpInterface function : cycle)
      verdict &= checkFunction(function, facts);
  }
  return verdict;
}

namespace {
struct Verify : memplan::impl::VerifyPassBase<Verify> {
  using Base::Base;

  void runOnOperation() override {
    ModuleFacts facts(getOperation());
    Verdict verdict;
    verdict &= checkRanges(getOperation(), capacity, facts);
    verdict &= checkKernels(getOperation(), facts);
    verdict &= checkFunctions(getOperation(), facts);
    if (failed(verdict)) {
      ++numRefused;
      signalPassFailure();
    }
    markAllAnalysesPreserved();
  }
};
} // namespace
