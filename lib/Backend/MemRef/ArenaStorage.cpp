//===- ArenaStorage.cpp - The memory behind an arena ----------------------===//

#include "Backend/MemRef/ArenaStorage.h"

#include "Backend/MemRef/PoolImage.h"
#include "Backend/MemRef/ScaledOffsets.h"
#include "Dialect/Diagnostics.h"
#include "Dialect/Pools.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace memplan;

/// The largest alignments that can be relied on: what a loader gives a global,
/// and what CUDA gives an allocation unasked.
static constexpr int64_t kPageBytes = 4096, kDeviceAlignment = 256;

MemRefType ArenaStorage::getBytesType(int64_t bytes) const {
  return MemRefType::get({bytes}, IntegerType::get(pool.getContext(), 8),
                         MemRefLayoutAttrInterface(), pool.getSpaceAttr());
}

int64_t ArenaStorage::getResidue() const {
  return pool.getRules().base % need.alignment;
}

ArenaStorage::Padding ArenaStorage::getPadding(int64_t largestAlignment) const {
  if (llvm::isPowerOf2_64(need.alignment) && need.alignment <= largestAlignment)
    return {getResidue(), need.alignment, false};
  return {need.alignment - 1, 1, true};
}

static Value buildMisalignment(ImplicitLocOpBuilder &builder, Value buffer,
                               int64_t alignment) {
  return arith::RemUIOp::create(
      builder, memref::ExtractAlignedPointerAsIndexOp::create(builder, buffer),
      arith::ConstantIndexOp::create(builder, alignment));
}

Value ArenaStorage::trim(ImplicitLocOpBuilder &builder, Value storage,
                         Padding padding) const {
  if (padding.bytes == 0)
    return storage;
  Value shift = arith::ConstantIndexOp::create(builder, getResidue());
  if (padding.isDynamic) {
    Value modulus = arith::ConstantIndexOp::create(builder, need.alignment);
    Value ahead = arith::SubIOp::create(
        builder, modulus, buildMisalignment(builder, storage, need.alignment));
    shift = arith::RemUIOp::create(
        builder, arith::AddIOp::create(builder, shift, ahead), modulus);
  }
  MemRefType type = MemRefType::Builder(getType()).setMemorySpace(
      cast<MemRefType>(storage.getType()).getMemorySpace());
  return memref::ViewOp::create(
      builder, type, storage, shift,
      ValueRange(scaledBytes).take_front(scaledBytes != nullptr));
}

/// Builds `gpu.alloc` or `gpu.dealloc`, and waits for it if it has a token.
static Operation *
buildDeviceCall(ImplicitLocOpBuilder &builder, bool hasToken,
                function_ref<gpu::AsyncOpInterface(Type, ValueRange)> build) {
  if (!hasToken)
    return build(Type(), {});
  Type token = builder.getType<gpu::AsyncTokenType>();
  gpu::AsyncOpInterface call = build(
      token, gpu::WaitOp::create(builder, token, ValueRange())->getResults());
  gpu::WaitOp::create(builder, Type(), call.getAsyncToken());
  return call;
}

/// Upstream lowers device calls only in their asynchronous form, and converts
/// the other form only in a function that has none.
static bool usesTokens(func::FuncOp function) {
  return function
      .walk([](gpu::AsyncOpInterface op) {
        return op.getAsyncToken() ? WalkResult::interrupt()
                                  : WalkResult::advance();
      })
      .wasInterrupted();
}

Value ArenaStorage::allocate(ImplicitLocOpBuilder &builder,
                             func::FuncOp entry) const {
  auto allocator = kAllocatorAttr.get(pool);
  bool isHostShared = allocator && allocator == kHostSharedAllocator;
  bool hasTokens = allocator && usesTokens(entry);
  Padding padding = getPadding(allocator ? kDeviceAlignment : kMaxBytes);
  MemRefType type =
      getBytesType((CheckedInt(need.bytes) + padding.bytes).valueOr(kMaxBytes));

  SmallVector<Value, 1> sizes;
  if (scaledBytes) {
    type = getType();
    sizes.push_back(builder.createOrFold<arith::AddIOp>(
        scaledBytes, arith::ConstantIndexOp::create(builder, padding.bytes)));
  }
  Value storage;
  if (allocator)
    storage = buildDeviceCall(builder, hasTokens && !isHostShared,
                              [&](Type token, ValueRange after) {
                                return gpu::AllocOp::create(
                                    builder, type, token, after, sizes,
                                    ValueRange(), isHostShared);
                              })
                  ->getResult(0);
  else
    storage = memref::AllocOp::create(
        builder, type, sizes, builder.getI64IntegerAttr(padding.alignment));

  for (func::ReturnOp exit : entry.getOps<func::ReturnOp>()) {
    ImplicitLocOpBuilder atExit(exit.getLoc(), exit);
    if (allocator)
      buildDeviceCall(atExit, hasTokens, [&](Type token, ValueRange after) {
        return gpu::DeallocOp::create(atExit, token, after, storage);
      });
    else
      memref::DeallocOp::create(atExit, storage);
  }
  return trim(builder, storage, padding);
}

