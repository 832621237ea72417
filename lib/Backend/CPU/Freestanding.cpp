//===- Freestanding.cpp - Code that needs no runtime ----------------------===//
//
// The frame is a few words on the entry's stack: a status, and each arena's
// address. A check that fails sets the status and returns, and so does each
// caller that finds it set. Globals stay globals, for the linker to place.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Calls.h"
#include "Analysis/Memory/Alignment.h"
#include "Analysis/Memory/Views.h"
#include "Backend/CPU/Emit.h"
#include "Backend/Host/HostLowering.h"
#include "Backend/MemRef/ArenaNeeds.h"
#include "Backend/MemRef/ArenaViews.h"
#include "Dialect/Diagnostics.h"
#include "Dialect/Pools.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;
using namespace memplan;

static constexpr int64_t kWordBytes = 8;

static SmallVector<PoolOp> describeArenas(ModuleOp module,
                                          ObjectInterface &interface) {
  ArenaNeeds needs(module, Calls(module));
  ArenaNeedsByPool totals;
  totals[findPool(module)];
  for (auto function : module.getOps<func::FuncOp>())
    for (const auto &[pool, need] : needs.get(function))
      totals[pool].add(need);
  for (const auto &[pool, need] : needs.getStoragePools())
    totals[pool].add(need);
  SmallVector<PoolOp> pools;
  for (auto [pool, need] : totals) {
    if (!pool)
      continue;
    pools.push_back(pool);
    interface.arenas.push_back(
        {pool.getSymName().str(),
         {need.bytes, need.alignment, pool.getRules().base % need.alignment}});
  }
  return pools;
}

/// Notes where the transfers would put each value, and leaves `entry` with no
/// transfers, arguments or results.
static LogicalResult leaveInArenas(func::FuncOp entry, ArrayRef<PoolOp> pools,
                                   ObjectInterface &interface) {
  DenseMap<Value, Value> copies;
  auto transfers = llvm::to_vector(entry.getOps<TransferOp>());
  for (TransferOp transfer : transfers)
    for (auto [from, to] :
         llvm::zip(transfer.getSources(), transfer.getTargets()))
      copies.insert(isa<BlockArgument>(from) ? std::pair(from, to)
                                             : std::pair(to, from));
  auto locate = [&](ValueRange values,
                    std::vector<ObjectInterface::Place> &places) {
    for (Value value : values) {
      Value copy = copies.lookup(value);
      BaseAddress base = copy ? getBase(copy) : BaseAddress{value};
      auto interval = base.root.getDefiningOp<IntervalOp>();
      if (!interval || !cast<MemRefType>(copy.getType()).hasStaticShape() ||
          !entry.getBody().hasOneBlock())
        return LogicalResult(
            emitKind(value.getLoc(), Kind::Unsupported)
            << "an object's arguments and results must be dense buffers of "
               "static shape that lie in one place, and this is "
            << value.getType());
      places.push_back(
          {static_cast<size_t>(llvm::find(pools, getPool(interval)) -
                               pools.begin()),
           *interval.getOffset() +
               base.offset * getElementSize(copy.getType())});
    }
    return success();
  };
  Operation *exit = entry.front().getTerminator();
  SmallVector<Value> results(exit->getOperands());
  if (failed(locate(entry.getArguments(), interface.arguments)) ||
      failed(locate(results, interface.results)))
    return failure();

  for (TransferOp transfer : transfers)
    transfer.erase();
  exit->setOperands({});
  for (Value result : results)
    result.getDefiningOp()->erase();
  return success(
      succeeded(
          entry.eraseArguments(BitVector(entry.getNumArguments(), true))) &&
      succeeded(entry.eraseResults(BitVector(entry.getNumResults(), true))));
}

static void createEntry(HostBuilder &builder, func::FuncOp body,
                        const HostProgram &program) {
  const auto &arenas = program.interface.arenas;
  builder.startAt(body);
  auto module = body->getParentOfType<ModuleOp>();
  Type pointer = builder.getPointerType(), status = builder.getI32Type();
  auto start = func::FuncOp::create(builder, getUnusedName(module, "start"),
                                    builder.getFunctionType(pointer, {}));
  start.setPrivate();
  auto entry = func::FuncOp::create(
      builder, kObjectEntryName,
      builder.getFunctionType(SmallVector<Type>(arenas.size(), pointer),
                              status));

  builder.setInsertionPointToStart(start.addEntryBlock());
  builder.startAt(func::ReturnOp::create(builder));
  for (auto [index, arena] : llvm::enumerate(arenas)) {
    Value address = LLVM::PtrToIntOp::create(
        builder, builder.getI64Type(),
        builder.loadFromFrame(kWordBytes * (index + 1)));
    Value residue = arith::RemUIOp::create(
        builder, address, builder.getWord(arena.storage.alignment));
    cf::AssertOp::create(
        builder,
        arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, residue,
                              builder.getWord(arena.storage.base)),
        "[misaligned]");
  }
  initializeStorage(builder, module, program.artifact);
  func::CallOp::create(builder, body, builder.getFrame());

  builder.setInsertionPointToStart(entry.addEntryBlock());
  Value none = arith::ConstantIntOp::create(builder, status, 0);
  auto exit = func::ReturnOp::create(builder, none);
  builder.startAt(exit);
  SmallVector<Value> words = {none};
  llvm::append_range(words, entry.getArguments());
  Value frame = builder.storeWords(words);
  func::CallOp::create(builder, start, frame);
  exit.setOperand(0, builder.load(status, frame));
}

