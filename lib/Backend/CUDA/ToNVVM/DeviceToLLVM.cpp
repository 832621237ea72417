//===- DeviceToLLVM.cpp - Kernels' ops to LLVM and NVVM -------------------===//

#include "Backend/CUDA/ToNVVM/Kernels.h"
#include "Backend/Host/Conversion.h"
#include "Dialect/Diagnostics.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/NVGPUToNVVM/NVGPUToNVVM.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;
using namespace memplan;

static LowerToLLVMOptions getOptions(MLIRContext *context, unsigned indexBits) {
  LowerToLLVMOptions options(context);
  options.overrideIndexBitwidth(indexBits);
  return options;
}

static void addDeviceTypes(LLVMTypeConverter &converter) {
  MLIRContext *context = &converter.getContext();
  Builder builder(context);
  Type word = builder.getI64Type(), token = builder.getI32Type();
  Type pointer = LLVM::LLVMPointerType::get(context);
  configureGpuToNVVMTypeConverter(converter);
  converter.addConversion([=](TextureType) { return word; });
  converter.addConversion([=](nvgpu::DeviceAsyncTokenType) { return token; });
  converter.addConversion([=](nvgpu::MBarrierTokenType) { return word; });
  converter.addConversion(
      [=](nvgpu::TensorMapDescriptorType) { return pointer; });
  converter.addConversion([&converter, context](nvgpu::MBarrierGroupType type) {
    return converter.convertType(nvgpu::getMBarrierMemrefType(context, type));
  });
}

DeviceTypeConverters::DeviceTypeConverters(MLIRContext *context)
    : narrow(context, getOptions(context, 32)),
      wide(context, getOptions(context, 64)) {
  addDeviceTypes(narrow);
  addDeviceTypes(wide);
}

static bool hasNarrowIndex(Operation *op) {
  auto bits = kIndexBitsAttr.get(op);
  return bits && bits.getInt() == 32 && isa<gpu::GPUFuncOp>(op);
}

const LLVMTypeConverter &DeviceTypeConverters::get(Operation *op) const {
  return hasNarrowIndex(op) ? narrow : wide;
}

/// An index has 64 bits in memory, in an address, and in other functions.
static bool needsWideIndex(Operation *op) {
  return isa<CallOpInterface, memref::ExtractAlignedPointerAsIndexOp>(op) ||
         llvm::any_of(op->getOperandTypes(), [](Type type) {
           auto buffer = dyn_cast<BaseMemRefType>(type);
           return buffer &&
                  getElementTypeOrSelf(buffer.getElementType()).isIndex();
         });
}

void memplan::settleIndexWidth(gpu::GPUFuncOp kernel) {
  kernel.walk([&](Operation *op) {
    if (!kernel.isKernel() || needsWideIndex(op))
      kernel->removeAttr(kIndexBitsAttr);
  });
  if (!hasNarrowIndex(kernel))
    return;
  // This lets a constant move out of an index, and into an instruction's
  // offset.
  kernel.walk([](Operation *op) {
    if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) &&
        op->getResult(0).getType().isIndex()) {
      auto flags = cast<arith::ArithIntegerOverflowFlagsInterface>(op);
      op->setAttr(flags.getIntegerOverflowAttrName(),
                  arith::IntegerOverflowFlagsAttr::get(
                      op->getContext(), flags.getOverflowAttr().getValue() |
                                            arith::IntegerOverflowFlags::nsw));
    }
  });
}

/// A thread whose assertion fails says which it was, and returns. A trap would
/// cost the caller its whole CUDA context.
static void lowerAssertions(gpu::GPUFuncOp kernel,
                            std::vector<std::string> &messages) {
  SmallVector<cf::AssertOp> assertions;
  for (Block &block : kernel.getBody())
    llvm::append_range(assertions, block.getOps<cf::AssertOp>());
  Value flag = kernel.getArgument(kernel.getNumArguments() - 1);
  for (cf::AssertOp op : assertions) {
    messages.push_back(describeAssertion(op));
    Block *before = op->getBlock(), *after = before->splitBlock(op);
    ImplicitLocOpBuilder builder(op.getLoc(), op.getContext());
    Block *broken = builder.createBlock(after);
    LLVM::StoreOp::create(
        builder, arith::ConstantIntOp::create(builder, messages.size(), 32),
        flag);
    gpu::ReturnOp::create(builder);
    builder.setInsertionPointToEnd(before);
    cf::CondBranchOp::create(builder, op.getArg(), after, broken);
    op.erase();
  }
}

