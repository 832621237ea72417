//===- Storage.cpp - Pools and globals in a run's storage -----------------===//
//
// The runtime supplies four blocks. Pools lie one after another in two of them,
// the workspace and the pinned staging area; most programs have one pool.
// Constant globals lie in the weights, and the other globals in the state.
//
//===----------------------------------------------------------------------===//

#include "Backend/Host/HostLowering.h"
#include "Backend/MemRef/ArenaNeeds.h"
#include "Backend/MemRef/ArenaViews.h"
#include "Backend/MemRef/PoolImage.h"
#include "Dialect/Diagnostics.h"
#include "Dialect/Layout.h"
#include "Dialect/Pools.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;

static bool isOnChip(PoolOp pool, const runtime::Artifact &artifact) {
  return pool.isLocal() && !artifact.isForCpu();
}

void memplan::initializeStorage(HostBuilder &builder, ModuleOp module,
                                const runtime::Artifact &artifact) {
  SymbolTableCollection symbols;
  for (auto storage : module.getOps<PlaceableOpInterface>()) {
    ElementsAttr value = getStorageValue(storage);
    if (!value || isOnChip(getPool(storage, &symbols), artifact))
      continue;
    auto type =
        cast<MemRefType>(storage->getAttrOfType<TypeAttr>("type").getValue());
    auto plain = MemRefType::get(type.getShape(), type.getElementType());
    OpBuilder before(storage);
    auto global = memref::GlobalOp::create(
        before, storage.getLoc(), getUnusedName(module, "initial_value"),
        builder.getStringAttr("private"), plain, value, /*constant=*/true,
        /*alignment=*/nullptr);
    memref::CopyOp::create(
        builder, memref::GetGlobalOp::create(builder, plain, global.getName()),
        AddressOfOp::create(builder, type, FlatSymbolRefAttr::get(storage)));
  }
}

namespace {
struct PoolPlace {
  /// The block's member in the frame.
  size_t member;
  int64_t offset, bytes;
};
} // namespace

/// Adds a pool at the end of `block`, congruent to its own base.
static std::optional<int64_t> appendPool(runtime::Storage &block, int64_t base,
                                         const ArenaNeed &need) {
  if (block.bytes == 0)
    block.base = base;
  int64_t gap = llvm::mod(base % need.alignment - block.base % need.alignment -
                              block.bytes % need.alignment,
                          need.alignment);
  std::optional<int64_t> end =
      (CheckedInt(block.bytes) + gap + need.bytes).get();
  std::optional<int64_t> alignment =
      commonAlignment(block.alignment, need.alignment).get();
  if (!end || !alignment)
    return std::nullopt;
  block.bytes = *end;
  block.alignment = *alignment;
  return *end - need.bytes;
}

static FailureOr<DenseMap<PoolOp, PoolPlace>>
layOutPools(ModuleOp module, runtime::Artifact &artifact) {
  ArenaNeeds needs(module, Calls(module));
  ArenaNeedsByPool totals = needs.getStoragePools();
  for (auto function : module.getOps<func::FuncOp>())
    for (const auto &[pool, need] : needs.get(function))
      totals[pool].add(need);

  bool scales =
      llvm::any_of(module.getOps<func::FuncOp>(), [](func::FuncOp it) {
        return kScalingAttr.get(it) != nullptr;
      });
  for (runtime::Signature &entry : artifact.entries)
    if (scales)
      entry.workspaceBytes =
          needs.get(module.lookupSymbol<func::FuncOp>(entry.name))
              .lookup(findPool(module))
              .bytes;

  DenseMap<PoolOp, PoolPlace> places;
  for (auto pool : module.getOps<PoolOp>()) {
    if (isOnChip(pool, artifact) || !totals.contains(pool))
      continue;
    bool isStaging = pool.getHost();
    std::optional<int64_t> offset =
        appendPool(isStaging ? artifact.staging : artifact.workspace,
                   pool.getRules().base, totals[pool]);
    if (!offset)
      return emitKind(pool.getLoc(), Kind::ArithmeticOverflow)
             << "the pools take more than 2^63 - 1 bytes together";
    places[pool] = {isStaging ? offsetof(MemPlanHostFrame, staging)
                              : offsetof(MemPlanHostFrame, workspace),
                    *offset, totals[pool].bytes};
  }
  return places;
}

static LogicalResult lowerPools(HostBuilder &builder, ModuleOp module,
                                runtime::Artifact &artifact,
                                PoolLocator locate) {
  FailureOr<DenseMap<PoolOp, PoolPlace>> places = layOutPools(module, artifact);
  if (failed(places))
    return failure();
  ScaledOffsets scaled(module);
  bool isReachable = true;
  auto getArena = [&](OpBuilder &start, Operation *owner, PoolOp pool) {
    builder.startAt(&*start.getInsertionPoint());
    if (Value needed = scaled.getBytes(owner, pool)) {
      // The runtime asks only those entries that will state a size.
      for (runtime::Signature &entry : artifact.entries)
        if (SymbolTable::getSymbolName(owner) == entry.name) {
          entry.scaledDims = kScalingAttr.get(owner).getSizes().size();
          entry.workspaceBytes.reset();
        }
      Value size = builder.toWord(needed);
      return builder.viewAs(
          MemRefType::get(ShapedType::kDynamic, builder.getI8Type()),
          builder.call(offsetof(MemPlanHostCalls, workspace), size,
                       builder.getPointerType()),
          size);
    }
    Value pointer;
    int64_t bytes = pool.getCapacity().value_or(0);
    if (auto place = places->find(pool); place != places->end()) {
      pointer = builder.offsetBy(builder.loadFromFrame(place->second.member),
                                 place->second.offset);
      bytes = place->second.bytes;
    } else if (locate) {
      pointer = locate(pool);
    }
    if (!pointer) {
      emitKind(owner->getLoc(), Kind::Unsupported)
          << "host code cannot address the pool @" << pool.getName();
      isReachable = false;
      pointer = builder.getFrame();
    }
    return builder.viewAs(MemRefType::get(bytes, builder.getI8Type()), pointer);
  };
  if (failed(lowerToArenas(module, getArena, scaled)) || !isReachable)
    return failure();
  for (Operation &op : llvm::make_early_inc_range(module.getOps()))
    if (isa_and_present<MemPlanDialect>(op.getDialect()))
      op.erase();
  return success();
}

