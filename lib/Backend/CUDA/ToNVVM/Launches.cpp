//===- Launches.cpp - Launches and their descriptors ----------------------===//

#include "Backend/CUDA/ToNVVM/Kernels.h"
#include "Dialect/Diagnostics.h"
#include "Dialect/Kernels.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace memplan;

static constexpr int64_t kMostMapDims =
    std::extent_v<decltype(MemPlanTensorMapSpec::box)>;

void memplan::eraseOrderedOp(HostBuilder &builder, Operation *op) {
  builder.startAt(op);
  if (auto async = dyn_cast<gpu::AsyncOpInterface>(op))
    if (Value token = async.getAsyncToken())
      token.replaceAllUsesWith(
          createBridge(builder, builder.getWord(0), token.getType()));
  op->erase();
}

/// What the simulator calls a buffer when a kernel overruns it.
static std::string nameOperand(Value operand, size_t index) {
  Operation *buffer = getViewedBuffer(operand).getDefiningOp();
  StringRef name = buffer ? getBufferName(buffer) : "";
  return name.empty() ? "argument " + std::to_string(index) : name.str();
}

/// A value of CUtensorMapDataType. Tiles are only moved, so an unsigned
/// integer of the same size stands for any element.
static std::optional<int64_t> getTensorMapDataType(int64_t elementBytes) {
  switch (elementBytes) {
  case 1:
    return 0;
  case 2:
    return 1;
  case 4:
    return 2;
  case 8:
    return 4;
  default:
    return std::nullopt;
  }
}

static LogicalResult checkTensorMap(TensorMapOp op) {
  auto type = cast<MemRefType>(op.getBuffer().getType());
  if (!getTensorMapDataType(getStoredBytes(type.getElementType())) ||
      type.getRank() > kMostMapDims)
    return emitKind(op.getLoc(), Kind::DescriptorLimit)
           << "a tensor map cannot describe " << type;
  if (!op.getStorage() && !llvm::all_of(op->getUses(), passesMapByValue))
    return op.emitOpError("has no storage; run memplan-append first");
  return success();
}

/// The address of a `MemPlanTensorMapSpec`.
static Value storeSpec(HostBuilder &builder, TensorMapOp op) {
  Value buffer = op.getBuffer();
  auto type = cast<MemRefType>(buffer.getType());
  int64_t width = getStoredBytes(type.getElementType()), rank = type.getRank();
  Value zero = builder.getWord(0);
  // CUtensorMapSwizzle counts none, then 32, 64 and 128 bytes.
  int64_t swizzle = op.getSwizzle() ? llvm::Log2_64(*op.getSwizzle() / 16) : 0;
  SmallVector<Value> sizes(kMostMapDims, zero), strides(kMostMapDims, zero),
      box(kMostMapDims, zero);
  for (int64_t inner = 0, dim = rank - 1; inner < rank; ++inner, --dim) {
    sizes[inner] = builder.getSize(buffer, dim);
    strides[inner] = builder.multiply(builder.getStride(buffer, dim),
                                      builder.getWord(width));
    box[inner] = builder.getWord(op.getBox()[dim]);
  }
  SmallVector<Value> spec{builder.getAddress(buffer),
                          builder.getWord(*getTensorMapDataType(width)),
                          /*interleave=*/zero,
                          builder.getWord(swizzle),
                          /*l2Promotion=*/zero,
                          /*fill=*/zero,
                          builder.getWord(rank)};
  llvm::append_range(spec, sizes);
  llvm::append_range(spec, llvm::drop_begin(strides));
  llvm::append_range(spec, box);
  return builder.storeWords(spec);
}

static void lowerTensorMap(HostBuilder &builder, TensorMapOp op) {
  if (op.getStorage()) {
    builder.startAt(op);
    Value map = AddressOfOp::create(builder, op.getType(), op.getStorageAttr());
    builder.call(offsetof(MemPlanHostCalls, tensorMap),
                 {builder.getAddress(map), storeSpec(builder, op)});
    op.replaceAllUsesWith(map);
  }
  op.erase();
}

