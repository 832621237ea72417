//===- ConvertToMemRef.cpp - From placed IR to upstream dialects ----------===//
//
// First every function gets its arenas: from its callers as arguments, or from
// storage of its own. Then buffers become views of them, and what is left of
// this dialect is erased.
//
//===----------------------------------------------------------------------===//

#include "Backend/MemRef/ArenaStorage.h"
#include "Backend/MemRef/ArenaViews.h"
#include "Backend/MemRef/Dma.h"
#include "Backend/MemRef/PoolImage.h"
#include "Dialect/Diagnostics.h"
#include "Dialect/Pools.h"
#include "memplan/Passes/ToMemRef.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace memplan {
#define GEN_PASS_DEF_CONVERTTOMEMREFPASS
#include "memplan/Passes/ToMemRef.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;

namespace {
class ArenaSupplier {
public:
  ArenaSupplier(ModuleOp module, WorkspaceMode mode,
                const ScaledOffsets &scaled)
      : module(module), mode(mode), scaled(scaled), calls(module),
        needs(module, calls) {}

  LogicalResult supplyAll();
  Value getArena(OpBuilder &builder, Operation *owner, PoolOp pool);

private:
  LogicalResult supplyKernel(Operation *kernel);
  LogicalResult supplyFunction(FunctionOpInterface function);
  LogicalResult supplyEntry(func::FuncOp entry, const ArenaNeedsByPool &pools);
  void addArguments(func::FuncOp function, const ArenaNeedsByPool &pools);
  func::FuncOp splitOffEntry(func::FuncOp function);
  void passArenas(func::CallOp call, const ArenaNeedsByPool &pools);
  LogicalResult declareImages();
  Value getGlobalArena(ImplicitLocOpBuilder &builder, func::FuncOp entry,
                       PoolOp pool, ArenaNeed need);

  ModuleOp module;
  WorkspaceMode mode;
  const ScaledOffsets &scaled;
  Calls calls;
  ArenaNeeds needs;
  SymbolTableCollection tables;
  /// By owner and pool.
  DenseMap<std::pair<Operation *, PoolOp>, Value> arenas;
  /// By symbol table and pool.
  DenseMap<std::pair<Operation *, PoolOp>, Operation *> images, globalArenas;
};

struct ConvertToMemRefPass
    : memplan::impl::ConvertToMemRefPassBase<ConvertToMemRefPass> {
  using Base::Base;

  void runOnOperation() override;
};
} // namespace

static ImplicitLocOpBuilder atStartOf(Operation *owner) {
  return ImplicitLocOpBuilder::atBlockBegin(owner->getLoc(),
                                            &owner->getRegion(0).front());
}

LogicalResult ArenaSupplier::supplyKernel(Operation *kernel) {
  ImplicitLocOpBuilder builder = atStartOf(kernel);
  for (auto [pool, need] : needs.get(kernel)) {
    if (!isSharedSpace(pool.getSpaceAttr()))
      return emitRefusal(kernel->getLoc(), Kind::Unsupported)
             << "a kernel has no arena for pool @" << pool.getSymName()
             << "; pass its buffers as arguments";
    ArenaStorage storage(pool, need, tables);
    Value arena = arenas[{kernel, pool}] = storage.attribute(builder, kernel);
    if (failed(storage.initialize(builder, kernel, arena)))
      return failure();
  }
  return success();
}

void ArenaSupplier::addArguments(func::FuncOp function,
                                 const ArenaNeedsByPool &pools) {
  for (const auto &[pool, need] : pools) {
    unsigned index = function.getNumArguments();
    ArenaStorage storage(pool, need, tables, scaled.getBytes(function, pool));
    (void)function.insertArgument(index, storage.getType(), {},
                                  function.getLoc());
    arenas[{function, pool}] = function.getArgument(index);
  }
}

/// A finite memory has room for one arena, which all entries share.
Value ArenaSupplier::getGlobalArena(ImplicitLocOpBuilder &builder,
                                    func::FuncOp entry, PoolOp pool,
                                    ArenaNeed need) {
  Operation *owner = pool.isLocal() ? entry->getParentOp() : entry;
  if (pool.isLocal())
    for (auto other : entry->getParentRegion()->getOps<func::FuncOp>())
      need.add(needs.get(other).lookup(pool));
  ArenaStorage storage(pool, need, tables);
  Operation *&global = globalArenas[{owner, pool}];
  if (!global)
    global = storage.declareGlobal(entry);
  return storage.viewGlobal(builder, global);
}