static LogicalResult convertOps(ArrayRef<Operation *> ops,
                                const LLVMTypeConverter &converter) {
  if (ops.empty())
    return success();
  MLIRContext *context = &converter.getContext();
  RewritePatternSet patterns(context);
  populateCommonConversions(converter, patterns);
  // These come first, so that math goes to libdevice.
  populateGpuToNVVMConversionPatterns(converter, patterns, /*benefit=*/10);
  populateGpuWMMAToNVVMConversionPatterns(converter, patterns);
  populateNVGPUToNVVMConversionPatterns(converter, patterns);
  LLVMConversionTarget target(*context);
  configureGpuToNVVMConversionLegality(target);
  return applyPartialConversion(ops, target, std::move(patterns));
}

/// Where PTX can say so, a tensor load names the block's own shared memory. One
/// that names a cluster's makes the driver reserve gigabytes on some chips.
static void keepLoadsInBlock(gpu::GPUModuleOp device) {
  constexpr StringLiteral kFirstVersion = "+ptx86";
  if (cast<NVVM::NVVMTargetAttr>(device.getTargetsAttr()[0]).getFeatures() <
      kFirstVersion)
    return;
  device.walk([](NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp load) {
    auto widened = load.getDstMem().getDefiningOp<LLVM::AddrSpaceCastOp>();
    if (!widened || load.getMulticastMask() || load.getGroup())
      return;
    load.getDstMemMutable().assign(widened.getArg());
    load.setIsCTAOnly(true);
  });
}

/// The back end would call a library for these, and a GPU has none.
static LogicalResult refuseWideFloats(gpu::GPUModuleOp device) {
  WalkResult result = device.walk([](Operation *op) -> WalkResult {
    for (Type type : op->getResultTypes())
      if (isa<Float80Type, Float128Type>(getElementTypeOrSelf(type)) &&
          !isa<BaseMemRefType>(type))
        return emitKind(op->getLoc(), Kind::Unsupported)
               << "a kernel cannot compute in " << type;
    return success();
  });
  return failure(result.wasInterrupted());
}

/// Without `grid_constant`, each thread would copy the map to take its address.
static void passMapByValue(LLVM::LLVMFuncOp kernel, unsigned parameter) {
  Builder builder(kernel);
  Type bytes =
      LLVM::LLVMArrayType::get(builder.getI8Type(), TensorMapOp::kBytes);
  kernel.setArgAttrs(
      parameter,
      {builder.getNamedAttr(LLVM::LLVMDialect::getByValAttrName(),
                            TypeAttr::get(bytes)),
       builder.getNamedAttr(LLVM::LLVMDialect::getAlignAttrName(),
                            builder.getI64IntegerAttr(64)),
       builder.getNamedAttr(NVVM::NVVMDialect::getGridConstantAttrName(),
                            builder.getUnitAttr())});
}

LogicalResult
memplan::convertDeviceToLLVM(gpu::GPUModuleOp device, ArrayRef<Kernel> kernels,
                             const DeviceTypeConverters &converters,
                             std::vector<std::string> &assertions) {
  if (failed(refuseWideFloats(device)))
    return failure();
  SmallVector<std::pair<StringAttr, unsigned>> maps;
  for (const Kernel &kernel : kernels) {
    if (kernel.hasAssertionFlag)
      lowerAssertions(kernel.function, assertions);
    for (unsigned parameter : kernel.mapParameters)
      maps.emplace_back(SymbolTable::getSymbolName(kernel.function), parameter);
  }

  SmallVector<Operation *> narrowOps, wideOps;
  for (Operation &op : device.getOps())
    (hasNarrowIndex(&op) ? narrowOps : wideOps).push_back(&op);
  if (failed(convertOps(narrowOps, converters.narrow)) ||
      failed(convertOps(wideOps, converters.wide)))
    return failure();

  for (auto [name, parameter] : maps)
    passMapByValue(device.lookupSymbol<LLVM::LLVMFuncOp>(name), parameter);
  keepLoadsInBlock(device);
  // The NVVM ops that LLVM has no intrinsic for become inline PTX.
  RewritePatternSet inlinePTX(device.getContext());
  populateNVVMToLLVMConversionPatterns(inlinePTX);
  walkAndApplyPatterns(device, std::move(inlinePTX));

  for (Operation &op : device.getOps())
    if (failed(finishConversion(&op, "in a kernel")))
      return failure();
  return success();
}
