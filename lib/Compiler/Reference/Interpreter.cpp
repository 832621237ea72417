//===- Interpreter.cpp - Control flow, and scalars ------------------------===//

#include "Compiler/Reference/Interpreter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace memplan::reference;

static constexpr int kDeepestCall = 2000;

Data Interpreter::get(ValueRange range) {
  Data data;
  for (Value value : range)
    data.push_back(get(value));
  return data;
}

Indices Interpreter::getIndices(ValueRange range) {
  return llvm::map_to_vector<6>(
      range, [&](Value value) { return get(value).scalar.integer; });
}

Indices Interpreter::getIndices(ArrayRef<OpFoldResult> mixed) {
  return llvm::map_to_vector<6>(mixed, [&](OpFoldResult index) {
    auto value = dyn_cast<Value>(index);
    return (value ? get(value).scalar : toCell(cast<Attribute>(index))).integer;
  });
}

Shaped Interpreter::take(OpOperand &use) {
  Value value = use.get();
  Shaped &held = values[value];
  bool isLastUse =
      value.hasOneUse() && value.getParentBlock() == use.getOwner()->getBlock();
  if (!isLastUse || held.storage.use_count() != 1 ||
      llvm::is_contained(held.strides, 0))
    return held.clone();
  return std::exchange(held, {});
}

LogicalResult Interpreter::refuse(Operation *op) {
  obstacle = "it has '" + op->getName().getStringRef().str() + "'";
  return failure();
}

const LaneFunction &Interpreter::getFunction(Operation *op) {
  auto [entry, isNew] = functions.try_emplace(op);
  if (isNew)
    entry->second = getLaneFunction(op);
  return entry->second;
}

FailureOr<Data> Interpreter::call(FunctionOpInterface function,
                                  Data arguments) {
  if (!function || function.isExternal() || depth == kDeepestCall) {
    obstacle = "it calls an external function, or calls too deeply";
    return failure();
  }
  llvm::SaveAndRestore frame(depth, depth + 1);
  DenseMap<Value, Datum> callers =
      std::exchange(values, DenseMap<Value, Datum>());
  Result results = runRegion(function.getFunctionBody(), std::move(arguments));
  values = std::move(callers);
  return results;
}

const Interpreter::Releases &Interpreter::getReleases(Block &block) {
  auto [entry, isNew] = releases.try_emplace(&block);
  if (!isNew)
    return entry->second;
  auto add = [&](Value value) {
    Operation *last = nullptr;
    for (Operation *user : value.getUsers()) {
      user = block.findAncestorOpInBlock(*user);
      if (!user)
        return;
      if (!last || last->isBeforeInBlock(user))
        last = user;
    }
    if (isa<ShapedType>(value.getType()))
      entry->second[last].push_back(value);
  };
  llvm::for_each(block.getArguments(), add);
  for (Operation &op : block)
    llvm::for_each(op.getResults(), add);
  return entry->second;
}

/// Runs all but the terminator.
LogicalResult Interpreter::runBlock(Block &block, Data arguments) {
  for (auto [argument, datum] : llvm::zip(block.getArguments(), arguments))
    values[argument] = std::move(datum);
  const Releases &dead = getReleases(block);
  for (Operation &op : block.without_terminator()) {
    Result results = run(&op);
    if (failed(results))
      return failure();
    for (Value value : dead.lookup(&op))
      values.erase(value);
    for (auto [result, datum] : llvm::zip(op.getResults(), *results))
      values[result] = std::move(datum);
  }
  return success();
}

Interpreter::Result Interpreter::runRegion(Region &region, Data arguments) {
  for (Block *block = region.empty() ? nullptr : &region.front(); block;) {
    if (failed(runBlock(*block, std::move(arguments))))
      return failure();
    Operation *last = &block->back();
    auto branch = dyn_cast<BranchOpInterface>(last);
    if (!branch) {
      arguments = get(last->getOperands());
      for (Value value : getReleases(*block).lookup(last))
        values.erase(value);
      return arguments;
    }
    if (!isa<cf::BranchOp, cf::CondBranchOp>(last))
      return refuse(last);
    unsigned taken =
        isa<cf::CondBranchOp>(last) && !get(last->getOperand(0)).scalar.integer;
    arguments = get(branch.getSuccessorOperands(taken).getForwardedOperands());
    block = last->getSuccessor(taken);
  }
  return Data();
}

/// One iteration after another.
Interpreter::Result Interpreter::runParallelLoop(LoopLikeOpInterface loop) {
  Indices lower = getIndices(*loop.getLoopLowerBounds());
  Indices steps = getIndices(*loop.getLoopSteps());
  Indices trips = getIndices(*loop.getLoopUpperBounds());
  for (auto [count, first, step] : llvm::zip(trips, lower, steps))
    count = llvm::divideCeilSigned(count - first, std::max<int64_t>(step, 1));
  Data shared;
  for (OpOperand &init : loop.getInitsMutable())
    shared.emplace_back(take(init));
  Block &body = loop->getRegion(0).front();
  auto runIteration = [&](ArrayRef<int64_t> trip) {
    Data arguments;
    for (auto [index, first, step] : llvm::zip(trip, lower, steps))
      arguments.emplace_back(Cell{first + index * step});
    arguments.append(shared);
    if (failed(runBlock(body, std::move(arguments))))
      return failure();
    if (auto inserts = dyn_cast<scf::InParallelOp>(body.back()))
      for (auto insert :
           inserts.getBody()->getOps<OffsetSizeAndStrideOpInterface>()) {
        unsigned number =
            cast<BlockArgument>(insert->getOperand(1)).getArgNumber();
        if (failed(insertSlice(insert, shared[number - trip.size()])))
          return failure();
      }
    return success();
  };
  if (failed(forEachIndex(trips, runIteration)))
    return failure();
  return shared;
}