LogicalResult ArenaSupplier::supplyEntry(func::FuncOp entry,
                                         const ArenaNeedsByPool &pools) {
  auto isReturned = [](IntervalOp interval) {
    return interval.getReturned() ? WalkResult::interrupt()
                                  : WalkResult::advance();
  };
  if (mode == WorkspaceMode::Alloc && entry.walk(isReturned).wasInterrupted())
    return emitRefusal(entry.getLoc(), Kind::Unsupported)
           << "a result lies in the arena, so that must be an argument or a "
              "global";
  if (mode == WorkspaceMode::Argument)
    addArguments(entry, pools);
  ImplicitLocOpBuilder builder = atStartOf(entry);
  for (const auto &[pool, need] : pools) {
    Value bytes = scaled.getBytes(entry, pool);
    if (bytes && mode == WorkspaceMode::Global)
      return emitRefusal(entry.getLoc(), Kind::Unsupported)
             << "a workspace that scales with its shapes cannot be a global";
    if (bytes)
      builder.setInsertionPointAfterValue(bytes);
    ArenaStorage storage(pool, need, tables, bytes);
    Value &arena = arenas[{entry, pool}];
    if (mode == WorkspaceMode::Argument)
      storage.acceptArgument(builder, entry, arena);
    else if (mode == WorkspaceMode::Alloc)
      arena = storage.allocate(builder, entry);
    else if (!pool->hasAttr(kAllocatorAttr))
      arena = getGlobalArena(builder, entry, pool, need);
    else
      return emitRefusal(entry.getLoc(), Kind::Unsupported)
             << "a global cannot stand in for 'gpu.alloc'; use another "
             << "workspace mode";
    if (failed(storage.initialize(builder, entry, arena)))
      return failure();
  }
  return success();
}

/// Makes a public function private, under a new entry of the same name that
/// only calls it. Calls from inside the module are the caller's to rename.
func::FuncOp ArenaSupplier::splitOffEntry(func::FuncOp function) {
  SymbolTable &table = tables.getSymbolTable(function->getParentOp());
  func::FuncOp entry = function.cloneWithoutRegions();
  auto position = std::next(function->getIterator());
  table.remove(function);
  function->remove();
  function.setName((entry.getName() + "_body").str());
  function.setPrivate();
  function->removeAttr("llvm.emit_c_interface");
  table.insert(entry, position);
  table.insert(function, entry->getIterator());

  auto builder =
      ImplicitLocOpBuilder::atBlockEnd(entry.getLoc(), entry.addEntryBlock());
  func::ReturnOp::create(
      builder, func::CallOp::create(builder, function, entry.getArguments())
                   .getResults());
  return entry;
}

void ArenaSupplier::passArenas(func::CallOp call,
                               const ArenaNeedsByPool &pools) {
  ImplicitLocOpBuilder builder(call.getLoc(), call);
  for (const auto &[pool, need] : pools) {
    Value arena = arenas.lookup({getArenaOwner(call, pool), pool});
    MemRefType type = ArenaStorage(pool, need, tables).getType();
    MemRefType held = cast<MemRefType>(arena.getType());
    MemRefType part = MemRefType::Builder(held).setShape(type.getShape());
    if (part != held)
      arena = memref::ViewOp::create(builder, part, arena,
                                     arith::ConstantIndexOp::create(builder, 0),
                                     ValueRange());
    if (part != type)
      arena = memref::MemorySpaceCastOp::create(builder, type, arena);
    call.getOperandsMutable().append(arena);
  }
  // There would be too few of them.
  call.removeArgAttrsAttr();
}

/// The function's callers must have their arenas already.
LogicalResult ArenaSupplier::supplyFunction(FunctionOpInterface function) {
  ArenaNeedsByPool pools = needs.get(function);
  if (pools.empty())
    return success();
  if (StringRef obstacle = calls.getArenaObstacle(function); !obstacle.empty())
    return emitRefusal(function.getLoc(), Kind::Unsupported)
           << "a buffer cannot have one address: it " << obstacle;
  auto callee = dyn_cast<func::FuncOp>(*function);
  if (!callee)
    return supplyKernel(function);
  SmallVector<Operation *> sites(calls.getCallsTo(function));
  if (sites.empty())
    return supplyEntry(callee, pools);

  if (!callee.isPrivate()) {
    func::FuncOp entry = splitOffEntry(callee);
    sites.push_back(&entry.front().front());
    if (failed(supplyEntry(entry, pools)))
      return failure();
  }
  addArguments(callee, pools);
  for (Operation *site : sites) {
    auto call = cast<func::CallOp>(site);
    call.setCallee(callee.getName());
    passArenas(call, pools);
  }
  return success();
}