/// Has `op`'s function go on after it only if `holds`. Gives the other block.
static Block *returnUnless(HostBuilder &builder, Operation *op, Value holds) {
  auto function = op->getParentOfType<func::FuncOp>();
  Block *before = op->getBlock(),
        *after = before->splitBlock(op->getNextNode());
  Block *failed = builder.createBlock(&function.getBody(), function.end());
  func::ReturnOp::create(
      builder,
      llvm::map_to_vector(function.getResultTypes(), [&](Type type) -> Value {
        return ub::PoisonOp::create(builder, type);
      }));
  builder.setInsertionPointToEnd(before);
  cf::CondBranchOp::create(builder, holds, after, failed);
  return failed;
}

static int64_t getStatus(cf::AssertOp check) {
  StringRef kind = check.getMsg().split(']').first;
  const auto *found = llvm::find(kObjectErrors, kind.drop_front(!kind.empty()));
  return found == std::end(kObjectErrors) ? 1 : found - kObjectErrors + 1;
}

/// Takes functions of plain blocks.
static void returnOnFailure(HostBuilder &builder, ModuleOp module) {
  llvm::SetVector<Operation *> failing;
  for (auto check : collectHostOps<cf::AssertOp>(module)) {
    failing.insert(check->getParentOp());
    builder.setInsertionPointToStart(
        returnUnless(builder, check, check.getArg()));
    LLVM::StoreOp::create(
        builder, arith::ConstantIntOp::create(builder, getStatus(check), 32),
        builder.getFrame());
    check.erase();
  }
  DenseMap<StringRef, SmallVector<func::CallOp>> calls;
  for (auto call : collectHostOps<func::CallOp>(module))
    if (call->getParentOfType<func::FuncOp>().getName() != kObjectEntryName)
      calls[call.getCallee()].push_back(call);
  for (size_t next = 0; next < failing.size(); ++next)
    for (func::CallOp call :
         calls.lookup(SymbolTable::getSymbolName(failing[next]))) {
      failing.insert(call->getParentOp());
      builder.startAt(call->getNextNode());
      auto holds = arith::CmpIOp::create(
          builder, arith::CmpIPredicate::eq,
          builder.load(builder.getI32Type(), builder.getFrame()),
          arith::ConstantIntOp::create(builder, 0, 32));
      returnUnless(builder, holds, holds);
    }
}

/// Only weights that code reads are stored, and no name is the linker's
/// concern.
static LogicalResult keepUsedGlobals(ModuleOp module) {
  DenseSet<StringRef> used;
  for (auto get : collectHostOps<memref::GetGlobalOp>(module))
    used.insert(get.getName());
  for (Operation &op : llvm::make_early_inc_range(module.getOps())) {
    auto global = dyn_cast<memref::GlobalOp>(op);
    if (isa<MemPlanDialect>(op.getDialect()) ||
        (global && !used.contains(global.getName())))
      op.erase();
    else if (global && !global.isExternal())
      global.setPrivate();
  }
  for (auto alloc : collectHostOps<memref::AllocOp>(module))
    return emitRefusal(alloc.getLoc(), Kind::Unplanned)
           << describeBuffer(alloc) << " would need a heap";
  return success();
}

LogicalResult cpu::lowerFreestanding(ModuleOp module, func::FuncOp entry,
                                     const EmitOptions &options,
                                     HostProgram &program, PassRunner run) {
  SmallVector<PoolOp> pools = describeArenas(module, program.interface);
  if (failed(describeEntries(entry, /*alignment=*/1, program.artifact)) ||
      failed(leaveInArenas(entry, pools, program.interface)) ||
      failed(simplifyBufferOps(module, run)) || failed(passFrame(module)))
    return failure();

  HostBuilder builder(module);
  delayTransfers(builder, module, /*counts=*/false);
  if (failed(emitKernels(builder, module, options)))
    return failure();
  createEntry(builder, entry, program);
  auto getArena = [&](OpBuilder &start, Operation *, PoolOp pool) {
    builder.startAt(&*start.getInsertionPoint());
    size_t index = llvm::find(pools, pool) - pools.begin();
    return builder.viewAs(
        MemRefType::get(program.interface.arenas[index].storage.bytes,
                        builder.getI8Type()),
        builder.loadFromFrame(kWordBytes * (index + 1)));
  };
  if (failed(lowerToArenas(module, getArena)) ||
      failed(keepUsedGlobals(module)) || failed(lowerToPrimitives(module, run)))
    return failure();
  returnOnFailure(builder, module);
  return success();
}