Interpreter::Attempt Interpreter::runControlFlow(Operation *op) {
  auto getInteger = [&](Value value) { return get(value).scalar.integer; };
  return TypeSwitch<Operation *, Attempt>(op)
      .Case([&](func::CallOp site) {
        return call(symbols.lookupNearestSymbolFrom<func::FuncOp>(
                        site, site.getCalleeAttr()),
                    get(site.getOperands()));
      })
      .Case([&](scf::IfOp branch) {
        return runRegion(op->getRegion(!getInteger(branch.getCondition())), {});
      })
      .Case([&](scf::IndexSwitchOp choice) {
        for (auto [value, region] :
             llvm::zip(choice.getCases(), choice.getCaseRegions()))
          if (value == getInteger(choice.getArg()))
            return runRegion(region, {});
        return runRegion(choice.getDefaultRegion(), {});
      })
      .Case<scf::ExecuteRegionOp, memref::AllocaScopeOp>(
          [&](auto) { return runRegion(op->getRegion(0), {}); })
      .Case([&](scf::ForOp loop) -> Result {
        int64_t end = getInteger(loop.getUpperBound());
        int64_t step = getInteger(loop.getStep());
        if (loop.getUnsignedCmp() || step <= 0)
          return refuse(op);
        Result carried = get(loop.getInitArgs());
        for (int64_t index = getInteger(loop.getLowerBound());
             index < end && succeeded(carried); index += step) {
          carried->insert(carried->begin(), Cell{index});
          carried = runRegion(loop.getRegion(), std::move(*carried));
        }
        return carried;
      })
      .Case([&](scf::WhileOp loop) -> Result {
        Result carried = get(loop.getInits());
        while (succeeded(carried)) {
          carried = runRegion(loop.getBefore(), std::move(*carried));
          if (failed(carried))
            break;
          bool goesOn = carried->front().scalar.integer;
          carried->erase(carried->begin());
          if (!goesOn)
            break;
          carried = runRegion(loop.getAfter(), std::move(*carried));
        }
        return carried;
      })
      .Case([&](scf::ForallOp loop) { return runParallelLoop(loop); })
      .Case([&](scf::ParallelOp loop) {
        return loop.getNumResults() ? Result(refuse(op))
                                    : runParallelLoop(loop);
      })
      // Asynchronous work runs where it stands, and a future is its value.
      .Case([&](async::ExecuteOp work) {
        Result results =
            runRegion(work.getBodyRegion(), get(work.getBodyOperands()));
        if (succeeded(results))
          results->insert(results->begin(), Datum());
        return results;
      })
      .Case([&](async::AwaitOp) { return get(op->getOperands()); })
      .Case<async::CreateGroupOp, async::AddToGroupOp, async::AwaitAllOp>(
          [&](auto) { return Data(); })
      .Case([&](cf::AssertOp check) -> Result {
        if (getInteger(check.getArg()))
          return Data();
        return emitError(op->getLoc(), check.getMsg());
      })
      .Case([&](linalg::IndexOp index) {
        return only(Cell{iteration[index.getDim()]});
      })
      .Default(std::nullopt);
}

Interpreter::Result Interpreter::runElementwise(Operation *op,
                                                const LaneFunction &function) {
  Format format = *Format::of(getElementTypeOrSelf(op->getResult(0)));
  Data operands = get(op->getOperands());
  SmallVector<const Cell *, 3> cells;
  for (const Datum &operand : operands)
    cells.push_back(&operand.scalar);
  auto compute = [&] {
    Cell result;
    function(result, cells.data());
    format.narrow(result);
    return result;
  };
  if (!operands.back().storage)
    return only(compute());
  Shaped result = Shaped::create(format, operands.back().sizes);
  for (const Datum &operand : operands)
    if (operand.storage && operand.sizes != result.sizes)
      return op->emitOpError("has operands of different shapes");
  (void)forEachIndex(result.sizes, [&](ArrayRef<int64_t> indices) {
    for (Datum &operand : operands)
      if (operand.storage)
        operand.scalar = operand.get(indices);
    result.set(indices, compute());
    return success();
  });
  return only(result);
}

static bool canHold(Type type) {
  if (isa<RankedTensorType, MemRefType>(type))
    type = cast<ShapedType>(type).getElementType();
  return Format::of(type) || isa<async::AsyncDialect>(type.getDialect());
}

Interpreter::Result Interpreter::run(Operation *op) {
  if (!llvm::all_of(op->getResultTypes(), canHold) ||
      !llvm::all_of(op->getOperandTypes(), canHold))
    return refuse(op);
  if (auto select = dyn_cast<arith::SelectOp>(op);
      select && !get(select.getCondition()).storage)
    return only(get(get(select.getCondition()).scalar.integer
                        ? select.getTrueValue()
                        : select.getFalseValue()));
  if (const LaneFunction &function = getFunction(op))
    return runElementwise(op, function);
  for (auto family : {&Interpreter::runAccess, &Interpreter::runControlFlow,
                      &Interpreter::runCreation, &Interpreter::runView,
                      &Interpreter::runStructured})
    if (Attempt results = (this->*family)(op))
      return std::move(*results);
  return refuse(op);
}