LogicalResult ArenaSupplier::declareImages() {
  const ArenaNeedsByPool &pools = needs.getStoragePools();
  SmallVector<AddressOfOp> users;
  module.walk([&](AddressOfOp op) { users.push_back(op); });
  for (AddressOfOp user : users) {
    Operation *storage = lookupOutward(user, user.getStorageAttr(), &tables);
    PoolOp pool = getPool(cast<PlaceableOpInterface>(storage), &tables);
    Operation *table = SymbolTable::getNearestSymbolTable(user);
    const auto *need = pools.find(pool);
    if (need == pools.end())
      continue;
    if (!getStorageValue(storage) && table != storage->getParentOp())
      return emitRefusal(user.getLoc(), Kind::Unsupported)
             << describeBuffer(storage) << " is written at run time, and no "
             << "global spans two modules; use memplan-to-nvvm";
    if (images.contains({table, pool}))
      continue;
    FailureOr<Operation *> image =
        ArenaStorage(pool, need->second, tables).declareImage(user);
    if (failed(image))
      return failure();
    images[{table, pool}] = *image;
  }
  return success();
}

LogicalResult ArenaSupplier::supplyAll() {
  WalkResult launches = module.walk(
      [&](gpu::LaunchOp launch) { return WalkResult(supplyKernel(launch)); });
  if (launches.wasInterrupted())
    return failure();
  for (FunctionOpInterface function : llvm::reverse(calls.getCalleesFirst()))
    if (failed(supplyFunction(function)))
      return failure();
  return declareImages();
}

Value ArenaSupplier::getArena(OpBuilder &builder, Operation *owner,
                              PoolOp pool) {
  if (Value arena = arenas.lookup({owner, pool}))
    return arena;
  ImplicitLocOpBuilder atOwner(owner->getLoc(), builder);
  return ArenaStorage(pool, needs.getStoragePools().find(pool)->second, tables)
      .viewGlobal(
          atOwner,
          images.lookup({SymbolTable::getNearestSymbolTable(owner), pool}));
}

/// Refuses, before anything is changed, what has no upstream form.
static LogicalResult checkIsConvertible(ModuleOp module) {
  if (failed(checkIsPlaced(module)))
    return failure();
  SymbolTableCollection tables;
  WalkResult result = module.walk([&](Operation *op) -> WalkResult {
    if (isa<TensorMapOp, TextureOp, SampleOp, SharedAddressOp>(op))
      return emitRefusal(op->getLoc(), Kind::Unsupported)
             << "'" << op->getName()
             << "' needs the runtime; use memplan-to-nvvm";
    if (isa<AddressOfOp, ContainsOp>(op) &&
        !op->getParentOfType<FunctionOpInterface>())
      return op->emitOpError("must be inside a function to be lowered");
    auto placed = dyn_cast<PlaceableOpInterface>(op);
    if (!placed)
      return WalkResult::advance();
    PoolOp pool = getPool(placed, &tables);
    RangeResult range =
        checkRange(pool.getRules(), *placed.getOffset(), placed.getRequest());
    if (range)
      return WalkResult::advance();
    return emitViolation(op->getLoc(), describeBuffer(op), range.getViolation(),
                         pool);
  });
  return failure(result.wasInterrupted());
}

static bool isOurAttribute(NamedAttribute attribute) {
  return attribute.getName().strref().starts_with("memplan.");
}

static void eraseDialect(Operation *op) {
  if (isa<PoolOp, ConstantOp, AppendedOp, SummaryOp>(op))
    return op->erase();
  for (NamedAttribute attribute : op->getDiscardableAttrDictionary())
    if (isOurAttribute(attribute))
      op->removeDiscardableAttr(attribute.getName());
  auto function = dyn_cast<FunctionOpInterface>(op);
  for (unsigned index = 0; function && index < function.getNumArguments();
       ++index)
    for (NamedAttribute attribute : function.getArgAttrs(index))
      if (isOurAttribute(attribute))
        function.removeArgAttr(index, attribute.getName());
}

void ConvertToMemRefPass::runOnOperation() {
  ModuleOp module = getOperation();
  if (failed(checkIsConvertible(module)))
    return signalPassFailure();
  if (failed(convertDma(module)))
    return signalPassFailure();
  expandTransfers(module);
  module.walk([](GroupOp group) { group.dissolve(); });
  ScaledOffsets scaled(module);
  ArenaSupplier supplier(module, workspace, scaled);
  auto getArena = [&](OpBuilder &builder, Operation *owner, PoolOp pool) {
    return supplier.getArena(builder, owner, pool);
  };
  if (failed(supplier.supplyAll()) ||
      failed(lowerToArenas(module, getArena, scaled)))
    return signalPassFailure();
  numPools += llvm::range_size(module.getOps<PoolOp>());
  module.walk(eraseDialect);
}
