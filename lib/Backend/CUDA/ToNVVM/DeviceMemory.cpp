//===- DeviceMemory.cpp - Shared and constant memory ----------------------===//
//
// All of a block's shared buffers are views of one external array of no size,
// which is PTX's `.extern .shared`. Upstream lowers `gpu.dynamic_shared_memory`
// to an *internal* array of no size instead. LLVM then takes every access to it
// as out of bounds and drops loads, so that op is lowered here too.
//
//===----------------------------------------------------------------------===//

#include "Backend/CUDA/ToNVVM/Kernels.h"
#include "Backend/MemRef/ArenaViews.h"
#include "Backend/MemRef/PoolImage.h"
#include "Dialect/Diagnostics.h"
#include "Dialect/Pools.h"
#include "Support/KernelSource.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace memplan;

/// Of each array, and of the shared memory that follows the planned bytes.
static constexpr int64_t kLeastArrayAlignment = 16;

/// The range of a pool that a local buffer or an `address_of` stands for.
static PlaceableOpInterface getRange(Operation *op) {
  if (auto address = dyn_cast<AddressOfOp>(op))
    op = lookupOutward(op, address.getStorageAttr());
  return dyn_cast<PlaceableOpInterface>(op);
}

static bool isShared(PlaceableOpInterface range) {
  return range && isSharedSpace(getPool(range).getSpaceAttr());
}

/// The most that any launch asks for, or `limit` if one is not a constant.
static int64_t getLaunchSharedBytes(const Kernel &kernel, int64_t limit) {
  int64_t most = 0;
  for (gpu::LaunchFuncOp launch : kernel.launches)
    if (Value bytes = launch.getDynamicSharedMemorySize())
      most = std::max(most, getConstantIntValue(bytes).value_or(limit));
  return most;
}

runtime::Kernel memplan::describeKernel(Kernel &kernel, const Chip &chip) {
  runtime::Kernel described{.name = kernel.function.getName().str()};
  kernel.usesLaunchSharedBytes = kernel.function->hasAttr(kSourceAttr);
  int64_t end = 0;
  kernel.function.walk([&](Operation *op) {
    kernel.usesLaunchSharedBytes |= isa<gpu::DynamicSharedMemoryOp>(op);
    PlaceableOpInterface range = getRange(op);
    if (!isShared(range))
      return;
    StringRef name = getBufferName(range);
    int64_t bytes = range.getRequest().size.valueOr(0);
    described.sharedRanges.push_back(
        {name.empty() ? describeBuffer(range) : name.str(), *range.getOffset(),
         bytes});
    end = std::max(end, *range.getOffset() + bytes);
  });

  kernel.plannedSharedBytes = described.sharedBytes = end;
  if (kernel.usesLaunchSharedBytes) {
    end = kernel.plannedSharedBytes = llvm::alignTo(end, kLeastArrayAlignment);
    int64_t asked = getLaunchSharedBytes(kernel, chip.sharedPerBlock - end);
    described.sharedRanges.push_back({"dynamic shared memory", end, asked});
    described.sharedBytes = end + asked;
  }
  return described;
}

namespace {
class DeviceMemory {
public:
  DeviceMemory(gpu::GPUModuleOp device, const DeviceTypeConverters &converters)
      : device(device), converters(converters) {}

  LogicalResult declareArrays();
  LogicalResult initializeSharedTables(gpu::GPUFuncOp kernel);
  LogicalResult lowerBuffers();
  void lowerLaunchSharedMemory(gpu::DynamicSharedMemoryOp op, int64_t offset);

private:
  LLVM::GlobalOp declare(StringRef name, int64_t space, StringRef bytes,
                         int64_t alignment);
  Value viewArray(ImplicitLocOpBuilder &builder, Operation *function,
                  LLVM::GlobalOp array, Attribute space, int64_t offset = 0);

  gpu::GPUModuleOp device;
  const DeviceTypeConverters &converters;
  LLVM::GlobalOp shared, constants;
};
} // namespace

LLVM::GlobalOp DeviceMemory::declare(StringRef name, int64_t space,
                                     StringRef bytes, int64_t alignment) {
  auto builder = OpBuilder::atBlockBegin(device.getBody());
  return LLVM::GlobalOp::create(
      builder, device.getLoc(),
      LLVM::LLVMArrayType::get(builder.getI8Type(), bytes.size()),
      /*isConstant=*/false, LLVM::Linkage::External, name,
      bytes.empty() ? nullptr : builder.getStringAttr(bytes), alignment, space);
}