Operation *ArenaStorage::insertGlobal(Operation *user, const Twine &name,
                                      MemRefType type, Attribute value,
                                      bool isConstant,
                                      int64_t alignment) const {
  OpBuilder builder(pool.getContext());
  auto global = memref::GlobalOp::create(
      builder, pool.getLoc(), name.str(), builder.getStringAttr("private"),
      type, value, isConstant, builder.getI64IntegerAttr(alignment));
  Operation *module = SymbolTable::getNearestSymbolTable(user);
  tables.getSymbolTable(module).insert(global,
                                       module->getRegion(0).front().begin());
  return global;
}

static Value buildGetGlobal(ImplicitLocOpBuilder &builder, Operation *op) {
  auto global = cast<memref::GlobalOp>(op);
  return memref::GetGlobalOp::create(builder, global.getType(),
                                     global.getSymName());
}

Operation *ArenaStorage::declareGlobal(FunctionOpInterface entry) const {
  Padding padding = getPadding(kPageBytes);
  return insertGlobal(
      entry, entry.getName() + "_" + pool.getSymName(),
      getBytesType((CheckedInt(need.bytes) + padding.bytes).valueOr(kMaxBytes)),
      Builder(entry).getUnitAttr(), /*isConstant=*/false, padding.alignment);
}

Value ArenaStorage::attribute(ImplicitLocOpBuilder &builder,
                              Operation *kernel) const {
  // A launch cannot state an alignment, and LLVM gives an array this much.
  constexpr int64_t kArrayAlignment = 16;
  auto function = dyn_cast<gpu::GPUFuncOp>(kernel);
  Padding padding = getPadding(function ? kPageBytes : kArrayAlignment);
  MemRefType type =
      MemRefType::Builder(getBytesType(need.bytes + padding.bytes))
          .setMemorySpace(builder.getAttr<gpu::AddressSpaceAttr>(
              gpu::AddressSpace::Workgroup));
  if (!function)
    return trim(builder,
                cast<gpu::LaunchOp>(kernel).addWorkgroupAttribution(
                    type, builder.getLoc()),
                padding);
  Value storage = function.addWorkgroupAttribution(type, builder.getLoc());
  function.setWorkgroupAttributionAttr(
      function.getNumWorkgroupAttributions() - 1,
      builder.getStringAttr("llvm.align"),
      builder.getI64IntegerAttr(padding.alignment));
  return trim(builder, storage, padding);
}

ImplicitLocOpBuilder ArenaStorage::addQuery(func::FuncOp entry,
                                            StringRef suffix,
                                            size_t sizes) const {
  Builder builder(entry);
  auto query = func::FuncOp::create(
      entry.getLoc(),
      (entry.getName() + "_" + pool.getSymName() + suffix).str(),
      builder.getFunctionType(SmallVector<Type>(sizes, builder.getIndexType()),
                              builder.getIndexType()));
  query.setVisibility(entry.getVisibility());
  tables.getSymbolTable(entry->getParentOp())
      .insert(query, entry->getIterator());
  return ImplicitLocOpBuilder::atBlockEnd(entry.getLoc(),
                                          query.addEntryBlock());
}