static LogicalResult lowerLaunch(HostBuilder &builder, gpu::LaunchFuncOp launch,
                                 Kernel &kernel, size_t kernelIndex) {
  builder.startAt(launch);
  SmallVector<Value> values, extents;
  SmallVector<unsigned> maps;
  for (auto [index, use] : llvm::enumerate(launch.getKernelOperandsMutable())) {
    Value operand = use.get();
    if (passesMapByValue(use)) {
      maps.push_back(values.size());
      values.push_back(
          builder.reserveWords(TensorMapOp::kBytes / sizeof(int64_t)));
      builder.call(offsetof(MemPlanHostCalls, encodeTensorMap),
                   {values.back(),
                    storeSpec(builder, operand.getDefiningOp<TensorMapOp>())});
      continue;
    }
    auto type = dyn_cast<MemRefType>(operand.getType());
    if (!type) {
      values.push_back(
          createBridge(builder, operand,
                       builder.getConverter().convertType(operand.getType())));
      continue;
    }
    auto [begin, bytes] = builder.getSpan(operand);
    ArgumentAccess access = kernel.accesses[index];
    extents.append({builder.getWord(values.size()), begin, bytes,
                    builder.getWord((access.reads ? kMemPlanRead : 0) |
                                    (access.writes ? kMemPlanWrite : 0)),
                    builder.getString(nameOperand(operand, index))});
    values.push_back(builder.getAddress(operand));
    for (int64_t dim : getPassedSizes(type))
      values.push_back(builder.getSize(operand, dim));
    for (int64_t dim : getPassedStrides(type))
      values.push_back(builder.getStride(operand, dim));
  }

  Value stored = builder.storeWords(values);
  SmallVector<Value> parameters;
  for (size_t index = 0; index < values.size(); ++index)
    parameters.push_back(builder.offsetBy(stored, index * sizeof(int64_t)));
  for (unsigned index : maps)
    parameters[index] = values[index];
  if (launch != kernel.launches.front() && maps != kernel.mapParameters)
    return emitKind(launch.getLoc(), Kind::Unsupported)
           << "an argument that takes a tensor map by value must be given one "
              "by every launch";
  kernel.mapParameters = maps;

  Value sharedBytes = builder.getWord(kernel.plannedSharedBytes);
  if (kernel.usesLaunchSharedBytes && launch.getDynamicSharedMemorySize())
    sharedBytes = builder.createOrFold<arith::AddIOp>(
        sharedBytes, builder.toWord(launch.getDynamicSharedMemorySize()));

  SmallVector<Value> words{builder.getWord(kernelIndex)};
  for (auto [x, y, z] :
       {launch.getGridSizeOperandValues(), launch.getBlockSizeOperandValues()})
    words.append({builder.toWord(x), builder.toWord(y), builder.toWord(z)});
  words.append({sharedBytes, builder.storeWords(parameters),
                builder.storeWords(extents),
                builder.getWord(extents.size() * sizeof(int64_t) /
                                sizeof(MemPlanExtent))});
  builder.call(offsetof(MemPlanHostCalls, launch), words);
  eraseOrderedOp(builder, launch);
  return success();
}

static void lowerTexture(HostBuilder &builder, TextureOp op) {
  builder.startAt(op);
  Value image = op.getBuffer();
  Value width = builder.getWord(getStoredBytes(getElementTypeOrSelf(image)));
  Value spec =
      builder.storeWords({builder.getAddress(image), width,
                          builder.getSize(image, 1), builder.getSize(image, 0),
                          builder.multiply(builder.getStride(image, 0), width),
                          builder.getWord(op.getLinear())});
  Value texture = builder.call(offsetof(MemPlanHostCalls, texture), spec,
                               builder.getI64Type());
  op.replaceAllUsesWith(createBridge(builder, texture, op.getType()));
  op.erase();
}

LogicalResult memplan::lowerLaunches(HostBuilder &builder, ModuleOp module,
                                     MutableArrayRef<Kernel> kernels) {
  SmallVector<TensorMapOp> maps = collectHostOps<TensorMapOp>(module);
  for (TensorMapOp op : maps)
    if (failed(checkTensorMap(op)))
      return failure();
  for (auto [index, kernel] : llvm::enumerate(kernels))
    for (gpu::LaunchFuncOp launch : kernel.launches)
      if (failed(lowerLaunch(builder, launch, kernel, index)))
        return failure();
  for (TensorMapOp op : maps)
    lowerTensorMap(builder, op);
  for (auto op : collectHostOps<TextureOp>(module))
    lowerTexture(builder, op);
  return success();
}