static FailureOr<std::string> getImage(ArrayRef<Operation *> storage,
                                       int64_t begin, int64_t end) {
  for (Operation *op : storage)
    if (auto resource =
            dyn_cast_if_present<DenseResourceElementsAttr>(getStorageValue(op));
        resource && !resource.getRawHandle().getBlob())
      return emitElidedError(op->getLoc(), resource);
  FailureOr<DenseElementsAttr> image = buildPoolImage(storage, begin, end);
  if (failed(image))
    return failure();
  return std::string(image->value_begin<int8_t>(), image->value_end<int8_t>());
}

LogicalResult DeviceMemory::declareArrays() {
  SymbolTableCollection symbols;
  int64_t sharedAlignment = kLeastArrayAlignment;
  int64_t bankAlignment = kLeastArrayAlignment, bankBytes = 0;
  SmallVector<Operation *> bank;
  device->getParentOp()->walk([&](PlaceableOpInterface op) {
    Attribute space = getPool(op, &symbols).getSpaceAttr();
    Request request = op.getRequest();
    int64_t powerOfTwo = request.alignment & -request.alignment;
    if (isSharedSpace(space)) {
      sharedAlignment = std::max(sharedAlignment, powerOfTwo);
    } else if (isConstantSpace(space) && isa<ConstantOp, AppendedOp>(*op)) {
      bank.push_back(op);
      bankAlignment = std::max(bankAlignment, powerOfTwo);
      bankBytes = std::max(
          {bankBytes, *op.getOffset() + request.size.valueOr(0), int64_t{1}});
    }
  });
  shared = declare(kSharedMemoryName, kSharedSpace, "", sharedAlignment);
  if (bank.empty())
    return success();

  FailureOr<std::string> bytes = getImage(bank, 0, bankBytes);
  if (failed(bytes))
    return failure();
  constants = declare(kConstantBankName, kConstantSpace, *bytes, bankAlignment);
  // The host may copy into it, so LLVM must not fold its loads.
  constants.setExternallyInitialized(true);
  return success();
}

Value DeviceMemory::viewArray(ImplicitLocOpBuilder &builder,
                              Operation *function, LLVM::GlobalOp array,
                              Attribute space, int64_t offset) {
  Value pointer = LLVM::AddressOfOp::create(builder, array);
  if (offset != 0)
    pointer = LLVM::GEPOp::create(builder, pointer.getType(),
                                  builder.getI8Type(), pointer,
                                  LLVM::GEPArg(static_cast<int32_t>(offset)));
  const LLVMTypeConverter &converter = converters.get(function);
  Value size = LLVM::ConstantOp::create(
      builder, converter.getIndexType(),
      cast<LLVM::LLVMArrayType>(array.getType()).getNumElements());
  return createMemRefAt(builder, converter,
                        MemRefType::get(ShapedType::kDynamic,
                                        builder.getI8Type(), AffineMap(),
                                        space),
                        pointer, size);
}

/// Shared memory has no initial values, so each block loads its own tables.
LogicalResult DeviceMemory::initializeSharedTables(gpu::GPUFuncOp kernel) {
  SetVector<Operation *> tables;
  kernel.walk([&](AddressOfOp op) {
    PlaceableOpInterface range = getRange(op);
    if (isShared(range) && getStorageValue(range))
      tables.insert(range);
  });
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &kernel.front());
  for (auto [index, table] : llvm::enumerate(tables)) {
    auto range = cast<PlaceableOpInterface>(table);
    int64_t begin = *range.getOffset();
    FailureOr<std::string> bytes =
        getImage(table, begin, begin + range.getRequest().size.valueOr(0));
    if (failed(bytes))
      return failure();
    LLVM::GlobalOp source =
        declare((kernel.getName() + "$table" + Twine(index)).str(),
                /*space=*/0, *bytes, kLeastArrayAlignment);
    source.setConstant(true);
    Value from = viewArray(builder, kernel, source, {});
    Value to = viewArray(builder, kernel, shared,
                         builder.getI64IntegerAttr(kSharedSpace), begin);
    copyCooperatively(builder, from, to, bytes->size());
  }
  return success();
}