void ArenaStorage::acceptArgument(ImplicitLocOpBuilder &builder,
                                  func::FuncOp entry, Value arena) const {
  if (need.alignment > 1) {
    Value isAligned = arith::CmpIOp::create(
        builder, arith::CmpIPredicate::eq,
        buildMisalignment(builder, arena, need.alignment),
        arith::ConstantIndexOp::create(builder, getResidue()));
    cf::AssertOp::create(
        builder, isAligned,
        llvm::formatv("[{0}] the address of @{1}'s {2} must be {3} modulo {4}",
                      getName(Kind::Misaligned), entry.getName(),
                      pool.getSymName(), getResidue(), need.alignment)
            .str());
  }

  auto addConstantQuery = [&](StringRef suffix, int64_t value) {
    ImplicitLocOpBuilder body = addQuery(entry, suffix, 0);
    func::ReturnOp::create(body,
                           Value(arith::ConstantIndexOp::create(body, value)));
  };
  ScalingAttr scaling = scaledBytes ? kScalingAttr.get(entry) : nullptr;
  if (!scaling || !scaling.getOpen())
    addConstantQuery("_size", need.bytes);
  addConstantQuery("_alignment", need.alignment);
  if (!scaling)
    return;

  ScaledArena layout = *ScaledArena::of(entry);
  ImplicitLocOpBuilder body =
      addQuery(entry, "_size_for", scaling.getSizes().size());
  Value bytes = buildTerms(body, layout,
                           body.getBlock()->getArguments())[layout.getBytes()];
  func::ReturnOp::create(
      body, Value(arith::MaxUIOp::create(
                body, bytes, arith::ConstantIndexOp::create(body, 1))));
  cf::AssertOp::create(
      builder,
      arith::CmpIOp::create(builder, arith::CmpIPredicate::ule, scaledBytes,
                            memref::DimOp::create(builder, arena, 0)),
      llvm::formatv("[{0}] @{1}'s {2} is too small for these shapes",
                    getName(Kind::DeploymentCapacityExceeded), entry.getName(),
                    pool.getSymName())
          .str());
}

LogicalResult ArenaStorage::initialize(ImplicitLocOpBuilder &builder,
                                       Operation *owner, Value arena) const {
  for (Operation *storage : need.storage) {
    if (!getStorageValue(storage))
      continue;
    if (isSharedSpace(pool.getSpaceAttr()))
      return emitRefusal(storage->getLoc(), Kind::Unsupported)
             << describeBuffer(storage) << " has a value, and shared memory "
             << "has none when a kernel starts";
    auto placed = cast<PlaceableOpInterface>(storage);
    int64_t offset = *placed.getOffset();
    int64_t bytes = placed.getRequest().size.valueOr(0);
    FailureOr<DenseElementsAttr> image =
        buildPoolImage(storage, offset, offset + bytes);
    if (failed(image))
      return failure();
    Value source = buildGetGlobal(
        builder,
        insertGlobal(owner,
                     SymbolTable::getSymbolName(storage).strref() + "_value",
                     MemRefType::get({bytes}, builder.getI8Type()), *image,
                     /*isConstant=*/true, 1));
    Value target = memref::ViewOp::create(
        builder, getBytesType(bytes), arena,
        arith::ConstantIndexOp::create(builder, offset), ValueRange());
    if (pool->hasAttr(kAllocatorAttr))
      gpu::MemcpyOp::create(builder, Type(), ValueRange(), target, source);
    else
      memref::CopyOp::create(builder, source, target);
  }
  return success();
}

FailureOr<Operation *> ArenaStorage::declareImage(Operation *user) const {
  Padding padding = getPadding(kPageBytes);
  if (padding.isDynamic)
    return emitRefusal(pool.getLoc(), Kind::Unsupported)
           << "pool @" << pool.getSymName() << " needs an alignment of "
           << need.alignment << ", and a global's is a power of two up to "
           << kPageBytes;
  FailureOr<DenseElementsAttr> image =
      buildPoolImage(need.storage.getArrayRef(), -padding.bytes, need.bytes);
  if (failed(image))
    return failure();
  return insertGlobal(user, pool.getSymName() + "_image",
                      getBytesType(image->getNumElements()), *image,
                      llvm::all_of(need.storage,
                                   [](Operation *op) {
                                     return isa<ConstantOp>(op) &&
                                            getStorageValue(op);
                                   }),
                      padding.alignment);
}

Value ArenaStorage::viewGlobal(ImplicitLocOpBuilder &builder,
                               Operation *global) const {
  return trim(builder, buildGetGlobal(builder, global), getPadding(kPageBytes));
}