/// Whether a global may start as zeros, which need not be stored.
static bool startsAsZeros(memref::GlobalOp global) {
  auto value =
      dyn_cast_if_present<DenseElementsAttr>(global.getInitialValueAttr());
  return global.isUninitialized() ||
         (value && llvm::all_of(value.getRawData(), std::logical_not<>()));
}

/// Gives a global its offset in the weights or the state, once.
static FailureOr<int64_t> placeGlobal(memref::GlobalOp global,
                                      HostProgram &program) {
  // Both the widest load of a kernel, and a line of a CPU's cache.
  constexpr int64_t leastAlignment = 64;
  StringRef attribute = global.getConstant() ? StringRef(kWeightsOffsetAttr)
                                             : StringRef(kStateOffsetAttr);
  if (auto placed = global->getAttrOfType<IntegerAttr>(attribute))
    return placed.getInt();

  std::optional<Request> request =
      getRequest(global.getType(), global.getAlignment());
  if (global.isExternal() || !request ||
      !global.getType().getLayout().isIdentity())
    return emitKind(global.getLoc(), Kind::Unsupported)
           << "a compiled model holds its own globals, so @" << global.getName()
           << " needs a value, and a dense layout of numbers";
  runtime::Artifact &artifact = program.artifact;
  DataSegment &segment = global.getConstant() ? program.weights : program.state;
  int64_t &used = global.getConstant() ? segment.bytes : artifact.stateBytes;
  int64_t alignment = std::max(request->alignment, leastAlignment);
  CheckedInt offset = CheckedInt(used).roundedUpTo(alignment);
  std::optional<int64_t> end = (offset + request->size).get();
  if (!end)
    return emitKind(global.getLoc(), Kind::ArithmeticOverflow)
           << "the globals take more than 2^63 - 1 bytes together";

  used = *end;
  artifact.dataAlignment = std::max(artifact.dataAlignment, alignment);
  if (!startsAsZeros(global)) {
    segment.bytes = *end;
    segment.items.push_back({*offset.get(),
                             cast<ElementsAttr>(*global.getInitialValue()),
                             global.getLoc()});
  }
  MemRefType type = global.getType();
  if (!global.getConstant() && type.getElementType().isIntOrIndexOrFloat())
    artifact.variables.push_back(
        {*describeValue(global.getLoc(), type, global.getName().str()),
         *offset.get()});
  global->setAttr(attribute, Builder(global).getI64IntegerAttr(*offset.get()));
  return *offset.get();
}

static LogicalResult lowerGlobals(HostBuilder &builder, ModuleOp module,
                                  HostProgram &program) {
  SymbolTable symbols(module);
  auto uses = collectHostOps<memref::GetGlobalOp>(module);
  // The state ends with its zeros.
  std::ranges::stable_partition(uses, [&](memref::GetGlobalOp op) {
    auto global = symbols.lookup<memref::GlobalOp>(op.getName());
    return global.getConstant() || !startsAsZeros(global);
  });
  for (auto op : uses) {
    auto global = symbols.lookup<memref::GlobalOp>(op.getName());
    FailureOr<int64_t> offset = placeGlobal(global, program);
    if (failed(offset))
      return failure();
    builder.startAt(op);
    Value segment = builder.loadFromFrame(
        global.getConstant() ? offsetof(MemPlanHostFrame, weights)
                             : offsetof(MemPlanHostFrame, state));
    op.replaceAllUsesWith(
        builder.viewAs(op.getType(), builder.offsetBy(segment, *offset)));
    op.erase();
  }

  // What stays is a record of the data: nothing refers to it.
  for (auto global :
       llvm::make_early_inc_range(module.getOps<memref::GlobalOp>())) {
    builder.startAt(global);
    for (StringRef attribute :
         std::array<StringRef, 2>{kWeightsOffsetAttr, kStateOffsetAttr})
      if (Attribute offset = global->getAttr(attribute))
        LLVM::GlobalOp::create(
            builder,
            LLVM::LLVMArrayType::get(builder.getConverter().convertType(
                                         global.getType().getElementType()),
                                     global.getType().getNumElements()),
            global.getConstant(), LLVM::Linkage::Private, global.getName(),
            dyn_cast<ElementsAttr>(*global.getInitialValue()))
            ->setAttr(attribute, offset);
    global.erase();
  }
  return success();
}

LogicalResult memplan::lowerStorage(HostBuilder &builder, ModuleOp module,
                                    HostProgram &program, PoolLocator locate) {
  return success(
      succeeded(lowerPools(builder, module, program.artifact, locate)) &&
      succeeded(lowerGlobals(builder, module, program)));
}