LogicalResult DeviceMemory::lowerBuffers() {
  bool isReachable = true;
  auto getArena = [&](OpBuilder &start, Operation *owner, PoolOp pool) {
    ImplicitLocOpBuilder builder(owner->getLoc(), start);
    Attribute space = pool.getSpaceAttr();
    if (isConstantSpace(space) && constants)
      return viewArray(builder, owner, constants, space);
    auto kernel = dyn_cast<gpu::GPUFuncOp>(owner);
    if (!isSharedSpace(space) || !kernel || !kernel.isKernel()) {
      emitKind(owner->getLoc(), Kind::Unsupported)
          << "this function cannot have a buffer of the pool @"
          << pool.getName() << "; pass the buffer to it";
      isReachable = false;
    }
    return viewArray(builder, owner, shared, space);
  };
  return success(succeeded(lowerToArenas(device, getArena)) && isReachable);
}

void DeviceMemory::lowerLaunchSharedMemory(gpu::DynamicSharedMemoryOp op,
                                           int64_t offset) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  op.replaceAllUsesWith(
      viewArray(builder, op->getParentOfType<FunctionOpInterface>(), shared,
                op.getType().getMemorySpace(), offset));
  op.erase();
}

static void lowerSample(SampleOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto channels = LLVM::LLVMStructType::getLiteral(
      op.getContext(), SmallVector<Type>(4, op.getType()));
  auto fetch = LLVM::CallIntrinsicOp::create(
      builder, channels,
      builder.getStringAttr("llvm.nvvm.tex.unified.2d.v4f32.f32"),
      ValueRange{createBridge(builder, op.getTexture(), builder.getI64Type()),
                 op.getX(), op.getY()});
  op.replaceAllUsesWith(
      LLVM::ExtractValueOp::create(builder, fetch.getResult(0), 0).getResult());
  op.erase();
}

/// To `nvgpu`, a tensor map is the address of its bytes.
static void lowerTensorMapCast(UnrealizedConversionCastOp op,
                               const DeviceTypeConverters &converters) {
  if (op->getNumOperands() != 1 || op->getNumResults() != 1 ||
      !isa<MemRefType>(op.getOperand(0).getType()) ||
      !isa<nvgpu::TensorMapDescriptorType>(op.getType(0)))
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value map = op.getOperand(0);
  Type fields = converters.get(op->getParentOfType<FunctionOpInterface>())
                    .convertType(map.getType());
  op->setOperand(0, MemRefDescriptor(createBridge(builder, map, fields))
                        .alignedPtr(builder, op.getLoc()));
}

static void lowerSharedAddress(SharedAddressOp op,
                               const DeviceTypeConverters &converters) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  const LLVMTypeConverter &converter =
      converters.get(op->getParentOfType<FunctionOpInterface>());
  MemRefType type = op.getBuffer().getType();
  Value pointer = MemRefDescriptor(createBridge(builder, op.getBuffer(),
                                                converter.convertType(type)))
                      .bufferPtr(builder, op.getLoc(), converter, type);
  op.replaceAllUsesWith(
      LLVM::PtrToIntOp::create(builder, op.getType(), pointer).getResult());
  op.erase();
}

LogicalResult
memplan::lowerDeviceMemory(gpu::GPUModuleOp device, ArrayRef<Kernel> kernels,
                           const DeviceTypeConverters &converters) {
  DeviceMemory memory(device, converters);
  if (failed(memory.declareArrays()))
    return failure();
  for (const Kernel &kernel : kernels) {
    if (failed(memory.initializeSharedTables(kernel.function)))
      return failure();
    kernel.function->walk([&](gpu::DynamicSharedMemoryOp op) {
      memory.lowerLaunchSharedMemory(op, kernel.plannedSharedBytes);
    });
  }
  WalkResult stray = device.walk([](gpu::DynamicSharedMemoryOp op) {
    return WalkResult(emitKind(op.getLoc(), Kind::Unsupported)
                      << "only a kernel can ask for dynamic shared memory");
  });
  device.walk(lowerSample);
  device.walk([&](SharedAddressOp op) { lowerSharedAddress(op, converters); });
  device.walk([&](UnrealizedConversionCastOp op) {
    lowerTensorMapCast(op, converters);
  });
  return stray.wasInterrupted() ? failure() : memory.lowerBuffers();
}
